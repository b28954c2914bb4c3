/// \file
/// Spots, as exact integers. x and y are relative to the spot's panel; z is the image number less
/// one. Pixel (0, 0) covers [0, 1) on both axes. Values are in units of the panel's `step`.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "braggart/lattice.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// A pixel of one frame.
struct Voxel {
  int x = 0;           ///< The column.
  int y = 0;           ///< The row.
  std::int64_t z = 0;  ///< The image number less one.
  bool operator==(const Voxel&) const = default;
};

/// One pixel of a spot.
struct StrongPixel {
  Voxel place;             ///< Where the pixel is.
  std::int64_t value = 0;  ///< The pixel's value.
  bool operator==(const StrongPixel&) const = default;
};

/// What a table gives of a spot in place of its sums.
struct StoredSpot {
  Vec3 centroid;                  ///< The centroid.
  Vec3 variance;                  ///< The variance of the centroid along each axis.
  double intensity = 0;           ///< The summed intensity.
  double intensity_variance = 0;  ///< The variance of that intensity.
  std::string shoebox;  ///< The bytes that follow the box in a `.refl` file; empty for none.
};

/// A group of strong pixels that touch. Its four sums wrap modulo 2^64.
struct Spot {
  std::int64_t pixels = 0;      ///< The number of its pixels.
  std::int64_t sum = 0;         ///< The sum of their values.
  std::int64_t sum_x = 0;       ///< The sum of each value times its x.
  std::int64_t sum_y = 0;       ///< The sum of each value times its y.
  std::int64_t sum_z = 0;       ///< The sum of each value times its z.
  std::int64_t peak_value = 0;  ///< The largest value.
  Voxel peak;                   ///< Where the largest value first occurs, in (z, y, x) order.
  Voxel begin;                  ///< The first corner of the bounding box.
  Voxel end;                    ///< One past the last corner of the bounding box.
  int panel = 0;                ///< The number of its panel.
  bool saturated = false;       ///< Whether any of its pixels is saturated.
  double background = 0;        ///< The part of the sum that peakfinder8 takes as background.
  /// Its pixels in (z, y, x) order, if a sink needs them.
  std::vector<StrongPixel> strong_pixels;
  SpotIndex index;  ///< Its lattice and Miller indices, if the run indexes.
  /// What a table gave, for a spot that was read from one.
  std::shared_ptr<const StoredSpot> stored;
  bool operator==(const Spot&) const = default;
};

/// Gives the mean position weighted by value, or the middle of the box if the sum is not positive.
Vec3 centroid(const Spot& spot);

/// Why a group of strong pixels is no spot.
enum class Rejection : std::uint8_t {
  too_small,   ///< It has too few pixels.
  too_large,   ///< It has too many pixels.
  off_centre,  ///< Its brightest pixel is too far from its centroid.
  too_weak,    ///< It fails the test of signal to noise of peakfinder8.
  on_ice       ///< It lies on an ice ring, and those are excluded.
};

/// A group of strong pixels that a filter has rejected.
struct RejectedSpot {
  Rect box;                                 ///< Its bounding box on its panel.
  int panel = 0;                            ///< The number of that panel.
  Rejection reason = Rejection::too_small;  ///< The first filter that it failed.
};

/// What became of the groups of strong pixels.
struct SpotCounts {
  std::int64_t kept = 0;       ///< The groups that passed all filters, and so are spots.
  std::int64_t too_small = 0;  ///< The groups with too few pixels.
  std::int64_t too_large = 0;  ///< The groups with too many pixels.
  /// The groups whose brightest pixel is too far from their centroid.
  std::int64_t off_centre = 0;
  std::int64_t too_weak = 0;  ///< The groups that fail the test of signal to noise of peakfinder8.
  std::int64_t on_ice = 0;    ///< The groups that were excluded because they lie on ice rings.

  /// Gives the number of all groups, before any filter.
  [[nodiscard]] std::int64_t extracted() const {
    return kept + too_small + too_large + off_centre + too_weak + on_ice;
  }
  SpotCounts& operator+=(const SpotCounts& other);  ///< Adds another frame's counts.
  bool operator==(const SpotCounts&) const = default;
};

}  // namespace braggart
#pragma GCC visibility pop
