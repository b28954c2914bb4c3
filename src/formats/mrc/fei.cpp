#include "formats/mrc/fei.hpp"

#include <cmath>

#include "base/text.hpp"

namespace braggart::mrc {
namespace {

/// Offsets in a record. Units are SI, but for angles in degrees.
namespace fei {
constexpr std::size_t record_size = 0;
constexpr std::size_t voltage = 84;
constexpr std::size_t alpha_tilt = 100;
constexpr std::size_t pixel_spacing_x = 156;
constexpr std::size_t pixel_spacing_y = 164;
constexpr std::size_t camera_length = 301;
constexpr std::size_t binning = 427;
constexpr std::size_t camera_name = 435;
constexpr std::size_t fourth_bitmask = 748;
constexpr std::size_t end_of_version_1 = 768;
constexpr std::size_t tilt_per_image = 836;
constexpr std::size_t beam_x = 852;
constexpr std::size_t beam_y = 856;
}  // namespace fei

/// A field that the microscope has not filled in is 0.
std::optional<double> positive(const Fields& record, std::size_t offset) {
  const auto value = record.number<double>(offset);
  return std::isnormal(value) && value > 0 ? std::optional(value) : std::nullopt;
}

double degrees(const Fields& record, std::size_t offset) {
  const auto value = record.number<double>(offset);
  return std::abs(value) <= 360 ? value : 0;
}

/// In Angstrom. The constants are rounded as in dxtbx, so that resolutions agree with those of
/// DIALS.
double electron_wavelength(double volts) {
  constexpr double planck = 6.626e-34;
  constexpr double mass = 9.109e-31;
  constexpr double charge = 1.6021766208e-19;
  constexpr double light = 3e8;
  const double energy = charge * volts;
  return 1e10 * planck / std::sqrt(2 * mass * energy + std::pow(energy / light, 2));
}

/// The radians that a pixel subtends. In diffraction its spacing is in 1/m; in an image it is in m.
std::optional<double> angle_of_pixel(const Fields& record, std::optional<double> wavelength) {
  const std::optional<double> spacing = positive(record, fei::pixel_spacing_x);
  if (!wavelength || !spacing || *spacing < 1 || spacing != positive(record, fei::pixel_spacing_y))
    return std::nullopt;
  return *spacing * *wavelength * 1e-10;
}

std::optional<Vec2> stated_beam(const Fields& record, Shape shape) {
  constexpr std::uint32_t has_beam = 3U << 12;
  const auto x = record.number<std::int32_t>(fei::beam_x);
  const auto y = record.number<std::int32_t>(fei::beam_y);
  if ((record.number<std::uint32_t>(fei::fourth_bitmask) & has_beam) != has_beam || x <= 0 ||
      y <= 0 || x >= shape.width || y >= shape.height)
    return std::nullopt;
  return Vec2{.x = static_cast<double>(x), .y = static_cast<double>(y)};
}

/// The calibrated angle of a pixel is more exact than the nominal camera length. So it gives the
/// distance if the pixel's size, in mm, is known, and otherwise that size.
Geometry geometry_of(const Fields& record, Shape shape, std::optional<double> pixel) {
  Geometry geometry{.beam = stated_beam(record, shape)};
  if (const auto volts = positive(record, fei::voltage))
    geometry.wavelength = electron_wavelength(*volts);
  if (const auto metres = positive(record, fei::camera_length)) geometry.distance = 1e3 * *metres;
  if (const auto angle = angle_of_pixel(record, geometry.wavelength); angle && pixel) {
    geometry.distance = *pixel / *angle;
  } else if (angle && geometry.distance) {
    pixel = *geometry.distance * *angle;
  }
  if (pixel) geometry.pixel_size = Vec2{.x = *pixel, .y = *pixel};
  return geometry;
}

/// The mean step of the stage if it turns steadily, and else 0.
double steady_step(std::span<const Oscillation> tilts) {
  if (tilts.size() < 2) return 0;
  const double step = (tilts.back().start - tilts.front().start) / (tilts.size() - 1);
  const auto jumps = [&](Oscillation from, Oscillation to) {
    return std::abs(to.start - from.start - step) > std::abs(step) / 2;
  };
  return std::ranges::adjacent_find(tilts, jumps) == tilts.end() ? step : 0;
}

}  // namespace

std::vector<Fields> fei_records(const Fields& extended_header, std::size_t frames) {
  const std::size_t size = extended_header.number<std::uint32_t>(fei::record_size);
  if (size < fei::end_of_version_1 || size * frames > extended_header.bytes.size()) return {};
  std::vector<Fields> records(frames, extended_header);
  for (std::size_t i = 0; i < frames; ++i)
    records[i].bytes = extended_header.bytes.substr(i * size, size);
  return records;
}

void read_microscope(const Fields& record, Detector& detector) {
  constexpr double unbinned_pixel = 0.014;
  constexpr std::int64_t full_well = 8000;
  const std::string_view camera = record.text(fei::camera_name, 16);
  const bool is_ceta = lower_case(camera).find("ceta") != npos;
  std::optional<double> pixel;
  if (is_ceta || lower_case(camera).find("falcon") != npos) {
    const int binning = std::clamp(record.number<std::int32_t>(fei::binning), 1, 64);
    pixel = unbinned_pixel * binning;
    detector.trusted_range = {
        .low = -1000, .high = std::min(full_well * binning * binning, detector.trusted_range.high)};
    detector.sign_is_unstated = false;
  }
  if (is_ceta) detector.gain = 26;
  detector.name = excerpt(camera);
  detector.polarization = 0;
  amend_geometry(detector, geometry_of(record, detector.shape, pixel));
}

std::vector<Oscillation> read_tilts(std::span<const Fields> records) {
  std::vector<Oscillation> tilts;
  for (const Fields& record : records) tilts.push_back({.start = degrees(record, fei::alpha_tilt)});
  const double stated = degrees(records.front(), fei::tilt_per_image);
  const double width = stated != 0 ? stated : steady_step(tilts);
  for (std::size_t i = 0; width != 0 && i < tilts.size(); ++i)
    tilts[i] = {.start = tilts.front().start + i * width, .width = width};
  return tilts;
}

}  // namespace braggart::mrc
