/// From pixels to strong pixels on the CPU.
#pragma once

#include <functional>

#include "braggart/record.hpp"
#include "cpu/simd/band.hpp"
#include "cpu/simd/simd.hpp"
#include "cpu/spots/sieve.hpp"
#include "frame/image.hpp"
#include "spots/plan.hpp"

namespace braggart::cpu {

/// Takes each band of rows through every step, decoding included, while it is in the cache.
class Thresholder {
 public:
  /// Called with a count of the frame's rows before any of them is read.
  using Supply = std::function<void(int)>;

  explicit Thresholder(Simd simd) : simd_(simd) {}

  /// Returns the counts of valid and saturated pixels.
  PixelCounts mark(const AnyImageView& frame, const Plan& plan, const Supply& supply);

  [[nodiscard]] const Bitmap& strong() const { return strong_; }

 private:
  PixelCounts mark_panel(const AnyImageView& frame, const PanelSlot& panel, const Plan& plan,
                         const Supply& supply);

  Simd simd_;
  Layout layout_;
  Bitmap valid_;
  Bitmap rough_;
  Bitmap tested_;  ///< A row holds its doubtful pixels, and later its core pixels.
  Bitmap strong_;
  Band band_;
  Sieve sieve_;
};

}  // namespace braggart::cpu
