// `find` on a detector's stream: one run for each series.

#include <filesystem>
#include <future>

#include "braggart/stream.hpp"
#include "commands/find.hpp"
#include "commands/shared_outputs.hpp"

namespace braggart::commands {
namespace {

/// The files that each series has to itself.
class SeriesFiles {
 public:
  /// Throws now for a file that could not be written later.
  explicit SeriesFiles(const options::FindRequest& request) : files_(output_files(request)) {
    std::erase_if(files_, std::not_fn(&OutputFile::is_for_each_series));
    for (const OutputFile& file : files_) {
      if (std::filesystem::path(file.name).parent_path().string().find(series_field) !=
          std::string::npos)
        fail<SettingError>("{}: {} cannot be in a folder's name", file.name, series_field);
      file.open(file.name);
    }
  }

  [[nodiscard]] bool empty() const { return files_.empty(); }

  /// A detector that is restarted counts from the start again, so no file is ever replaced.
  [[nodiscard]] Sinks open(std::int64_t id) const {
    std::string label = std::to_string(id);
    const auto is_taken = [&](const OutputFile& file) {
      return std::filesystem::exists(name_of(file, label));
    };
    for (int copy = 2; std::ranges::any_of(files_, is_taken); ++copy)
      label = fmt::format("{}-{}", id, copy);
    Sinks sinks;
    for (const OutputFile& file : files_) sinks.push_back(file.open(name_of(file, label)));
    return sinks;
  }

 private:
  static std::string name_of(const OutputFile& file, const std::string& label) {
    return replaced(file.name, series_field, label);
  }

  std::vector<OutputFile> files_;
};

/// Counts what became of the frames that were received.
struct Tally final : Sink {
  std::size_t done = 0;
  std::size_t damaged = 0;

  void on_frame(const FrameRecord& record) override {
    if (!is_absent(record)) ++(record.error.empty() ? done : damaged);
  }
};

/// False unless all its frames are done.
bool give_account(std::int64_t id, const SeriesAccount& account, const Tally& tally,
                  const FrontEnd& front) {
  const std::size_t frames = account.received + account.dropped + account.never_sent;
  const std::string line = fmt::format(
      "series {}: {} done, {} damaged, {} dropped, {} never sent{}{}{}", id, tally.done,
      tally.damaged, frames - tally.done - tally.damaged - account.never_sent, account.never_sent,
      account.repeats > 0 ? fmt::format("; {} repeats ignored", account.repeats) : "",
      account.surplus > 0
          ? fmt::format("; {} images with numbers beyond the series ignored", account.surplus)
          : "",
      account.has_end ? "" : "; no end message");
  const bool is_whole = tally.done == frames && account.surplus == 0;
  front.tell(line, !is_whole);
  return is_whole;
}

/// The receiver alone heeds a stop, so that every frame that it has taken is done.
Execution without_stop(Execution execution) {
  execution.stop = nullptr;
  return execution;
}

class Listener {
 public:
  Listener(const options::FindRequest& request, const FrontEnd& front)
      : request_(request),
        front_(front),
        files_(request),
        shared_(open_outputs(request), front, files_.empty()),
        runner_(request.settings, without_stop(request.execution)) {}

  /// The outputs get the series that were done, even if the stream then fails.
  bool listen() {
    std::future<bool> is_whole = std::async(std::launch::deferred, &Listener::receive, this);
    is_whole.wait();
    shared_.close();
    return is_whole.get();
  }

 private:
  [[nodiscard]] bool is_stopped() const {
    return request_.execution.stop != nullptr && *request_.execution.stop;
  }

  bool receive() {
    const std::string& address = request_.inputs.front();
    Receiver receiver(address, {.source = request_.source,
                                .drop_when_late = request_.drop_when_late,
                                .timeout = request_.timeout,
                                .series = request_.series,
                                .stop = request_.execution.stop,
                                .warn = [this](const std::string& text) {
                                  front_.tell("warning: " + text, true);
                                }});
    bool is_whole = true;
    bool has_any = false;
    while (const std::shared_ptr<Series> series = receiver.next()) {
      Tally tally;
      const bool has_run = run(*series, tally);
      const SeriesAccount account = series->finish();
      is_whole = give_account(series->id(), account, tally, front_) && has_run && is_whole;
      if (!account.has_end && account.never_sent > 0 && is_stopped())
        shared_.on_cut_short(
            fmt::format("series {} was stopped after {} frames", series->id(), account.received));
      has_any = has_any || tally.done > 0;
    }
    const Strays strays = receiver.strays();
    if (strays.images + strays.unreadable > 0)
      front_.tell(fmt::format("ignored: {} images outside any series, {} unreadable messages",
                              strays.images, strays.unreadable),
                  true);
    is_whole = is_whole && strays.images == 0;
    if (!has_any && !(is_whole && is_stopped()))
      fail("{}: no frame came that could be used", address);
    return is_whole;
  }

  /// A series that fails is reported, and the next may do better.
  bool run(const Series& series, Tally& tally) try {
    const Sinks own = files_.open(series.id());
    RunReport report(request_.writer.grid);
    report.summary = runner_.find(series.frames(), pointers_to(own, {&shared_, &tally, &report}));
    front_.on_report(report);
    return !report.scan || report.scan->lost_frames() == 0;
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    front_.tell(fmt::format("series {}: {}", series.id(), error.what()), true);
    return false;
  }

  const options::FindRequest& request_;
  const FrontEnd& front_;
  SeriesFiles files_;
  SharedOutputs shared_;
  Runner runner_;
};

}  // namespace

bool find_in_stream(const options::FindRequest& request, const FrontEnd& front) {
  return Listener(request, front).listen();
}

}  // namespace braggart::commands
