#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/at_exit.hpp"
#include "commands/find.hpp"
#include "formats/results/centring.hpp"
#include "options.hpp"
#include "pipeline/finish.hpp"

namespace braggart::python {
namespace {

/// The first lattice of a sweep has its Bravais lattices too.
std::string lattice_json(const SpotList& list, std::size_t number) {
  Json json = Json::parse(to_json(list.lattices[number], list.first_frame));
  json["sweep"] = list.sweep;
  if (number > 0) return json_text(json);
  for (const BravaisLattice& one : list.bravais) {
    const auto& [a, b, c, alpha, beta, gamma] = one.form.cell;
    json["bravais"].push_back({{"symbol", one.symbol},
                               {"cell", {a, b, c, alpha, beta, gamma}},
                               {"obliquity", one.obliquity},
                               {"residual_ratio", one.residual_ratio},
                               {"recommended", one.is_recommended}});
  }
  return json_text(json);
}

/// A run on a thread of its own, which stays a few frames ahead of Python.
class Run final : public Sink {
 public:
  /// Without `frames`, the request is for a stream, for files that are to be followed, or for
  /// spots.
  Run(options::FindRequest request, nb::handle frames, bool gives_frames, bool keeps_spots)
      : request_(std::move(request)),
        is_live_(frames.is_none() && !request_.inputs_are_spots),
        gives_frames_(gives_frames),
        keeps_spots_(keeps_spots) {
    request_.execution.stop = &stop_;
    thread_ = std::async(std::launch::async, [this, source = source_of(frames)] {
      const AtExit ender([this] { end(); });
      work(source);
    });
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() override { close(); }

  /// A live run ends in good order. Any other that has not ended is abandoned, and its files are
  /// not written.
  void close() {
    const GilRelease release;
    is_closed_ = true;
    stop_ = true;
    end();
    thread_.wait();
  }

  /// None after the last.
  nb::object next() {
    std::optional<Item> item;
    wait_until([&](auto patience) {
      std::unique_lock lock(mutex_);
      if (!changed_.wait_for(lock, patience, [&] { return has_ended_ || !items_.empty(); }))
        return false;
      if (items_.empty()) return true;
      item = std::move(items_.front());
      items_.pop_front();
      changed_.notify_all();
      return true;
    });
    if (item) return frame_of(item->first, std::move(item->second));
    if (!is_closed_) without_gil([&] { thread_.get(); });
    return nb::none();
  }

  nb::list take_warnings() {
    const std::scoped_lock lock(mutex_);
    return texts_of(std::exchange(warnings_, {}));
  }

  /// After the last frame.
  nb::object take_spots() { return bytes_of(std::move(spots_)); }

  /// Likewise, each lattice as JSON.
  std::vector<std::string> take_lattices() { return std::move(lattices_); }

  /// Likewise, the tables of times and the last grid scan's crystals as JSON.
  [[nodiscard]] std::pair<std::string, std::string> reports() const {
    return {timings_, crystals_};
  }

  [[nodiscard]] Needs needs() const override {
    return gives_frames_ ? Needs{.kept_spots = true, .metrics = true, .profile = Need::if_possible}
                         : Needs();
  }

  void on_frame(const FrameRecord& record) override {
    constexpr std::size_t most_ahead = 32;
    if (!gives_frames_ && record.error.empty()) return;
    Item item(record, {});
    if (record.error.empty())
      add_rows(still_of(record, std::move(item.first.kept_spots)), item.second);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_ended_ || items_.size() < most_ahead; });
    if (!has_ended_) items_.push_back(std::move(item));
    changed_.notify_all();
  }

  void on_spots(const std::shared_ptr<const SpotList>& list) override {
    if (keeps_spots_) add_rows(*list, spots_);
    if (gives_frames_) return;
    for (std::size_t i = 0; i < list->lattices.size(); ++i)
      lattices_.push_back(lattice_json(*list, i));
  }

  void on_warning(const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    warnings_.push_back(message);
  }

  void finish() override {
    if (is_closed_ && !is_live_) throw Error("the run was abandoned");
  }

 private:
  using Item = std::pair<FrameRecord, std::vector<SpotRow>>;

  void work(const std::shared_ptr<const Source>& frames) {
    const commands::FrontEnd front{
        .sinks = {this},
        .on_report = [this](const commands::RunReport& report) { keep(report); },
        .tell =
            [this](const std::string& line, bool is_trouble) {
              if (is_trouble) on_warning(line);
            },
        .stop = [this] { stop_ = true; }};
    if (request_.inputs_are_spots) {
      index_stored_spots(request_, front);
    } else if (commands::is_streamed(request_)) {
      find_in_stream(request_, front);
    } else {
      find_in_files(request_, frames ? *frames : *commands::open_frames(request_), front);
    }
  }

  void keep(const commands::RunReport& report) {
    if (request_.prints_timings) timings_ += commands::format_timings(report.summary);
    if (report.scan) crystals_ = json_text(centring_json(*report.scan, report.scan->crystals()));
  }

  void end() {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

  options::FindRequest request_;
  bool is_live_;
  bool gives_frames_;
  bool keeps_spots_;
  std::atomic<bool> stop_ = false;
  std::atomic<bool> is_closed_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  std::vector<std::string> warnings_;
  std::vector<SpotRow> spots_;
  std::vector<std::string> lattices_;
  std::string timings_;
  std::string crystals_;
  bool has_ended_ = false;
  std::shared_future<void> thread_;
};

using OwnRun = Own<Run>;

}  // namespace

void add_run(nb::module_& module) {
  // A run's records can always be asked for. Options of formats wait until the outputs are known.
  const auto make_request = [](options::FindRequest* self, const std::vector<nb::bytes>& inputs,
                               const nb::dict& keywords, bool has_all_outputs,
                               bool inputs_are_spots) {
    const options::Products products{.hits = true,
                                     .ice_scores = true,
                                     .profiles = true,
                                     .refl_file = !has_all_outputs,
                                     .cxi_file = !has_all_outputs};
    new (self)
        options::FindRequest(find_request(keywords, products, paths_of(inputs), inputs_are_spots));
  };
  nb::class_<options::FindRequest>(module, "Request")
      .def("__init__", make_request)
      .def_ro("indexes", &options::FindRequest::indexes);

  nb::class_<OwnRun>(module, "Run")
      .def(nb::init<const options::FindRequest&, nb::handle, bool, bool>(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg())
      .def("next", [](const OwnRun& run) { return run->next(); })
      .def("close",
           [](const OwnRun& run) {
             if (run.is_ours()) run->close();
           })
      .def("take_warnings", [](const OwnRun& run) { return run->take_warnings(); })
      .def("take_spots", [](const OwnRun& run) { return run->take_spots(); })
      .def("take_lattices", [](const OwnRun& run) { return run->take_lattices(); })
      .def("reports", [](const OwnRun& run) { return run->reports(); });
}

}  // namespace braggart::python
