#include "analysis/spot_figures.hpp"

#include <cmath>

#include "analysis/spot_columns.hpp"

namespace braggart {

SpotFigures::SpotFigures(const Detector& detector) : gain_(detector.gain.value_or(1)) {
  for (const Panel& panel : detector.panels) {
    areas_.push_back(panel.area);
    steps_.push_back(panel.step);
  }
  if (!has_geometry(detector)) return;
  for (std::size_t i = 0; i < detector.panels.size(); ++i) panels_.emplace_back(detector, i);
}

std::optional<double> SpotFigures::resolution(const Spot& spot, Vec3 centre) const {
  if (panels_.empty()) return std::nullopt;
  const double d = panels_[spot.panel].resolution({.x = centre.x, .y = centre.y});
  return std::isfinite(d) ? std::optional(d) : std::nullopt;
}

Vec3 SpotFigures::in_frame(const Spot& spot, Vec3 centre) const {
  const Rect& area = areas_[spot.panel];
  return {.x = centre.x + area.x0, .y = centre.y + area.y0, .z = centre.z};
}

void add_rows(const SpotList& list, std::vector<SpotRow>& rows) {
  const SpotFigures figures(*list.detector);
  for (const Spot& spot : list.spots) {
    const SpotFacts facts{.list = list, .figures = figures, .spot = spot};
    SpotRow& row = rows.emplace_back();
    for_each_spot_column(
        [&](const SpotColumn&, auto member, auto value_of) { row.*member = value_of(facts); },
        true);
  }
}

}  // namespace braggart
