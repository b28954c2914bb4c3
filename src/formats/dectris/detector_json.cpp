#include "formats/dectris/detector_json.hpp"

#include "base/fail.hpp"
#include "base/json.hpp"
#include "braggart/settings.hpp"
#include "geometry/goniometer.hpp"
#include "geometry/vector.hpp"

namespace braggart {

// NOLINTBEGIN(misc-use-internal-linkage): the library looks them up by their arguments
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vec2, x, y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vec3, x, y, z)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, width, height)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rect, x0, y0, x1, y1)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placement, origin, fast, slow)

void to_json(nlohmann::json& json, const Panel& panel) {
  json = {{"area", panel.area}, {"placement", panel.placement}};
  if (panel.pixel_size) json["pixel_size"] = panel.pixel_size;
}

void from_json(const nlohmann::json& json, Panel& panel) {
  json.at("area").get_to(panel.area);
  json.at("placement").get_to(panel.placement);
  panel.pixel_size = json.value("pixel_size", std::optional<Vec2>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Geometry, wavelength, distance, beam, pixel_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sensor, kind, thickness, attenuation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrustedRange, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Detector, shape, panels, trusted_range, first_marker, low_marker,
                                   pedestal, gain, sensor, geometry, polarization, geometry_fault,
                                   needs_calibration)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Goniometer, axis, mounting)
// NOLINTEND(misc-use-internal-linkage)

namespace {

void check_numbers(const Detector& detector) {
  validate(Settings{.dispersion = {.gain = detector.gain},
                    .rings = {.polarization = detector.polarization},
                    .geometry = detector.geometry});
  for (const std::int64_t value :
       {detector.trusted_range.low, detector.trusted_range.high, detector.first_marker.value_or(0),
        detector.low_marker.value_or(0)})
    check_range("a limit of the pixels' values", static_cast<double>(value), -0x1p40, 0x1p40);
  check_range("the kind of sensor", static_cast<int>(detector.sensor.kind), 0,
              static_cast<int>(SensorKind::ccd));
  check_range("the sensor's thickness", detector.sensor.thickness, 0, 1e6);
  check_range("the sensor's attenuation", detector.sensor.attenuation, 0, 1e12);
  for (const Panel& panel : detector.panels) {
    if (panel.pixel_size) validate(Settings{.geometry = {.pixel_size = panel.pixel_size}});
    if (!panel.placement) continue;
    const auto& [origin, fast, slow] = *panel.placement;
    check_range("a panel's distance", std::sqrt(dot(origin, origin)), 0, 1e12);
    for (const Vec3& axis : {fast, slow, cross(fast, slow)})
      check_range("the square of a panel's axis", dot(axis, axis), 0.5, 2);
  }
}

}  // namespace

nlohmann::json detector_to_json(const Detector& detector) {
  // This stops compiling when Detector gains a member, which the list above may then need. The
  // name, the gaps and the mask go in the stream's own fields, and the sign is settled by then.
  // Those after the sign say how frames are read, and indexing needs only the camera length.
  [[maybe_unused]] const auto& [name, shape, panels, gaps, mask, range, first_marker, low_marker,
                                pedestal, gain, sensor, geometry, polarization, fault,
                                needs_calibration, sign, flagged, is_raw, is_from_geom,
                                camera_length, changes_by_event] = detector;
  nlohmann::json json = detector;
  if (camera_length) json["camera_length"] = camera_length;
  return json;
}

Detector detector_from_json(const nlohmann::json& json) try {
  auto detector = json.get<Detector>();
  detector.camera_length = json.value("camera_length", std::optional<double>());
  detector.is_from_geom = detector.camera_length.has_value();
  validate(detector);
  check_numbers(detector);
  return detector;
} catch (const nlohmann::json::exception& error) {
  fail("{}", error.what());
}

nlohmann::json goniometer_to_json(const Goniometer& goniometer) { return goniometer; }

Goniometer goniometer_from_json(const nlohmann::json& json) try {
  const auto goniometer = json.get<Goniometer>();
  check_goniometer(goniometer);
  return goniometer;
} catch (const nlohmann::json::exception& error) {
  fail("{}", error.what());
}

}  // namespace braggart
