#include "braggart/settings.hpp"

#include <array>
#include <cmath>

#include "core/fail.hpp"

namespace braggart {
namespace {

// Generous for any experiment, and small enough for the screens' single precision.
constexpr double tiny = 1e-6;
constexpr double huge = 1e6;

void validate(const Dispersion& dispersion) {
  const Radius kernel = dispersion.kernel_size;
  check_range("--kernel-size", kernel.x, 1, max_kernel_radius);
  check_range("--kernel-size", kernel.y, 1, max_kernel_radius);
  check_range("--sigma-background", dispersion.sigma_background, 0, huge);
  check_range("--sigma-strong", dispersion.sigma_strong, 0, huge);
  check_range("--global-threshold", dispersion.global_threshold, 0, 0x1p32);
  check_range("--gain", dispersion.gain, tiny, huge);
  const int window = (2 * kernel.x + 1) * (2 * kernel.y + 1);
  if (dispersion.min_local > window) {
    fail<SettingError>("--min-local is {}, but the window has only {} pixels", dispersion.min_local,
                       window);
  }
}

void validate(const SpotFilter& filter) {
  const std::int64_t smallest = filter.min_spot_size.value_or(1);
  if (smallest < 1) fail<SettingError>("--min-spot-size must be 1 or more, not {}", smallest);
  if (filter.max_spot_size < smallest) {
    fail<SettingError>("--max-spot-size must be {} or more, not {}", smallest,
                       filter.max_spot_size);
  }
  check_range("--max-separation", filter.max_separation, 0, huge);
}

void validate(const Geometry& geometry) {
  check_range("--wavelength", geometry.wavelength, tiny, huge);
  check_range("--distance", geometry.distance, tiny, huge);
  if (geometry.beam) {
    for (const double at : {geometry.beam->x, geometry.beam->y})
      check_range("--beam", at, -huge, huge);
  }
  if (geometry.pixel_size) {
    for (const double size : {geometry.pixel_size->x, geometry.pixel_size->y}) {
      check_range("--pixel-size", size, tiny, huge);
    }
  }
}

void validate(const MaskShapes& shapes) {
  const auto check_point = [](std::string_view name, Vec2 point) {
    for (const double at : {point.x, point.y}) check_range(name, at, -huge, huge);
  };
  for (const Circle& circle : shapes.circles) {
    check_point("the centre of --mask-circle", circle.centre);
    check_range("the radius of --mask-circle", circle.radius, tiny, huge);
  }
  for (const auto& [x0, y0, x1, y1] : shapes.rectangles) {
    for (const double at : {x0, y0, x1, y1}) check_range("--mask-rectangle", at, -huge, huge);
    if (x0 >= x1 || y0 >= y1) {
      fail<SettingError>(
          "--mask-rectangle is X0 X1 Y0 Y1 with X0 < X1 and Y0 < Y1, not {} {} {} {}", x0, x1, y0,
          y1);
    }
  }
  for (const Polygon& polygon : shapes.polygons) {
    if (polygon.size() < 3)
      fail<SettingError>("--mask-polygon needs 3 corners or more, not {}", polygon.size());
    for (const Vec2 corner : polygon) check_point("--mask-polygon", corner);
  }
}

}  // namespace

std::string_view name_of(Algorithm algorithm) {
  constexpr std::array names{"dispersion", "dispersion_extended"};
  return names.at(static_cast<std::size_t>(algorithm));
}

void validate(const Settings& settings) {
  validate(settings.dispersion);
  validate(settings.filter);
  validate(settings.geometry);
  validate(settings.mask_shapes);
  if (settings.connectivity != 4 && settings.connectivity != 8) {
    fail<SettingError>("--connectivity must be 4 or 8, not {}", settings.connectivity);
  }
  check_range("--d-min", settings.d_min, 0, huge);
  check_range("--d-max", settings.d_max, tiny, huge);
  if (settings.d_min && settings.d_max && *settings.d_min >= *settings.d_max) {
    fail<SettingError>("--d-min ({}) must be below --d-max ({})", *settings.d_min, *settings.d_max);
  }
  if (const auto& range = settings.trusted_range; range && range->low > range->high) {
    fail<SettingError>("--trusted-range must go from low to high, not {} {}", range->low,
                       range->high);
  }
  if (settings.mask && settings.mask->masked.size() != settings.mask->shape.pixels()) {
    fail<SettingError>("the mask has {} values for its {} pixels", settings.mask->masked.size(),
                       settings.mask->shape.pixels());
  }
}

std::int64_t min_spot_size(const SpotFilter& filter, const Detector& detector) {
  return filter.min_spot_size.value_or(detector.sensor.kind == SensorKind::ccd ? 6 : 3);
}

}  // namespace braggart
