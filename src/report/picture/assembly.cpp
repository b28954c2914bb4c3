#include "report/picture/assembly.hpp"

#include "geometry/detector.hpp"
#include "geometry/vector.hpp"

namespace braggart {
namespace {

Vec3 normal_to_sample(const Placement& placement) {
  const Vec3 normal = unit(cross(placement.fast, placement.slow));
  return dot(normal, placement.origin) > 0 ? -1 * normal : normal;
}

}  // namespace

Assembly::Assembly(const Detector& detector) {
  is_as_stored_ = (detector.panels.size() == 1 && !detector.is_from_geom) || !project(detector);
  if (!is_as_stored_) return;
  shape_ = detector.shape;
  panels_.clear();
  for (const auto& panel : detector.panels)
    panels_.push_back(
        {.area = panel.area, .corner = {.x = 1.0 * panel.area.x0, .y = 1.0 * panel.area.y0}});
}

/// Along the panels' mean normal. False if that would hide a panel, or make a huge picture.
bool Assembly::project(const Detector& detector) {
  Vec3 normal;
  for (const Panel& panel : detector.panels) {
    if (!panel.placement || !detector.geometry.pixel_size) return false;
    normal = normal + normal_to_sample(*panel.placement);
  }
  const Vec3 right = unit(cross({.y = 1}, normal));
  const Vec3 down = unit(cross(right, normal));
  const double pixel = detector.geometry.pixel_size.value_or(Vec2()).x;
  const auto seen = [&](Vec3 vector) {
    return Vec2{dot(vector, right) / pixel, dot(vector, down) / pixel};
  };
  Vec2 low{HUGE_VAL, HUGE_VAL};
  Vec2 high{-HUGE_VAL, -HUGE_VAL};
  for (std::size_t i = 0; i < detector.panels.size(); ++i) {
    const Placement placement = detector.panels[i].placement.value_or(Placement());
    if (!(dot(normal_to_sample(placement), cross(down, right)) > 0.8)) return false;
    const Vec2 size = pixel_size_of(detector, i);
    panels_.push_back({detector.panels[i].area, seen(placement.origin),
                       seen(size.x * placement.fast), seen(size.y * placement.slow)});
    const auto [width, height] = detector.panels[i].area.shape();
    for (const double x : {0, width}) {
      for (const double y : {0, height}) {
        const Vec2 at = place(i, {x, y});
        low = {std::min(low.x, at.x), std::min(low.y, at.y)};
        high = {std::max(high.x, at.x), std::max(high.y, at.y)};
      }
    }
  }
  const Vec2 size{std::ceil(high.x - low.x - 1e-3), std::ceil(high.y - low.y - 1e-3)};
  const double most_pixels = std::min(16.0 * static_cast<double>(detector.shape.pixels()) + 0x1p22,
                                      1.0 * max_frame_pixels);
  const bool fits = std::min(size.x, size.y) >= 1 && size.x * size.y < most_pixels;
  if (!fits) return false;
  shape_ = {static_cast<int>(size.x), static_cast<int>(size.y)};
  for (PanelPlace& panel : panels_) panel.corner = {panel.corner.x - low.x, panel.corner.y - low.y};
  return true;
}

Vec2 Assembly::place_in_frame(Vec2 position) const {
  for (std::size_t i = 0; i < panels_.size(); ++i) {
    const Rect& area = panels_[i].area;
    if (position.x >= area.x0 && position.x < area.x1 && position.y >= area.y0 &&
        position.y < area.y1)
      return place(i, {position.x - area.x0, position.y - area.y0});
  }
  return position;
}

Rect Assembly::bounds(std::size_t panel, const Rect& part) const {
  Rect box{shape_.width, shape_.height, 0, 0};
  for (const double x : {part.x0, part.x1}) {
    for (const double y : {part.y0, part.y1}) {
      const Vec2 at = place(panel, {x, y});
      const auto column = static_cast<int>(std::clamp<double>(std::round(at.x), 0, shape_.width));
      const auto row = static_cast<int>(std::clamp<double>(std::round(at.y), 0, shape_.height));
      box = {std::min(box.x0, column), std::min(box.y0, row), std::max(box.x1, column),
             std::max(box.y1, row)};
    }
  }
  return box;
}

/// Each pixel of the picture first takes the ink under its centre, which leaves no holes. Then each
/// of the panel puts its ink under its own centre, which loses no spot.
void Assembly::paint(std::size_t panel, const Picture& stored, Picture& picture) const {
  const auto& [area, corner, across, down] = panels_[panel];
  const auto [width, height] = area.shape();
  const auto copy = [&, from = area](Vec2 own, Vec2 at) {
    if (own.x < 0 || own.y < 0 || own.x >= from.x1 - from.x0 || own.y >= from.y1 - from.y0 ||
        at.x >= shape_.width || at.y >= shape_.height)
      return;
    std::uint8_t& ink =
        picture
            .inks[static_cast<std::size_t>(at.y) * shape_.width + static_cast<std::size_t>(at.x)];
    ink =
        std::max(ink, stored.inks[(from.y0 + static_cast<std::size_t>(own.y)) * stored.shape.width +
                                  from.x0 + static_cast<std::size_t>(own.x)]);
  };
  const double determinant = across.x * down.y - across.y * down.x;
  const Rect box = bounds(panel, {0, 0, width, height});
  for (int y = box.y0; y < box.y1; ++y) {
    for (int x = box.x0; x < box.x1; ++x) {
      const Vec2 offset{x + 0.5 - corner.x, y + 0.5 - corner.y};
      copy({(offset.x * down.y - offset.y * down.x) / determinant,
            (across.x * offset.y - across.y * offset.x) / determinant},
           {x + 0.5, y + 0.5});
    }
  }
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) copy({x + 0.5, y + 0.5}, place(panel, {x + 0.5, y + 0.5}));
  }
}

Picture Assembly::assemble(Picture stored) const {
  if (is_as_stored_) return stored;
  Picture picture(shape_, 1);
  for (std::size_t panel = 0; panel < panels_.size(); ++panel) paint(panel, stored, picture);
  return picture;
}

}  // namespace braggart
