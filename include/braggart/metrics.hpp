/// What is said about a frame as a whole.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "braggart/detector.hpp"

#pragma GCC visibility push(default)
namespace braggart {

inline constexpr double no_estimate = -1;

/// DIALS's per-image analysis, by its names. Resolutions are in Angstrom.
struct SpotMetrics {
  std::int64_t n_spots_total = 0;
  std::int64_t n_spots_no_ice = 0;
  std::int64_t n_spots_4a = 0;  ///< Coarser than 4 Angstrom.
  double total_intensity = 0;   ///< Of those off the ice rings.
  double estimated_d_min = no_estimate;
  double d_min_distl_method_1 = no_estimate;
  double d_min_distl_method_2 = no_estimate;
  double noisiness_method_1 = no_estimate;
  double noisiness_method_2 = no_estimate;
  bool operator==(const SpotMetrics&) const = default;
};

/// Sums over a ring's valid pixels, of their values v and their corrections w.
struct ProfileRing {
  std::int64_t pixels = 0;
  std::int64_t sum = 0;
  double weight = 0;             ///< Of w.
  double corrected = 0;          ///< Of v / w.
  double corrected_squares = 0;  ///< Of its square.
  double step = 1;               ///< The counts in one unit of `sum`, which is not 1 for floats.

  [[nodiscard]] double signal() const { return static_cast<double>(sum) * step; }

  /// As pyFAI takes it. This and the next are 0 for an empty ring.
  [[nodiscard]] double mean() const { return weight > 0 ? signal() / weight : 0; }

  /// The standard deviation of v / w.
  [[nodiscard]] double spread() const {
    const double count = std::max(1.0, static_cast<double>(pixels));
    return std::sqrt(
        std::max(0.0, corrected_squares / count - corrected / count * (corrected / count)));
  }
  bool operator==(const ProfileRing&) const = default;
};

struct Profile {
  double ring_width = 0;  ///< Ring i starts at i times this q, in 1/Angstrom; 0 for a caller's map.
  std::vector<ProfileRing> rings;
  bool operator==(const Profile&) const = default;
};

}  // namespace braggart
#pragma GCC visibility pop
