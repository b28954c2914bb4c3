#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "formats/edf/header.hpp"
#include "geometry/detector.hpp"

namespace braggart::edf {
namespace {

using Warnings = std::vector<std::string>;

/// Lengths are stored in metres, and as 0 where they are unknown.
std::optional<double> length_in(double units_per_metre, const Header& header, std::string_view key,
                                Warnings& warnings) {
  const double metres = header.number(key, "m", warnings).value_or(0);
  return metres > 0 ? std::optional(metres * units_per_metre) : std::nullopt;
}

/// The centre counts from the corner of the whole detector, of which the frame may be a part.
std::optional<double> centre_on(const std::string& axis, const Header& header, Warnings& warnings) {
  const std::optional<double> centre = header.number("Center_" + axis, "pixel", warnings);
  if (!centre) return std::nullopt;
  return *centre - header.number("Offset_" + axis, "pixel", warnings).value_or(0);
}

std::optional<Vec2> pair_of(std::optional<double> x, std::optional<double> y) {
  return x && y ? std::optional(Vec2{.x = *x, .y = *y}) : std::nullopt;
}

/// The angle may have any unit. The third rotation is about the beam, and changes no resolution.
bool is_tilted(const Header& header) {
  return std::ranges::any_of(
      std::array{"DetectorRotation_1", "DetectorRotation_2"}, [&](std::string_view key) {
        const std::string_view angle = header.text(key);
        return !angle.empty() && to_number<double>(angle.substr(0, angle.find_first_of(" _"))) != 0;
      });
}

}  // namespace

void read_geometry(const Header& header, Detector& detector, std::vector<std::string>& warnings) {
  const std::optional<double> centre_x = centre_on("1", header, warnings);
  const std::optional<double> pixel_x = length_in(1e3, header, "PSize_1", warnings);
  amend_geometry(detector,
                 {.wavelength = length_in(1e10, header, "WaveLength", warnings),
                  .distance = length_in(1e3, header, "SampleDistance", warnings),
                  .beam = pair_of(centre_x, centre_on("2", header, warnings)),
                  .pixel_size = pair_of(pixel_x, length_in(1e3, header, "PSize_2", warnings))});
  if (is_tilted(header)) withhold_geometry(detector, "the detector is tilted");
  if (lower_case(header.text("ProjectionType")) == "waxs")
    withhold_geometry(detector, "the frame is a projection of the Ewald sphere");
}

}  // namespace braggart::edf
