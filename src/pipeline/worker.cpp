#include "pipeline/worker.hpp"

#include <utility>

#include "analysis/filter.hpp"
#include "analysis/spots.hpp"
#include "braggart/error.hpp"
#include "core/stopwatch.hpp"

namespace braggart {
namespace {

class Worker {
 public:
  Worker(const Source& source, const Settings& settings, Engine& engine, const BatchPolicy& policy)
      : source_(source),
        settings_(settings),
        engine_(engine),
        policy_(policy),
        planner_(settings),
        runs_(policy.frames) {
    for (std::size_t i = 0; i < policy.frames; ++i) buffers_.emplace_back(engine.frame_memory());
  }

  /// Empty when the queue has no more frames.
  std::vector<ProcessedFrame> next_batch(FrameQueue& queue) {
    std::optional<std::size_t> index = queue.claim(true);
    const Stopwatch watch;
    for (std::size_t bytes = 0; index; index = queue.claim(false)) {
      bytes += add(*index);
      if (batch_.size() == policy_.frames || bytes >= policy_.bytes ||
          watch.seconds() >= policy_.seconds)
        break;
    }
    process_group();
    const Stopwatch linking;
    for (std::size_t slot = 0; slot < batch_.size(); ++slot) {
      batch_[slot].links =
          queue.neighbours().meet(batch_[slot].record.frame, std::exchange(runs_[slot], {}));
    }
    times_.join += linking.seconds();
    return std::exchange(batch_, {});
  }

  [[nodiscard]] const StageTimes& times() const { return times_; }

 private:
  /// Reads a frame, and returns its size.
  std::size_t add(std::size_t index) {
    const Stopwatch watch;
    const std::size_t slot = batch_.size();
    ProcessedFrame& processed = batch_.emplace_back();
    processed.record.frame = index;
    processed.record.name = source_.name(index);
    Frame frame;
    Plan plan;
    try {
      frame = source_.read(index, buffers_[slot]);
      processed.unsuited = true;
      frame.header.detector = planner_.amend(frame.header.detector);
      plan = planner_.plan(frame.header.detector);
      processed.unsuited = false;
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      processed.record.error = error.what();
      return 0;
    }
    processed.record.header = std::move(frame.header);
    times_.read += watch.seconds();

    if (!fits_group(frame.data, plan)) process_group();
    plan_ = plan;
    group_.push_back(frame.data);
    group_slots_.push_back(slot);
    return frame.data.bytes.size();
  }

  [[nodiscard]] bool fits_group(const EncodedFrame& frame, const Plan& plan) const {
    return !group_.empty() && plan == plan_ && frame.type == group_.front().type &&
           frame.codec == group_.front().codec &&
           (group_.size() + 1) * frame.shape.pixels() <= policy_.pixels;
  }

  void process_group() {
    if (group_.empty()) return;
    std::vector<FrameResult> results = engine_.find(group_, plan_, times_);
    const Stopwatch watch;
    for (std::size_t i = 0; i < results.size(); ++i)
      complete(group_slots_[i], std::move(results[i]));
    times_.join += watch.seconds();
    group_.clear();
    group_slots_.clear();
  }

  void complete(std::size_t slot, FrameResult result) {
    ProcessedFrame& frame = batch_[slot];
    FrameRecord& record = frame.record;
    if (!result.error.empty()) {
      record.error = std::move(result.error);
      record.header = {};
      return;
    }
    record.pixels = result.pixels;
    frame.joinable = settings_.join_frames && record.header.oscillation.width != 0;
    if (frame.joinable) runs_[slot] = std::move(result.runs);
    const Filter filter(settings_.filter, *record.header.detector);
    frame.spots.reserve(result.components.size());
    for (const Component& component : result.components) {
      const Spot spot = spot_from(component, record.name.image - 1);
      if (filter.keeps(spot, record.spots) || frame.joinable) frame.spots.push_back(spot);
    }
  }

  const Source& source_;
  const Settings& settings_;
  Engine& engine_;
  BatchPolicy policy_;
  Planner planner_;
  StageTimes times_;
  std::vector<FrameBuffer> buffers_;
  std::vector<ProcessedFrame> batch_;
  std::vector<std::vector<Run>> runs_;  ///< Of the batch's frames that may be joined.

  // The frames of the batch that wait for the engine, which takes only like frames together.
  std::vector<EncodedFrame> group_;
  std::vector<std::size_t> group_slots_;
  Plan plan_;
};

}  // namespace

StageTimes work(const Source& source, const Settings& settings, Engine& engine,
                const BatchPolicy& policy, FrameQueue& queue) {
  Worker worker(source, settings, engine, policy);
  for (auto batch = worker.next_batch(queue); !batch.empty(); batch = worker.next_batch(queue)) {
    queue.put(std::move(batch));
  }
  return worker.times();
}

}  // namespace braggart
