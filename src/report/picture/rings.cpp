#include "report/picture/rings.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "geometry/scattering.hpp"
#include "report/picture/assembly.hpp"

namespace braggart {

std::vector<double> round_resolutions(const Detector& detector) {
  std::vector<double> rings;
  if (!has_geometry(detector)) return rings;
  double finest = INFINITY;
  for (std::size_t panel = 0; panel < detector.panels.size(); ++panel) {
    const Scattering scattering(detector, panel);
    const auto [width, height] = detector.panels[panel].area.shape();
    for (const double x : {0, width}) {
      for (const double y : {0, height}) finest = std::min(finest, scattering.resolution({x, y}));
    }
  }
  for (const double share : {0.18, 0.36, 0.54, 0.72, 0.9}) {
    const double scale = std::pow(10, 1 - std::floor(std::log10(finest / share)));
    rings.push_back(std::ceil(finest / share * scale) / scale);
  }
  return rings;
}

std::vector<std::vector<Vec2>> trace_ring(const Detector& detector, double d) {
  constexpr int steps = 360;
  const double angle = 2 * std::asin(detector.geometry.wavelength.value_or(0) / (2 * d));
  const Assembly assembly(detector);
  std::vector<std::vector<Vec2>> lines;
  for (std::size_t panel = 0; panel < detector.panels.size(); ++panel) {
    const Scattering scattering(detector, panel);
    const Rect& area = detector.panels[panel].area;
    bool is_drawing = false;
    for (int step = 0; step <= steps; ++step) {
      const double turn = 2 * std::numbers::pi * step / steps;
      const Vec3 ray{std::sin(angle) * std::cos(turn), std::sin(angle) * std::sin(turn),
                     -std::cos(angle)};
      const auto [x, y] = scattering.position_of(ray).value_or(Vec2{-1, -1});
      const bool is_inside =
          x >= 0 && y >= 0 && x <= area.shape().width && y <= area.shape().height;
      if (is_inside && !is_drawing) lines.emplace_back();
      is_drawing = is_inside;
      if (is_inside) lines.back().push_back(assembly.place(panel, {x, y}));
    }
  }
  return lines;
}

}  // namespace braggart
