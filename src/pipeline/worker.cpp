#include "pipeline/worker.hpp"

#include <utility>

#include "analysis/filter.hpp"
#include "analysis/spots.hpp"
#include "braggart/error.hpp"
#include "core/stopwatch.hpp"
#include "cpu/decode.hpp"

namespace braggart {
namespace {

Needs needs_of(std::span<Sink* const> sinks) {
  Needs all;
  for (const Sink* sink : sinks) {
    all.strong_pixels |= sink->needs().strong_pixels;
    all.kept_spots |= sink->needs().kept_spots;
  }
  return all;
}

class Worker {
 public:
  Worker(const Job& job, Engine& engine, const BatchPolicy& policy)
      : source_(job.source),
        settings_(job.settings),
        sinks_(job.sinks),
        needs_(needs_of(job.sinks)),
        engine_(engine),
        policy_(policy),
        planner_(job.settings),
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
      plan.keep_values = needs_.strong_pixels;
      plan.keep_runs = plan.keep_values || is_joinable(frame.header);
      processed.unsuited = false;
      if (const std::int32_t pedestal = frame.header.detector->pedestal; pedestal != 0) {
        frame.data = cpu::without_pedestal(frame.data, pedestal, buffers_[slot]);
        frame.header.place.reset();
      }
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      processed.record.error = error.what();
      return 0;
    }
    if (settings_.calibration) frame.header.geometry_warnings.clear();
    processed.record.pixel_type = frame.data.type;
    processed.record.header = std::move(frame.header);
    times_.read += watch.seconds();

    if (!fits_group(frame.data, plan)) process_group();
    plan_ = plan;
    group_.push_back(frame.data);
    group_slots_.push_back(slot);
    return frame.data.bytes.size();
  }

  [[nodiscard]] bool is_joinable(const FrameHeader& header) const {
    return settings_.join_frames && header.oscillation.width != 0;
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
      complete(group_slots_[i], group_[i], std::move(results[i]));
    times_.join += watch.seconds();
    group_.clear();
    group_slots_.clear();
  }

  void complete(std::size_t slot, const EncodedFrame& data, FrameResult result) {
    ProcessedFrame& frame = batch_[slot];
    FrameRecord& record = frame.record;
    if (!result.error.empty()) {
      record.error = std::move(result.error);
      record.header = {};
      return;
    }
    record.pixels = result.pixels;
    frame.joinable = is_joinable(record.header);
    frame.spots = spots_from(result, plan_.layout(), record.name.image - 1);
    if (frame.joinable) runs_[slot] = std::move(result.runs);
    const Filter filter(settings_.filter, *record.header.detector);
    std::erase_if(frame.spots, [&](const Spot& spot) {
      const bool is_kept = filter.keeps(spot, record.spots);
      if (is_kept && needs_.kept_spots) record.kept_spots.push_back(spot);
      return !is_kept && !frame.joinable;
    });
    if (std::ranges::any_of(sinks_, [&](const Sink* sink) { return sink->wants_data(record); })) {
      record.data =
          std::make_shared<OwnedFrame>(OwnedFrame{.bytes = {data.bytes.begin(), data.bytes.end()},
                                                  .codec = data.codec,
                                                  .shape = data.shape,
                                                  .type = data.type});
    }
  }

  const Source& source_;
  const Settings& settings_;
  std::span<Sink* const> sinks_;
  Needs needs_;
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

StageTimes work(const Job& job, Engine& engine, const BatchPolicy& policy, FrameQueue& queue) {
  Worker worker(job, engine, policy);
  for (auto batch = worker.next_batch(queue); !batch.empty(); batch = worker.next_batch(queue)) {
    queue.put(std::move(batch));
  }
  return worker.times();
}

}  // namespace braggart
