/// From a place on a panel to its resolution, with the parallax correction of DIALS.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "braggart/detector.hpp"

namespace braggart {

class Scattering {
 public:
  /// The detector must have its geometry.
  Scattering(const Detector& detector, std::size_t panel);

  /// d in Angstrom at a position in pixels; infinite in the beam.
  [[nodiscard]] double resolution(Vec2 position) const;

  /// A lower and an upper bound on d within `reach` pixels of `centre`. For no reach, both are d.
  [[nodiscard]] std::pair<double, double> resolution_bounds(Vec2 centre, Vec2 reach) const;

  /// The position in pixels at which a ray from the sample is recorded, if it meets the plane.
  [[nodiscard]] std::optional<Vec2> position_of(Vec3 ray) const;

  /// Where the ray entered the sensor that was absorbed, on average, under this position.
  [[nodiscard]] Vec3 entry_point(Vec2 position) const;

  /// The mm along the panel's axes at which a ray meets its plane.
  [[nodiscard]] Vec2 entry_on_panel(Vec3 ray) const;

  [[nodiscard]] Vec2 pixel_size() const { return pixel_size_; }

 private:
  /// The mean path in the sensor of a ray with this unit vector.
  [[nodiscard]] double depth(Vec3 ray) const;

  Placement placement_;
  Vec3 normal_;
  Vec2 pixel_size_;
  double wavelength_ = 0;
  double thickness_ = 0;
  double attenuation_ = 0;  ///< 0 for no correction.
};

}  // namespace braggart
