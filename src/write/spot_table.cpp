#include "write/spot_table.hpp"

#include <cmath>

namespace braggart {

SpotFigures::SpotFigures(const Detector& detector) : detector_(detector) {
  if (!has_geometry(detector)) return;
  for (std::size_t i = 0; i < detector.panels.size(); ++i) panels_.emplace_back(detector, i);
}

double SpotFigures::resolution(const Spot& spot, Vec3 centre) const {
  const double d =
      panels_.empty() ? NAN : panels_[spot.panel].resolution({.x = centre.x, .y = centre.y});
  return std::isfinite(d) ? d : NAN;
}

Vec3 SpotFigures::in_frame(const Spot& spot, Vec3 centre) const {
  const Rect& area = detector_.panels[spot.panel].area;
  return {.x = centre.x + area.x0, .y = centre.y + area.y0, .z = centre.z};
}

}  // namespace braggart
