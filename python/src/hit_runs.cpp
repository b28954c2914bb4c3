// Runs over files of hits and over packets, whose results Python takes a batch at a time.

#include <condition_variable>
#include <mutex>

#include "base/at_exit.hpp"
#include "commands/cluster.hpp"
#include "commands/outputs.hpp"
#include "options.hpp"

namespace braggart::python {
namespace {

struct HitBatch {
  std::vector<Cluster> clusters;
  std::vector<Hit> hits;
  std::vector<std::string> warnings;
};

class Gatherer : public ClusterSink {
 public:
  explicit Gatherer(bool keeps_hits = false) : keeps_hits_(keeps_hits) {}

  [[nodiscard]] bool needs_hits() const final { return keeps_hits_; }

  void on_start(const ClusterRunStart& start) final { geometry_ = start.geometry; }
  void on_clusters(std::span<const Cluster> more) final {
    batch_.clusters.insert(batch_.clusters.end(), more.begin(), more.end());
  }
  void on_hits(std::span<const Hit> more) final {
    if (keeps_hits_) batch_.hits.insert(batch_.hits.end(), more.begin(), more.end());
  }
  void on_warning(const std::string& message) final { batch_.warnings.push_back(message); }
  void on_damage(const std::string& message) final { on_warning(message); }

  [[nodiscard]] std::size_t rows() const { return batch_.clusters.size(); }
  HitBatch take() { return std::exchange(batch_, {}); }

  [[nodiscard]] nb::tuple parts_of(HitBatch batch) const {
    return nb::make_tuple(table_parts(std::move(batch.clusters), geometry_.get()),
                          bytes_of(std::move(batch.hits)), texts_of(batch.warnings));
  }

 private:
  bool keeps_hits_;
  std::shared_ptr<const TrackerGeometry> geometry_;
  HitBatch batch_;
};

std::string summary_text(const ClusterSummary& summary) {
  const std::optional<TriggerEdge> edge = summary.trigger_edge;
  return json_text(Json{{"hits", summary.hits},
                        {"clusters", summary.counts.clusters},
                        {"unlabelled", summary.counts.unlabelled},
                        {"duplicates", summary.counts.duplicates},
                        {"triggers", summary.triggers},
                        {"trigger_edge", edge ? Json(name_of(*edge)) : Json()},
                        {"trigger_period", summary.trigger_period},
                        {"other_packets", summary.other_packets},
                        {"is_damaged", summary.is_damaged},
                        {"was_stopped", summary.was_stopped},
                        {"device", summary.device},
                        {"seconds", summary.seconds}});
}

/// A run on a thread of its own, which stays one batch ahead of Python.
class HitRun final : public Gatherer {
 public:
  HitRun(const std::vector<nb::bytes>& inputs, const nb::dict& keywords, std::size_t rows,
         bool keeps_hits)
      : Gatherer(keeps_hits), request_(cluster_request(keywords)), least_rows_(rows) {
    request_.inputs = paths_of(inputs);
    request_.execution.stop = &stop_;
    thread_ = std::async(std::launch::async, [this] {
      const AtExit ender([this] { end(); });
      ClusterSummary summary = commands::cluster(request_, *this);
      hand_over();
      return summary;
    });
  }
  HitRun(const HitRun&) = delete;
  HitRun& operator=(const HitRun&) = delete;
  ~HitRun() override { close(); }

  /// A run that has not ended is cut short, as by Ctrl-C on the command line.
  void close() {
    const GilRelease release;
    stop_ = true;
    end();
    thread_.wait();
  }

  /// None after the last.
  nb::object next() {
    std::optional<HitBatch> batch;
    wait_until([&](auto patience) {
      std::unique_lock lock(mutex_);
      if (!changed_.wait_for(lock, patience, [&] { return has_ended_ || ready_; })) return false;
      batch = std::exchange(ready_, std::nullopt);
      changed_.notify_all();
      return true;
    });
    if (batch) return parts_of(*std::move(batch));
    without_gil([&] { thread_.get(); });
    return nb::none();
  }

  /// After the last batch, or after close().
  [[nodiscard]] std::string summary() const { return summary_text(thread_.get()); }

  void on_progress(std::int64_t /*hits*/, double /*share*/) override {
    if (rows() >= least_rows_) hand_over();
  }

 private:
  void hand_over() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_ended_ || !ready_; });
    ready_ = take();
    changed_.notify_all();
  }

  void end() {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

  options::ClusterRequest request_;
  std::size_t least_rows_;
  std::atomic<bool> stop_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<HitBatch> ready_;
  bool has_ended_ = false;
  std::shared_future<ClusterSummary> thread_;
};

class SharedPacketClusterer {
 public:
  explicit SharedPacketClusterer(const nb::dict& keywords)
      : SharedPacketClusterer(cluster_request(keywords)) {}

  nb::tuple add(const nb::ndarray<const std::uint8_t, nb::c_contig, nb::device::cpu>& piece) {
    return gatherer_.parts_of(without_gil([&] {
      const std::scoped_lock lock(mutex_);
      clusterer_.add(std::as_bytes(std::span(piece.data(), piece.size())));
      return gatherer_.take();
    }));
  }

  nb::tuple finish() {
    ClusterSummary summary;
    HitBatch last = without_gil([&] {
      const std::scoped_lock lock(mutex_);
      summary = clusterer_.finish();
      return gatherer_.take();
    });
    return nb::make_tuple(gatherer_.parts_of(std::move(last)), summary_text(summary));
  }

 private:
  explicit SharedPacketClusterer(const options::ClusterRequest& request)
      : writers_(commands::open_cluster_outputs(request, {})),
        clusterer_(request.settings, commands::pointers_to<ClusterSink>(writers_, {&gatherer_}),
                   request.input.timepix, request.execution) {}

  std::mutex mutex_;
  Gatherer gatherer_;
  std::vector<std::unique_ptr<ClusterSink>> writers_;
  PacketClusterer clusterer_;
};

}  // namespace

void add_hit_runs(nb::module_& module) {
  using OwnHitRun = Own<HitRun>;
  nb::class_<OwnHitRun>(module, "HitRun")
      .def(nb::init<const std::vector<nb::bytes>&, const nb::dict&, std::size_t, bool>())
      .def("next", [](const OwnHitRun& run) { return run->next(); })
      .def("summary", [](const OwnHitRun& run) { return run->summary(); })
      .def("close", [](const OwnHitRun& run) {
        if (run.is_ours()) run->close();
      });
  nb::class_<SharedPacketClusterer>(module, "PacketClusterer")
      .def(nb::init<const nb::dict&>())
      .def("add", &SharedPacketClusterer::add)
      .def("finish", &SharedPacketClusterer::finish);
}

}  // namespace braggart::python
