#include "pipeline/worker.hpp"

#include <utility>

#include "analysis/filter.hpp"
#include "analysis/metrics.hpp"
#include "analysis/spots.hpp"
#include "braggart/error.hpp"
#include "core/stopwatch.hpp"
#include "cpu/decode.hpp"

namespace braggart {
namespace {

Needs needs_of(std::span<Sink* const> sinks) {
  Needs all;
  for (const Sink* sink : sinks) {
    const Needs own = sink->needs();
    all = {.strong_pixels = all.strong_pixels || own.strong_pixels,
           .kept_spots = all.kept_spots || own.kept_spots,
           .strong_runs = all.strong_runs || own.strong_runs,
           .metrics = all.metrics || own.metrics,
           .profile = std::max(all.profile, own.profile)};
  }
  return all;
}

/// Counts a frame's spots as if it stood alone. Unless they are to be joined, only those kept stay.
void judge_spots(ProcessedFrame& frame, std::span<const PeakVerdict> verdicts,
                 const Settings& settings, const Needs& needs) {
  FrameRecord& record = frame.record;
  const Filter filter(settings, *record.header.detector);
  const SpotFigures figures(*record.header.detector);
  const bool has_metrics = needs.metrics && has_geometry(*record.header.detector);
  std::vector<ResolvedSpot> resolved;
  if (has_metrics) resolved.reserve(frame.spots.size());
  std::size_t staying = 0;
  for (std::size_t i = 0; i < frame.spots.size(); ++i) {
    Spot& spot = frame.spots[i];
    const std::int64_t on_ice = record.spots.on_ice;
    const bool is_kept =
        filter.keeps(spot, record.spots, !verdicts.empty() && !verdicts[i].is_peak);
    if (has_metrics && (is_kept || record.spots.on_ice > on_ice)) {
      if (const std::optional<double> d = figures.resolution(spot, centroid(spot)))
        resolved.push_back({.d = *d, .intensity = figures.intensity(spot), .is_ice = is_ice(d)});
    }
    if (is_kept && needs.kept_spots) record.kept_spots.push_back(spot);
    if ((is_kept || frame.joinable) && staying++ != i) frame.spots[staying - 1] = std::move(spot);
  }
  frame.spots.resize(staying);
  record.hit = record.spots.kept >= settings.min_spots;
  if (has_metrics) record.metrics = spot_metrics(std::move(resolved));
}

class Worker {
 public:
  Worker(Job& job, Engine& engine, const BatchPolicy& policy)
      : source_(job.source),
        settings_(job.settings),
        sinks_(job.sinks),
        needs_(needs_of(job.sinks)),
        engine_(engine),
        policy_(policy),
        wavelength_(job.wavelength),
        planner_(job.settings, job.maps),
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
    Frame frame;
    Plan plan;
    try {
      frame = read(processed, buffers_[slot]);
      const std::optional<double> wavelength = frame.header.detector->geometry.wavelength;
      const bool has_rings =
          wavelength && (uses_rings(settings_.algorithm) || needs_.profile != Need::never);
      plan = planner_.plan(frame.header.detector, needs_.profile,
                           has_rings ? std::optional(wavelength_.near(*wavelength)) : std::nullopt);
      plan.keep_values = needs_.strong_pixels;
      plan.keep_runs = plan.keep_values || needs_.strong_runs || is_joinable(frame.header);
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

  /// With the detector as the settings change it.
  Frame read(ProcessedFrame& processed, FrameBuffer& buffer) try {
    processed.record.name = source_.name(processed.record.frame);
    Frame frame = source_.read(processed.record.frame, buffer);
    processed.unsuited = true;
    frame.header.detector = planner_.amend(frame.header.detector);
    wavelength_.note(processed.record.frame, frame.header.detector->geometry.wavelength);
    return frame;
  } catch (...) {
    wavelength_.note(processed.record.frame, std::nullopt);
    throw;
  }

  [[nodiscard]] bool is_joinable(const FrameHeader& header) const {
    return settings_.join_frames && settings_.algorithm != Algorithm::peakfinder8 &&
           header.oscillation.width != 0;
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
    if (needs_.strong_runs) record.strong_runs = strong_runs_of(result, plan_.layout());
    if (frame.joinable) runs_[slot] = std::move(result.runs);
    judge_spots(frame, result.verdicts, settings_, needs_);
    if (plan_.profile) {
      // The rings are those of the usual wavelength, and so of another q.
      const double own = record.header.detector->geometry.wavelength.value_or(0);
      const double width =
          settings_.rings.map ? 0 : settings_.rings.width * (wavelength_.near(own) / own);
      record.profile = std::make_shared<Profile>(profile_of(result.rings, *plan_.profile, width));
      record.ice_score = ice_score(result.rings, width);
    }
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
  UsualWavelength& wavelength_;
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

StageTimes work(Job& job, Engine& engine, const BatchPolicy& policy, FrameQueue& queue) {
  Worker worker(job, engine, policy);
  for (auto batch = worker.next_batch(queue); !batch.empty(); batch = worker.next_batch(queue)) {
    queue.put(std::move(batch));
  }
  return worker.times();
}

}  // namespace braggart
