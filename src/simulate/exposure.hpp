/// From reflections to the pixels of a frame.
#pragma once

#include <cstdint>
#include <vector>

#include "simulate/lattice.hpp"

namespace braggart {

/// The share of a normal distribution about 0 that lies between two bounds.
double normal_share(double from, double to, double sigma);

/// The mean counts of each pixel of a frame.
class Exposure {
 public:
  /// Air scatter that falls away from the beam, and a solvent ring.
  Exposure(const Detector& detector, double background);

  /// Returns the counts that land outside the gaps.
  double add_spot(Vec2 position, double counts);

  /// Poisson counts, and -1 in the gaps.
  [[nodiscard]] std::vector<std::int32_t> record(Random& random) const;

 private:
  float& at(int x, int y) { return means_[static_cast<std::size_t>(y) * shape_.width + x]; }

  Shape shape_;
  std::vector<float> means_;  ///< Negative in the gaps.
};

}  // namespace braggart
