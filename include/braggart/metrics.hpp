/// \file
/// The metrics and the azimuthal profile of a frame.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "braggart/detector.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// The value of a metric that could not be estimated.
inline constexpr double no_estimate = -1;

/// DIALS's per-image analysis, under DIALS's names. Resolutions are in Angstrom.
struct SpotMetrics {
  std::int64_t n_spots_total = 0;   ///< The number of spots.
  std::int64_t n_spots_no_ice = 0;  ///< The number of spots outside the ice rings.
  std::int64_t n_spots_4a = 0;  ///< The number of spots at a resolution coarser than 4 Angstrom.
  double total_intensity = 0;   ///< The summed intensity of the spots outside the ice rings.
  /// The resolution limit, from the fall of the spots' signal to noise.
  double estimated_d_min = no_estimate;
  double d_min_distl_method_1 = no_estimate;  ///< The resolution limit by DISTL's first method.
  double d_min_distl_method_2 = no_estimate;  ///< The resolution limit by DISTL's second method.
  /// How irregular the spots are by the first method, from 0 to 1.
  double noisiness_method_1 = no_estimate;
  /// How irregular the spots are by the second method, from 0 to 1.
  double noisiness_method_2 = no_estimate;
  bool operator==(const SpotMetrics&) const = default;
};

/// Sums over the valid pixels of one ring, whose values are v and whose corrections for solid angle
/// and polarisation are w.
struct ProfileRing {
  std::int64_t pixels = 0;       ///< The number of valid pixels.
  std::int64_t sum = 0;          ///< The sum of v, in units of `step`.
  double weight = 0;             ///< The sum of w.
  double corrected = 0;          ///< The sum of v / w.
  double corrected_squares = 0;  ///< The sum of the squares of v / w.
  double step = 1;               ///< The counts in one unit of `sum`, which is not 1 for floats.

  /// Gives the sum of v in counts.
  [[nodiscard]] double signal() const { return static_cast<double>(sum) * step; }

  /// Gives the mean as pyFAI takes it, or 0 for an empty ring.
  [[nodiscard]] double mean() const { return weight > 0 ? signal() / weight : 0; }

  /// Gives the standard deviation of v / w, or 0 for an empty ring.
  [[nodiscard]] double spread() const {
    const double count = std::max(1.0, static_cast<double>(pixels));
    return std::sqrt(
        std::max(0.0, corrected_squares / count - corrected / count * (corrected / count)));
  }
  bool operator==(const ProfileRing&) const = default;
};

/// A frame's azimuthal profile.
struct Profile {
  /// The width of a ring in q, in 1/Angstrom. Ring i starts at i times this. It is 0 for a caller's
  /// own map of rings.
  double ring_width = 0;
  std::vector<ProfileRing> rings;  ///< The rings, from the beam outwards.
  bool operator==(const Profile&) const = default;
};

}  // namespace braggart
#pragma GCC visibility pop
