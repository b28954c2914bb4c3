#include "pipeline/worker.hpp"

#include <utility>

#include "base/stopwatch.hpp"
#include "braggart/error.hpp"
#include "geometry/detector.hpp"
#include "pipeline/step_check.hpp"

namespace braggart {
namespace {

class Worker {
 public:
  Worker(SharedRun& run, WorkerState& state)
      : run_(run), policy_(state.policy), driver_(state.driver) {}

  /// Empty when the queue has no more frames.
  std::vector<ProcessedFrame> next_batch(FrameQueue& queue) {
    std::vector<FrameTask> batch = read_batch(queue);
    driver_.run(batch, times_);
    const Stopwatch watch;
    std::vector<ProcessedFrame> frames;
    frames.reserve(batch.size());
    for (FrameTask& task : batch) {
      ProcessedFrame& frame = frames.emplace_back(std::move(task.frame));
      if (is_data_wanted(frame.record, run_.sinks)) frame.record.data = copy_of(task.data);
      const bool is_at_edge = run_.block > 0 && (frame.record.frame + 1) % run_.block <= 1;
      frame.links = queue.linker().meet(frame.record.frame,
                                        is_at_edge ? frame.runs : std::exchange(frame.runs, {}));
    }
    times_.join += watch.seconds();
    return frames;
  }

  [[nodiscard]] const StageTimes& times() const { return times_; }

 private:
  std::vector<FrameTask> read_batch(FrameQueue& queue) {
    std::vector<FrameTask> batch;
    std::optional<std::size_t> index = queue.claim(true);
    const Stopwatch watch;
    for (std::size_t bytes = 0; index; index = queue.claim(false)) {
      batch.push_back(task_for(*index, batch.size()));
      bytes += batch.back().data.bytes.size();
      if (batch.size() == policy_.frames || bytes >= policy_.bytes ||
          watch.seconds() >= policy_.seconds)
        break;
    }
    times_.read += watch.seconds();
    return batch;
  }

  /// A frame that cannot be used has its cause in its record.
  FrameTask task_for(std::size_t index, std::size_t place) {
    FrameTask task{.frame = {.record = {.frame = index}}};
    FrameRecord& record = task.frame.record;
    try {
      read(task, driver_.buffer(place));
      task.needs =
          run_.needs.samples ? needs_at(index, run_.source.size(), run_.needs) : run_.needs;
      driver_.plan(task, ring_wavelength(task));
      if (index == 0) check_step(task.data, task.plan->units, run_.settings, record.header);
      task.frame.unsuited = false;
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      record.error = error.what();
      record.header = {};
      return task;
    }
    if (run_.settings.calibration) record.header.geometry_warnings.clear();
    if (std::string warning = geometry_warning(*record.header.detector); !warning.empty())
      record.header.geometry_warnings.push_back(std::move(warning));
    return task;
  }

  /// The header gets the detector as the settings change it.
  void read(FrameTask& task, FrameBuffer& buffer) try {
    FrameRecord& record = task.frame.record;
    record.name = run_.source.name(record.frame);
    Frame frame = run_.source.read(record.frame, buffer);
    task.frame.unsuited = true;
    task.data = frame.data;
    record.header = std::move(frame.header);
    record.header.detector = driver_.amend(record.header.detector);
    run_.wavelength.note(record.frame, record.header.detector->geometry.wavelength);
  } catch (...) {
    run_.wavelength.note(task.frame.record.frame, std::nullopt);
    throw;
  }

  std::optional<double> ring_wavelength(const FrameTask& task) {
    const Detector& detector = *task.frame.record.header.detector;
    const std::optional<double> own = detector.geometry.wavelength;
    const Settings& settings = run_.settings;
    if (!own || (!uses_rings(settings.algorithm) && task.needs.profile == Need::never))
      return std::nullopt;
    if (!detector.changes_by_event) return run_.wavelength.near(*own);
    // An event's rings must not depend on the events before it, which a file of hits lacks. The
    // rings also carry the resolution limits, so those need finer steps.
    return nearest_power(settings.d_min || settings.d_max ? 1.002 : 1.02, *own);
  }

  SharedRun& run_;
  BatchPolicy policy_;
  Driver& driver_;
  StageTimes times_;
};

}  // namespace

std::shared_ptr<const OwnedFrame> copy_of(const EncodedFrame& frame) {
  return std::make_shared<OwnedFrame>(OwnedFrame{.bytes = {frame.bytes.begin(), frame.bytes.end()},
                                                 .codec = frame.codec,
                                                 .shape = frame.shape,
                                                 .type = frame.type,
                                                 .counts_per_photon = frame.counts_per_photon,
                                                 .mask = frame.mask});
}

std::shared_ptr<const OwnedFrame> read_again(const Source& source, std::size_t index) {
  FrameBuffer buffer;
  return copy_of(source.read(index, buffer).data);
}

StageTimes work(SharedRun& run, WorkerState& state, FrameQueue& queue) {
  Worker worker(run, state);
  for (auto batch = worker.next_batch(queue); !batch.empty(); batch = worker.next_batch(queue)) {
    queue.put(std::move(batch));
  }
  return worker.times();
}

}  // namespace braggart
