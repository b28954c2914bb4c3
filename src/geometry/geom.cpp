#include "geometry/geom.hpp"

#include <algorithm>
#include <numeric>

#include "frame/image.hpp"
#include "geometry/detector.hpp"
#include "geometry/vector.hpp"

namespace braggart {
namespace {

constexpr double millimetres_a_metre = 1e3;

/// Marks the pixels of one panel in the frame's mask.
class PanelMasker {
 public:
  PanelMasker(const GeomPanel& panel, const Rect& area, Mask& mask)
      : panel_(panel), area_(area), mask_(mask) {}

  void add_own() const {
    const auto [width, height] = area_.shape();
    const int edge = panel_.is_left_out ? max_frame_side : panel_.edge_pixels;
    const int across = std::min(edge, width);
    const int down = std::min(edge, height);
    for (int y = 0; !panel_.masked.empty() && y < height; ++y)
      std::copy_n(&panel_.masked[static_cast<std::size_t>(y) * width], width, row(y));
    for (const Rect& side : {Rect{0, 0, width, down}, Rect{0, height - down, width, height},
                             Rect{0, 0, across, height}, Rect{width - across, 0, width, height}})
      fill(side);
    for (const Rect& region : panel_.regions) fill(region);
  }

  /// A pixel is in a region of the laboratory if its corner is strictly inside.
  void add(const GeomRegion& region) const {
    const auto [width, height] = area_.shape();
    for (int y = 0; y < height; ++y) {
      const Vec2 first = corner_of(0, y);
      const Vec2 last = corner_of(width - 1, y);
      if (std::max(first.x, last.x) <= region.low.x || std::min(first.x, last.x) >= region.high.x ||
          std::max(first.y, last.y) <= region.low.y || std::min(first.y, last.y) >= region.high.y)
        continue;
      for (int x = 0; x < width; ++x) {
        const Vec2 at = corner_of(x, y);
        if (at.x > region.low.x && at.x < region.high.x && at.y > region.low.y &&
            at.y < region.high.y)
          row(y)[x] = 1;
      }
    }
  }

 private:
  [[nodiscard]] Vec2 corner_of(int x, int y) const {
    return {.x = x * panel_.fs.x + y * panel_.ss.x + panel_.corner.x,
            .y = x * panel_.fs.y + y * panel_.ss.y + panel_.corner.y};
  }

  [[nodiscard]] std::uint8_t* row(int y) const {
    return &mask_.masked[static_cast<std::size_t>(area_.y0 + y) * mask_.shape.width + area_.x0];
  }

  void fill(const Rect& part) const {
    for (int y = part.y0; y < part.y1; ++y) std::fill(row(y) + part.x0, row(y) + part.x1, 1);
  }

  const GeomPanel& panel_;
  Rect area_;
  Mask& mask_;
};

std::shared_ptr<const Mask> fixed_mask(const Geom& geom, const Detector& detector) {
  Mask mask{.shape = detector.shape, .masked = std::vector<std::uint8_t>(detector.shape.pixels())};
  for (std::size_t i = 0; i < geom.panels.size(); ++i) {
    const PanelMasker masker(geom.panels[i], detector.panels[i].area, mask);
    masker.add_own();
    for (const GeomRegion& region : geom.regions) masker.add(region);
  }
  return std::make_shared<Mask>(std::move(mask));
}

/// A flagged pixel is masked, and not saturated. So the markers start where the range ends.
void apply_flags(const Geom& geom, Detector& detector) {
  trust_every_value(detector);
  if (!geom.has_plain_flags()) return;
  const GeomFlags& flags = geom.panels.front().flags;
  detector.trusted_range = trusted_range_between(flags.less_than, flags.more_than);
  const double ceiling = std::max(flags.more_than, geom.saturated_up_to.value_or(-HUGE_VAL));
  if (std::isfinite(ceiling)) detector.first_marker = trusted_range_between(0, ceiling).high + 1;
  detector.flagged = flags.equal;
}

}  // namespace

double GeomQuantity::value_of(double stated) const {
  constexpr double electron_rest_energy = 510998.95;
  const double value = stated * unit;
  if (kind == Kind::photon_energy) return electronvolt_angstroms / value;
  if (kind == Kind::electron_voltage)
    return electronvolt_angstroms / std::sqrt(value * (value + 2 * electron_rest_energy));
  return value;
}

bool Geom::has_plain_flags() const {
  const GeomFlags& first = panels.front().flags;
  return first.equal.size() <= max_flagged_values &&
         std::ranges::count(panels, first, &GeomPanel::flags) == std::ssize(panels);
}

Detector Geom::unplaced(std::span<const Shape> shapes) const {
  std::vector<std::int64_t> tops{0};
  for (const Shape& shape : shapes) tops.push_back(tops.back() + shape.height);
  Detector detector{
      .shape = checked_shape(std::ranges::max(shapes, {}, &Shape::width).width, tops.back()),
      .is_from_geom = true};
  for (const GeomPanel& panel : panels) {
    const auto [x0, y0, x1, y1] = panel.area;
    if (const Shape shape = shapes[panel.plane]; x1 > shape.width || y1 > shape.height) {
      refuse(panel.line, "panel {} reaches fs {} and ss {}, outside the array of {} x {} pixels",
             panel.name, x1 - 1, y1 - 1, shape.width, shape.height);
    }
    const auto top = static_cast<int>(tops[panel.plane]);
    detector.panels.push_back({.area = {x0, top + y0, x1, top + y1}, .gain = panel.gain});
  }
  apply_flags(*this, detector);
  detector.mask = masks_by_shapes.get({shapes.begin(), shapes.end()},
                                      [&] { return fixed_mask(*this, detector); });
  detector.changes_by_event = changes_by_event();
  return detector;
}

bool Geom::changes_by_event() const {
  return std::ranges::any_of(quantities, [](const GeomQuantity& one) { return !one.path.empty(); });
}

void Geom::place(Detector& detector, std::span<const double> values) const {
  for (std::size_t i = 0; i < panels.size(); ++i) {
    const GeomPanel& own = panels[i];
    const double pitch = millimetres_a_metre / own.res;
    const Vec3 corner{.x = own.corner.x * pitch + values[shift_x],
                      .y = own.corner.y * pitch + values[shift_y],
                      .z = values[own.clen] + own.coffset * millimetres_a_metre};
    detector.panels[i].placement = {.origin = in_crystfel(corner),
                                    .fast = in_crystfel(unit(own.fs)),
                                    .slow = in_crystfel(unit(own.ss))};
    detector.panels[i].pixel_size = {.x = length(own.fs) * pitch, .y = length(own.ss) * pitch};
  }
  const double pitch = millimetres_a_metre / panels.front().res;
  detector.geometry = {.wavelength = values[wavelength], .pixel_size = Vec2{pitch, pitch}};
  detector.camera_length = values[panels.front().clen];
  detector.sensor = {};
  detector.geometry_fault.clear();
  detector.needs_calibration = false;
  detector.is_from_geom = true;
  derive_distance_and_beam(detector);
}

void Geom::place_again(Detector& detector, std::span<const double> values) const {
  std::vector<Panel> stored = detector.panels;
  const int rows = detector.shape.height / static_cast<int>(planes.size());
  std::vector<std::size_t> numbers;
  for (const GeomPanel& panel : panels) {
    const auto [x0, y0, x1, y1] = panel.area;
    const int top = rows * static_cast<int>(panel.plane);
    numbers.push_back(std::ranges::find(stored, Rect{x0, top + y0, x1, top + y1}, &Panel::area) -
                      stored.begin());
  }
  if (numbers.size() != stored.size() || std::ranges::max(numbers) == stored.size()) {
    const auto shape_of = [](const auto& panel) { return panel.area.shape(); };
    if (!std::ranges::equal(panels, stored, {}, shape_of, shape_of))
      fail("the {} panels of {} are not the {} on which the spots were found", panels.size(), file,
           stored.size());
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) detector.panels[i] = stored[numbers[i]];
  place(detector, values);
  for (std::size_t i = 0; i < numbers.size(); ++i) stored[numbers[i]] = detector.panels[i];
  detector.panels = std::move(stored);
  derive_distance_and_beam(detector);
}

std::vector<double> Geom::values_in(const Detector& detector) const {
  std::vector<double> values;
  for (const GeomQuantity& quantity : quantities) {
    const std::size_t place = values.size();
    std::optional<double> value;
    if (place == wavelength) value = detector.geometry.wavelength;
    if (place >= clen) value = detector.camera_length;
    if (quantity.path.empty()) value = quantity.value_of(quantity.number);
    if (!value)
      refuse(quantity.line, "{} is a path in an HDF5 file, and these frames are not read from one",
             quantity.path);
    values.push_back(*value);
  }
  return values;
}

Detector Geom::detector_for(const Detector& stated) const {
  for (const GeomPanel& panel : panels) {
    if (!panel.masks.empty())
      refuse(panel.line,
             "the mask {} of panel {} comes with the events of an HDF5 file, and these frames are "
             "not read as such",
             panel.masks.front().path, panel.name);
  }
  if (!has_plain_flags())
    fail(
        "the flags of {} differ between panels or are over {} values, which only the events of an "
        "HDF5 file allow",
        file, max_flagged_values);
  const auto count = static_cast<int>(planes.size());
  if (stated.shape.height % count != 0)
    fail("{} has {} modules, and the frame's {} rows cannot be those one below the other", file,
         count, stated.shape.height);
  Detector detector =
      unplaced(std::vector(count, Shape{stated.shape.width, stated.shape.height / count}));
  detector.name = stated.name;
  detector.is_raw = stated.is_raw;
  detector.geometry.wavelength = stated.geometry.wavelength;
  place(detector, values_in(detector));
  return detector;
}

}  // namespace braggart
