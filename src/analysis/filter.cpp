#include "analysis/filter.hpp"

#include "geometry/vector.hpp"
#include "options/defaults.hpp"

namespace braggart {
namespace {

double separation(const Spot& spot) {
  const Vec3 peak{
      .x = spot.peak.x + 0.5, .y = spot.peak.y + 0.5, .z = static_cast<double>(spot.peak.z) + 0.5};
  return length(peak - centroid(spot));
}

}  // namespace

Filter::Filter(const Settings& settings, const Detector& detector)
    : limits_(limits_for(settings, detector)) {
  if (settings.filter.exclude_ice) for_ice_.emplace(detector);
}

std::optional<Rejection> Filter::rejection_of(const Spot& spot, bool is_too_weak) const {
  if (is_too_small(spot.pixels)) return Rejection::too_small;
  if (is_too_large(spot)) return Rejection::too_large;
  if (limits_.max_separation > 0 && separation(spot) > limits_.max_separation)
    return Rejection::off_centre;
  if (is_too_weak) return Rejection::too_weak;
  if (for_ice_ && is_ice(for_ice_->resolution(spot, centroid(spot)))) return Rejection::on_ice;
  return std::nullopt;
}

bool Filter::keeps(const Spot& spot, SpotCounts& counts, bool is_too_weak) const {
  static constexpr std::array by_reason{&SpotCounts::too_small, &SpotCounts::too_large,
                                        &SpotCounts::off_centre, &SpotCounts::too_weak,
                                        &SpotCounts::on_ice};
  const std::optional<Rejection> reason = rejection_of(spot, is_too_weak);
  ++(reason ? counts.*by_reason.at(static_cast<std::size_t>(*reason)) : counts.kept);
  return !reason;
}

}  // namespace braggart
