/// The figures of a spot that need its detector.
#pragma once

#include <optional>
#include <vector>

#include "braggart/spot.hpp"
#include "geometry/ice.hpp"
#include "geometry/scattering.hpp"

namespace braggart {

class SpotFigures {
 public:
  explicit SpotFigures(const Detector& detector);

  /// From the units of a spot's sums to the frame's own.
  [[nodiscard]] double in_counts(const Spot& spot, double value) const {
    return value * steps_[spot.panel];
  }

  /// Likewise, and over the file's gain.
  [[nodiscard]] double in_photons(const Spot& spot, double value) const {
    return in_counts(spot, value) / gain_;
  }

  /// In photons, and less any background.
  [[nodiscard]] double intensity(const Spot& spot) const {
    if (spot.stored) return spot.stored->intensity;
    return in_photons(spot, static_cast<double>(spot.sum) - spot.background);
  }

  /// Angstrom. There is none without geometry, or in the beam.
  [[nodiscard]] std::optional<double> resolution(const Spot& spot, Vec3 centre) const;

  /// From the panel's pixels to those of the whole frame.
  [[nodiscard]] Vec3 in_frame(const Spot& spot, Vec3 centre) const;

 private:
  double gain_;
  std::vector<Rect> areas_;
  std::vector<double> steps_;
  std::vector<Scattering> panels_;
};

inline bool is_ice(std::optional<double> resolution) {
  return resolution && is_on_ice_ring(*resolution);
}

/// A sum of bits: 1 if the spot has a saturated pixel, and 2 if it is on a ring of ice.
inline int flags_of(const Spot& spot, std::optional<double> resolution) {
  return (spot.saturated ? 1 : 0) + (is_ice(resolution) ? 2 : 0);
}

}  // namespace braggart
