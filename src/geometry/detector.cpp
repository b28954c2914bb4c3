#include "geometry/detector.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "frame/image.hpp"
#include "frame/panels.hpp"
#include "geometry/vector.hpp"

namespace braggart {
namespace {

/// The unit normal that points away from the sample.
Vec3 normal_of(const Placement& placement) {
  const Vec3 normal = unit(cross(placement.fast, placement.slow));
  return dot(normal, placement.origin) < 0 ? -1 * normal : normal;
}

/// The origin of a panel with these axes that has this distance and beam centre.
Vec3 origin_for(const Placement& axes, double distance, Vec2 beam, Vec2 pixel_size) {
  const Vec3 hit = distance / std::abs(dot(normal_of(axes), beam_direction)) * beam_direction;
  return hit - beam.x * pixel_size.x * axes.fast - beam.y * pixel_size.y * axes.slow;
}

void place_square_to_beam(Detector& detector, double distance, Vec2 beam, Vec2 pixel_size) {
  const Rect& first = detector.panels.front().area;
  for (Panel& panel : detector.panels) {
    Placement placement{.origin = {}, .fast = {1, 0, 0}, .slow = {0, -1, 0}};
    const Vec2 local_beam{.x = beam.x - (panel.area.x0 - first.x0),
                          .y = beam.y - (panel.area.y0 - first.y0)};
    placement.origin = origin_for(placement, distance, local_beam, pixel_size);
    panel.placement = placement;
  }
}

void demand_one_pixel_size(const Detector& detector) {
  if (detector.is_from_geom)
    fail("{} cannot change a .geom, whose panels each have their own `res`", option("pixel_size"));
  if (std::ranges::any_of(detector.panels, [](const Panel& panel) { return !!panel.pixel_size; }))
    fail("{} cannot change panels that differ in their pixel size", option("pixel_size"));
}

/// A camera length runs along the beam, however the first of many panels is tilted.
Vec3 shift_as_in_crystfel(const Placement& first, Vec2 pixel, const Geometry& changes) {
  const Vec2 beam = changes.beam.value_or(Vec2());
  const Vec3 hit = first.origin + beam.x * pixel.x * first.fast + beam.y * pixel.y * first.slow;
  Vec3 shift = changes.beam ? Vec3{.x = -hit.x, .y = -hit.y} : Vec3();
  if (changes.distance) shift.z = -*changes.distance - first.origin.z;
  return shift;
}

}  // namespace

TrustedRange trusted_range_between(double low, double high) {
  if (std::isnan(low) || std::isnan(high))
    fail<SettingError>("{} needs two numbers", option("trusted_range"));
  low = std::clamp(low, -0x1p40, 0x1p40);
  high = std::clamp(high, -0x1p40, 0x1p40);
  return {.low = static_cast<std::int64_t>(std::ceil(low)),
          .high = static_cast<std::int64_t>(std::floor(high)),
          .below = std::ceil(low) - low,
          .above = high - std::floor(high)};
}

Detector plain_detector(Shape shape, PixelType type) {
  Detector detector;
  detector.shape = shape;
  detector.panels = {{.area = {0, 0, shape.width, shape.height}, .placement = {}}};
  const TrustedRange limits = limits_of(type);
  if (limits.low == 0) detector.first_marker = limits.high - 1;
  detector.trusted_range = {.low = 0, .high = detector.first_marker.value_or(limits.high) - 1};
  return detector;
}

void validate(const Detector& detector) {
  const Shape shape = checked_shape(detector.shape.width, detector.shape.height);
  try {
    check_panels(detector.panels, shape);
  } catch (const Error& error) {
    throw SettingError(error.what());
  }
  if (detector.mask &&
      (detector.mask->shape != shape || detector.mask->masked.size() != shape.pixels()))
    fail<SettingError>("the detector's mask does not have its shape");
  if (detector.flagged.size() > max_flagged_values)
    fail<SettingError>("a detector can have only {} flagged values", max_flagged_values);
  for (const double flag : detector.flagged) check_range("a flagged value", flag, -0x1p39, 0x1p39);
  for (const Panel& panel : detector.panels) {
    if (panel.gain) check_range("a panel's gain", panel.gain->counts, 1e-12, 1e12);
  }
}

SensorKind sensor_kind_named(std::string_view material) {
  const std::string name = lower_case(material);
  if (name == "si" || name == "silicon") return SensorKind::silicon;
  return name == "cdte" ? SensorKind::cadmium_telluride : SensorKind::unknown;
}

void derive_distance_and_beam(Detector& detector) {
  Geometry& geometry = detector.geometry;
  geometry.distance.reset();
  geometry.beam.reset();
  const std::optional<Placement>& placement = detector.panels.front().placement;
  if (!placement || !geometry.pixel_size) return;
  const Vec3 normal = normal_of(*placement);
  geometry.distance = dot(normal, placement->origin);
  const double slant = dot(normal, beam_direction);
  if (slant < 1e-9) return;  // the beam never meets the plane
  const Vec3 offset = *geometry.distance / slant * beam_direction - placement->origin;
  const Vec2 along = along_axes(offset, placement->fast, placement->slow);
  const Vec2 pixel = pixel_size_of(detector, 0);
  geometry.beam = Vec2{.x = along.x / pixel.x, .y = along.y / pixel.y};
}

void shift_panels(Detector& detector, Vec3 shift) {
  for (Panel& panel : detector.panels) {
    if (panel.placement) panel.placement->origin = panel.placement->origin + shift;
  }
  if (detector.camera_length) *detector.camera_length -= shift.z;
  derive_distance_and_beam(detector);
}

std::optional<Vec3> shift_between(const Detector& from, const Detector& to) {
  const auto placement_of = [](const Panel& panel) {
    return panel.placement.value_or(Placement());
  };
  const Vec3 shift =
      placement_of(to.panels.front()).origin - placement_of(from.panels.front()).origin;
  const auto is_moved = [&](const Panel& a, const Panel& b) {
    constexpr double rounding = 1e-9;
    const Placement before = placement_of(a);
    const Placement after = placement_of(b);
    return a.area == b.area && a.pixel_size == b.pixel_size && !a.placement == !b.placement &&
           before.fast == after.fast && before.slow == after.slow &&
           length(before.origin + shift - after.origin) < rounding;
  };
  const bool is_alike = from.geometry.pixel_size == to.geometry.pixel_size &&
                        std::ranges::equal(from.panels, to.panels, is_moved);
  return is_alike ? std::optional(shift) : std::nullopt;
}

void amend_geometry(Detector& detector, const Geometry& changes) {
  Geometry& geometry = detector.geometry;
  if (changes.pixel_size) demand_one_pixel_size(detector);
  if (changes.wavelength) geometry.wavelength = changes.wavelength;
  if (changes.pixel_size) geometry.pixel_size = changes.pixel_size;

  const std::optional<Placement> first = detector.panels.front().placement;
  if (!first && detector.needs_calibration) {
    if (!changes.distance && !changes.beam) return;
    fail("{} and {} cannot place this detector, which needs {}", option("distance"), option("beam"),
         missing_geometry(detector));
  }
  if (!first) {
    if (changes.distance) geometry.distance = changes.distance;
    if (changes.beam) geometry.beam = changes.beam;
    if (geometry.distance && geometry.beam && geometry.pixel_size) {
      place_square_to_beam(detector, *geometry.distance, *geometry.beam, *geometry.pixel_size);
    }
    return;
  }
  if (!geometry.distance || !geometry.pixel_size) return;
  if (detector.is_from_geom) {
    shift_panels(detector, shift_as_in_crystfel(*first, pixel_size_of(detector, 0), changes));
    return;
  }
  // As on a detector's arm, the distance changes along the normal.
  const double distance = changes.distance.value_or(*geometry.distance);
  Vec3 shift = (distance - *geometry.distance) * normal_of(*first);
  if (changes.beam || changes.pixel_size) {
    if (!geometry.beam) fail("the beam does not meet the detector's plane, so it has no centre");
    const Vec2 beam = changes.beam.value_or(*geometry.beam);
    shift = origin_for(*first, distance, beam, *geometry.pixel_size) - first->origin;
  }
  shift_panels(detector, shift);
}

bool has_geometry(const Detector& detector) {
  return detector.geometry.wavelength && detector.geometry.pixel_size &&
         std::ranges::all_of(detector.panels, [](const Panel& panel) { return !!panel.placement; });
}

void swing(Detector& detector, Vec3 axis, double degrees) {
  for (Panel& panel : detector.panels) {
    if (!panel.placement) continue;
    auto& [origin, fast, slow] = *panel.placement;
    for (Vec3* vector : {&origin, &fast, &slow}) *vector = rotate(*vector, axis, radians(degrees));
  }
  derive_distance_and_beam(detector);
}

void trust_every_value(Detector& detector) {
  detector.trusted_range = trusted_range_between(-HUGE_VAL, HUGE_VAL);
  detector.first_marker = detector.low_marker = std::nullopt;
  detector.sign_is_unstated = false;
  detector.pedestal = 0;
  detector.gain.reset();
}

void trust_negative_pixels(Detector& detector, PixelType type) {
  const std::int64_t lowest = limits_of(type).low;
  if (lowest == 0) return;
  detector.low_marker = lowest;
  detector.trusted_range.low = lowest + 1;
}

}  // namespace braggart
