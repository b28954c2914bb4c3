#include <algorithm>

#include "base/fail.hpp"
#include "geometry/detector.hpp"
#include "geometry/geom.hpp"
#include "geometry/vector.hpp"

namespace braggart {
namespace {

Shape shape_of(const Panel& panel) { return panel.area.shape(); }

/// The calibration's panels, each with its area in this detector's frame.
std::vector<Panel> laid_out(const Calibration& calibration, const Detector& detector) {
  std::vector<Panel> panels = calibration.panels;
  const Shape frame = detector.shape;
  if (panels.empty()) fail("the geometry has no panel");

  // pyFAI gives a binned detector the size of its binned pixels, but the number of the unbinned.
  const Shape stated = shape_of(panels.front());
  if (panels.size() == 1 && (calibration.may_be_binned || stated == Shape{}) &&
      stated.width % frame.width == 0 && stated.height % frame.height == 0)
    panels.front().area = {0, 0, frame.width, frame.height};
  const auto starts_at_zero = [](const Panel& panel) {
    return panel.area.x0 == 0 && panel.area.y0 == 0;
  };
  if (!std::ranges::all_of(panels, starts_at_zero)) return panels;

  if (std::ranges::equal(panels, detector.panels, {}, shape_of, shape_of)) {
    for (std::size_t i = 0; i < panels.size(); ++i) panels[i].area = detector.panels[i].area;
    return panels;
  }
  const Shape size = shape_of(panels.front());
  const auto has_that_size = [&](const Panel& panel) { return shape_of(panel) == size; };
  if (size.width != frame.width || size.pixels() * panels.size() != frame.pixels() ||
      !std::ranges::all_of(panels, has_that_size)) {
    fail("the geometry of {} is for {}{} x {} pixels, but the frame has {} x {}", calibration.file,
         panels.size() > 1 ? fmt::format("{} panels of ", panels.size()) : "", size.width,
         size.height, frame.width, frame.height);
  }
  for (int top = 0; Panel& panel : panels) {
    panel.area = {0, top, size.width, top + size.height};
    top += size.height;
  }
  return panels;
}

/// Starts from the far end of an axis, `length` mm away.
void reverse(Vec3& origin, Vec3& axis, double length) {
  origin = origin + length * axis;
  axis = -1 * axis;
}

/// pyFAI's files do not say which binning they were made for. If neither does their size, a frame
/// whose own pixels are a whole multiple or fraction of theirs has another.
void refuse_other_binning(const Calibration& calibration, const Detector& detector) {
  const std::optional<Vec2>& own = detector.geometry.pixel_size;
  if (!calibration.may_be_binned || !calibration.pixel_size || !own || calibration.panels.empty() ||
      shape_of(calibration.panels.front()) == detector.shape)
    return;
  const auto [smaller, larger] = std::minmax(own->x, calibration.pixel_size->x);
  const double ratio = larger / smaller;
  if (ratio > 1.5 && std::abs(ratio / std::round(ratio) - 1) < 0.01) {
    fail(
        "{} is for pixels of {:g} mm and the frame has pixels of {:g} mm, so they differ in "
        "binning; put the frame's pixel size into that file",
        calibration.file, calibration.pixel_size->x, own->x);
  }
}

}  // namespace

void calibrate(Detector& detector, const Calibration& calibration) {
  if (calibration.geom) {
    detector = calibration.geom->detector_for(detector);
    return;
  }
  const std::optional<Vec2> pixel_size =
      calibration.pixel_size ? calibration.pixel_size : detector.geometry.pixel_size;
  if (!pixel_size)
    fail("neither {} nor the frame gives the pixel size ({})", calibration.file,
         option("pixel_size"));
  refuse_other_binning(calibration, detector);
  detector.panels = laid_out(calibration, detector);
  for (Panel& panel : detector.panels) {
    const Rect& area = panel.area;
    std::optional<Placement>& placement = panel.placement;
    if (!placement) continue;
    if (calibration.reversed_x)
      reverse(placement->origin, placement->fast, area.shape().width * pixel_size->x);
    if (calibration.reversed_y)
      reverse(placement->origin, placement->slow, area.shape().height * pixel_size->y);
  }
  detector.geometry.pixel_size = pixel_size;
  if (calibration.wavelength) detector.geometry.wavelength = calibration.wavelength;
  detector.sensor = calibration.sensor.value_or(detector.sensor);
  detector.geometry_fault.clear();
  detector.needs_calibration = detector.is_from_geom = false;
  detector.camera_length.reset();
  derive_distance_and_beam(detector);
}

}  // namespace braggart
