/// Where and when the points of a crystal's reciprocal lattice diffract.
#pragma once

#include <array>
#include <random>
#include <vector>

#include "braggart/simulate.hpp"

namespace braggart {

using Random = std::mt19937_64;

/// The standard deviation of a reflection's rocking curve, in degrees.
inline constexpr double rocking_width = 0.06;

struct Reflection {
  std::array<int, 3> hkl{};
  double d = 0;
  Vec2 position;         ///< In pixels.
  double angle = 0;      ///< Degrees of rotation about x.
  double intensity = 0;  ///< Counts over the whole rocking curve.
};

/// The reflections that reach the detector between two angles, for a crystal in a random
/// orientation, with intensities from Wilson's distribution.
std::vector<Reflection> predict(const Simulation& simulation, const Detector& detector,
                                double first_angle, double last_angle, Random& random);

}  // namespace braggart
