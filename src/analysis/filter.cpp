#include "analysis/filter.hpp"

#include "core/vector.hpp"

namespace braggart {
namespace {

double separation(const Spot& spot) {
  const Vec3 peak{
      .x = spot.peak.x + 0.5, .y = spot.peak.y + 0.5, .z = static_cast<double>(spot.peak.z) + 0.5};
  return length(peak - centroid(spot));
}

}  // namespace

bool Filter::keeps(const Spot& spot, SpotCounts& counts) const {
  if (spot.pixels < min_size_) {
    ++counts.too_small;
  } else if (is_too_large(spot)) {
    ++counts.too_large;
  } else if (max_separation_ > 0 && separation(spot) > max_separation_) {
    ++counts.off_centre;
  } else {
    ++counts.kept;
    return true;
  }
  return false;
}

}  // namespace braggart
