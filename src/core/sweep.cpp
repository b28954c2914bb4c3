#include "core/sweep.hpp"

#include <algorithm>
#include <cmath>

namespace braggart {

bool continues_sweep(const FrameRecord& earlier, const FrameRecord& later) {
  const auto steps = static_cast<std::int64_t>(later.frame - earlier.frame);
  if (later.name.series != earlier.name.series || later.name.image - earlier.name.image != steps)
    return false;
  if (!std::ranges::equal(earlier.header.detector->panels, later.header.detector->panels, {},
                          &Panel::area, &Panel::area)) {
    return false;
  }
  const Oscillation& from = earlier.header.oscillation;
  const Oscillation& to = later.header.oscillation;
  if (from.width == 0 || to.width == 0) return false;
  // That of dials.import, or else the last digit of a header's angles.
  const double tolerance = std::max(0.03 * std::abs(from.width), 1.5e-4);
  const double gap =
      std::remainder(to.start - from.start - static_cast<double>(steps) * from.width, 360);
  return std::abs(to.width - from.width) <= tolerance && std::abs(gap) <= tolerance;
}

}  // namespace braggart
