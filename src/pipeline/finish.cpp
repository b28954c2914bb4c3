#include "pipeline/finish.hpp"

#include "analysis/filter.hpp"
#include "analysis/metrics.hpp"
#include "analysis/spots.hpp"
#include "analysis/verdicts/ice.hpp"

namespace braggart {
namespace {

/// Most components are specks of noise, which need only be counted. Returns how many went.
std::int64_t drop_small(FrameResult& result, const Filter& filter) {
  std::vector<Component>& components = result.components;
  std::size_t staying = 0;
  for (std::size_t i = 0; i < components.size(); ++i) {
    components[staying] = components[i];
    if (!result.verdicts.empty()) result.verdicts[staying] = result.verdicts[i];
    staying += filter.is_too_small(components[i].pixels) ? 0 : 1;
  }
  const auto dropped = static_cast<std::int64_t>(components.size() - staying);
  components.resize(staying);
  if (!result.verdicts.empty()) result.verdicts.resize(staying);
  return dropped;
}

std::vector<RejectedSpot> rejected_among(std::span<const Spot> spots,
                                         std::span<const PeakVerdict> verdicts,
                                         const Filter& filter) {
  std::vector<RejectedSpot> rejected;
  for (std::size_t i = 0; i < spots.size(); ++i) {
    const Spot& spot = spots[i];
    if (const auto reason = filter.rejection_of(spot, !verdicts.empty() && !verdicts[i].is_peak))
      rejected.push_back(
          {{spot.begin.x, spot.begin.y, spot.end.x, spot.end.y}, spot.panel, *reason});
  }
  return rejected;
}

/// Counts a frame's spots as if it stood alone. Unless they are to be joined, only those kept stay.
void judge_spots(ProcessedFrame& frame, std::span<const PeakVerdict> verdicts, const Filter& filter,
                 const Settings& settings, const Needs& needs) {
  FrameRecord& record = frame.record;
  const SpotFigures figures(*record.header.detector);
  const bool has_metrics = needs.metrics && has_geometry(*record.header.detector);
  std::vector<ResolvedSpot> resolved;
  if (has_metrics) resolved.reserve(frame.spots.size());
  CrystalSpots for_hit;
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
    if (is_kept && for_hit.off_ice() < settings.min_spots)
      for_hit.add(figures.resolution(spot, centroid(spot)));
    if (is_kept && needs.kept_spots) record.kept_spots.push_back(spot);
    if ((is_kept || frame.joinable) && staying++ != i) frame.spots[staying - 1] = std::move(spot);
  }
  frame.spots.resize(staying);
  record.hit = for_hit.count() >= settings.min_spots;
  if (has_metrics) record.metrics = spot_metrics(std::move(resolved));
}

}  // namespace

void finish_frame(ProcessedFrame& frame, FrameResult result, const Plan& plan,
                  const Settings& settings, const Needs& needs, double ring_width) {
  FrameRecord& record = frame.record;
  if (!result.error.empty()) {
    record.error = result.error;
    record.header = {};
    return;
  }
  record.pixels = result.pixels;
  const Filter filter(settings, *record.header.detector);
  // Runs name their components by number, and a small one may yet be joined to others.
  if (result.runs.empty() && !needs.rejected_spots)
    record.spots.too_small = drop_small(result, filter);
  frame.spots = spots_from(result, plan.layout(), record.name.image - 1);
  record.has_strong_runs = needs.strong_runs;
  if (needs.strong_runs) record.strong_runs = strong_runs_of(result, plan.layout());
  if (needs.rejected_spots)
    record.rejected_spots = rejected_among(frame.spots, result.verdicts, filter);
  judge_spots(frame, result.verdicts, filter, settings, needs);
  if (frame.joinable) frame.runs = std::move(result.runs);
  if (plan.profile) {
    record.profile = std::make_shared<Profile>(
        profile_of(result.rings, *plan.profile, ring_width, plan.units.step));
    if (const std::optional<IceVerdict> ice =
            judge_ice(result.rings, ring_width, plan.units.step)) {
      record.ice_score = ice->score;
      record.iced = ice->is_iced;
    }
  }
}

SpotList still_of(const FrameRecord& record, std::vector<Spot> spots) {
  return {.sweep = record.sweep,
          .first_frame = record.frame,
          .first_image = record.name.image,
          .detector = record.header.detector,
          .spots = std::move(spots)};
}

std::vector<Spot> kept_spots_of(const ProcessedFrame& frame, const Settings& settings) {
  const Filter filter(settings, *frame.record.header.detector);
  SpotCounts counts;
  std::vector<Spot> kept;
  std::ranges::copy_if(frame.spots, std::back_inserter(kept),
                       [&](const Spot& spot) { return filter.keeps(spot, counts); });
  return kept;
}

}  // namespace braggart
