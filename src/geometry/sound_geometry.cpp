// A geometry is either known and makes sense, or it is absent and the detector says why.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/option.hpp"
#include "geometry/detector.hpp"
#include "geometry/vector.hpp"

namespace braggart {
namespace {

/// What any experiment can have. The limits are wide, yet a slip of the unit falls outside them.
struct Plausible {
  std::string_view name;
  std::string_view unit;
  double low;
  double high;

  /// Empty if the value is plausible, which NaN is not.
  [[nodiscard]] std::string fault(std::optional<double> value) const {
    if (!value || (*value >= low && *value <= high)) return {};
    return fmt::format("the stated {} of {:g} {} is not between {:g} and {:g}", name, *value, unit,
                       low, high);
  }
};

constexpr Plausible plausible_wavelength{"wavelength", "Angstrom", 1e-3, 1e3};
constexpr Plausible plausible_distance{"distance", "mm", 1, 5e4};
constexpr Plausible plausible_pixel{"pixel size", "mm", 1e-3, 20};
constexpr Plausible plausible_beam{"beam centre", "pixels", -1e6, 1e6};
constexpr Plausible plausible_thickness{"sensor thickness", "mm", 0, 20};

// An energy in keV that is read as eV, or a size in microns as pixels a metre, falls outside these.
constexpr Plausible usual_wavelength{"wavelength", "Angstrom", 1e-3, 100};
constexpr Plausible usual_pixel{"pixel size", "mm", 1e-3, 2};

std::string fault_in_either(const Plausible& plausible, std::optional<Vec2> value) {
  if (!value) return {};
  const std::string fault = plausible.fault(value->x);
  return fault.empty() ? plausible.fault(value->y) : fault;
}

/// Options are obeyed whatever they say, and a beam may really be at the corner.
std::string doubt_about(const Geometry& geometry) {
  for (const std::string& fault : {plausible_wavelength.fault(geometry.wavelength),
                                   plausible_distance.fault(geometry.distance),
                                   fault_in_either(plausible_pixel, geometry.pixel_size),
                                   usual_wavelength.fault(geometry.wavelength),
                                   fault_in_either(usual_pixel, geometry.pixel_size)}) {
    if (!fault.empty()) return fault + ", so the resolutions are likely wrong. Check its unit";
  }
  if (geometry.beam != Vec2()) return {};
  return fmt::format(
      "the beam centre is (0, 0), which a detector writes when none is set. Unless the beam is at "
      "that corner, the resolutions are wrong; give {}",
      option("beam"));
}

std::string fault_in_placement(const Placement& placement, double slack) {
  const auto& [origin, fast, slow] = placement;
  const bool is_orthonormal = std::abs(length(fast) - 1) < slack &&
                              std::abs(length(slow) - 1) < slack &&
                              std::abs(dot(fast, slow)) < slack;
  if (!is_orthonormal) return "a panel's axes are not unit vectors at right angles";
  return plausible_distance.fault(std::abs(dot(cross(fast, slow), origin)));
}

std::string fault_in_panels(const Detector& detector) {
  const double slack = detector.is_from_geom ? 0.1 : 0.01;  // CrystFEL allows axes that are askew
  for (const Panel& panel : detector.panels) {
    if (!panel.placement) continue;
    if (std::string fault = fault_in_placement(*panel.placement, slack); !fault.empty())
      return fault;
  }
  return plausible_distance.fault(detector.geometry.distance);
}

/// Whether a distance and a beam centre say all that there is to say about its place.
bool is_square_to_beam(const Detector& detector) {
  const std::optional<Placement>& placement = detector.panels.front().placement;
  return !placement ||
         (detector.panels.size() == 1 &&
          std::abs(dot(cross(placement->fast, placement->slow), beam_direction)) > 1 - 1e-9);
}

void unplace(Detector& detector) {
  for (Panel& panel : detector.panels) panel.placement.reset();
}

}  // namespace

void withhold_geometry(Detector& detector, std::string cause) {
  unplace(detector);
  detector.geometry.distance.reset();
  detector.geometry.beam.reset();
  detector.geometry_fault = std::move(cause);
  detector.needs_calibration = true;
}

double stated_two_theta(std::optional<double> degrees, std::string_view text) {
  return degrees.value_or(text.find_first_of("123456789") == std::string_view::npos ? 0 : NAN);
}

void withhold_if_swung(Detector& detector, double two_theta) {
  if (std::isnan(two_theta)) {
    withhold_geometry(detector, "the header has a two-theta that is not understood");
    return;
  }
  // A parked arm reads a few thousandths of a degree, and beamlines without one write 9999.
  const double size = std::abs(two_theta);
  if (size < 0.01 || size > 360) return;
  withhold_geometry(detector, fmt::format("the detector is swung to a two-theta of {:g} degrees "
                                          "about an axis that its header does not give",
                                          two_theta));
}

std::shared_ptr<const Detector> with_sound_geometry(std::shared_ptr<const Detector> detector) {
  const Geometry& stated = detector->geometry;
  const bool is_square = is_square_to_beam(*detector);
  const std::string wavelength = plausible_wavelength.fault(stated.wavelength);
  const std::string distance = fault_in_panels(*detector);
  const std::string pixel = fault_in_either(plausible_pixel, stated.pixel_size);
  const std::string beam = is_square ? fault_in_either(plausible_beam, stated.beam) : "";
  const std::string sensor = plausible_thickness.fault(detector->sensor.thickness);
  if ((wavelength + distance + pixel + beam + sensor).empty()) return detector;

  const auto sound = std::make_shared<Detector>(*detector);
  std::vector<std::string> faults;
  const auto drop = [&](const std::string& fault, auto& part) {
    if (fault.empty()) return;
    faults.push_back(fault);
    part = {};
  };
  drop(distance, sound->geometry.distance);
  drop(pixel, sound->geometry.pixel_size);
  drop(beam, sound->geometry.beam);
  const bool is_misplaced = !faults.empty();
  drop(wavelength, sound->geometry.wavelength);
  // An unknown thickness only turns the parallax correction off, so it is no fault of the geometry.
  if (!sensor.empty()) sound->sensor.thickness = 0;
  if (!detector->geometry_fault.empty()) faults.push_back(detector->geometry_fault);
  sound->geometry_fault = fmt::format("{}", fmt::join(faults, ", and "));
  if (is_misplaced) unplace(*sound);
  if (is_misplaced && !is_square) withhold_geometry(*sound, sound->geometry_fault);
  return sound;
}

std::string missing_geometry(const Detector& detector) {
  if (detector.needs_calibration)
    return fmt::format("a .expt, .poni or .geom file ({}), because {}", option("geometry"),
                       detector.geometry_fault);
  const Geometry& geometry = detector.geometry;
  std::vector<std::string> missing;
  const auto check = [&](const auto& part, std::string_view name, std::string_view keyword) {
    if (!part) missing.push_back(fmt::format("{} ({})", name, option(keyword)));
  };
  check(geometry.wavelength, "the wavelength", "wavelength");
  check(geometry.distance, "the distance", "distance");
  check(geometry.beam, "the beam centre", "beam");
  check(geometry.pixel_size, "the pixel size", "pixel_size");
  const std::string& fault = detector.geometry_fault;
  return fmt::format("what the file does not give: {}{}; or name a calibration with {}",
                     fmt::join(missing, ", "), fault.empty() ? "" : ", because " + fault,
                     option("geometry"));
}

std::string geometry_warning(const Detector& detector) {
  const Geometry& geometry = detector.geometry;
  if (has_geometry(detector)) return doubt_about(geometry);
  const bool was_stated =
      geometry.wavelength || geometry.distance || !detector.geometry_fault.empty();
  if (!was_stated) return {};
  return "the spots have no resolution, which needs " + missing_geometry(detector);
}

}  // namespace braggart
