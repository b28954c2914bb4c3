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

bool Filter::keeps(const Spot& spot, SpotCounts& counts, bool is_too_weak) const {
  if (is_too_small(spot.pixels)) {
    ++counts.too_small;
  } else if (is_too_large(spot)) {
    ++counts.too_large;
  } else if (limits_.max_separation > 0 && separation(spot) > limits_.max_separation) {
    ++counts.off_centre;
  } else if (is_too_weak) {
    ++counts.too_weak;
  } else if (for_ice_ && is_ice(for_ice_->resolution(spot, centroid(spot)))) {
    ++counts.on_ice;
  } else {
    ++counts.kept;
    return true;
  }
  return false;
}

}  // namespace braggart
