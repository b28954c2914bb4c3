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

struct Voxel {
  int x = 0;
  int y = 0;
  std::int64_t z = 0;
  bool operator==(const Voxel&) const = default;
};

struct StrongPixel {
  Voxel place;
  std::int64_t value = 0;
  bool operator==(const StrongPixel&) const = default;
};

/// What a table gives of a spot in place of its sums.
struct StoredSpot {
  Vec3 centroid;
  Vec3 variance;
  double intensity = 0;
  double intensity_variance = 0;
  std::string shoebox;  ///< The bytes that follow the box in a `.refl` file; empty for none.
};

struct Spot {
  std::int64_t pixels = 0;
  std::int64_t sum = 0;    ///< Of the pixel values v. The four sums wrap modulo 2^64.
  std::int64_t sum_x = 0;  ///< Of v x.
  std::int64_t sum_y = 0;
  std::int64_t sum_z = 0;
  std::int64_t peak_value = 0;
  Voxel peak;   ///< Where the largest value first occurs, in (z, y, x) order.
  Voxel begin;  ///< The bounding box, whose end is excluded.
  Voxel end;
  int panel = 0;
  bool saturated = false;
  double background = 0;                   ///< The part of the sum that peakfinder8 takes as such.
  std::vector<StrongPixel> strong_pixels;  ///< In (z, y, x) order, if a sink needs them.
  SpotIndex index;
  std::shared_ptr<const StoredSpot> stored;  ///< Only a spot that was read from a table has this.
  bool operator==(const Spot&) const = default;
};

/// The mean position weighted by value, or the middle of the box where the sum is not positive.
Vec3 centroid(const Spot& spot);

/// What became of the connected components.
struct SpotCounts {
  std::int64_t kept = 0;
  std::int64_t too_small = 0;
  std::int64_t too_large = 0;
  std::int64_t off_centre = 0;  ///< The brightest pixel is too far from the centroid.
  std::int64_t too_weak = 0;    ///< For peakfinder8.
  std::int64_t on_ice = 0;

  [[nodiscard]] std::int64_t extracted() const {
    return kept + too_small + too_large + off_centre + too_weak + on_ice;
  }
  SpotCounts& operator+=(const SpotCounts& other);
  bool operator==(const SpotCounts&) const = default;
};

}  // namespace braggart
#pragma GCC visibility pop
