/// From pixels to strong pixels on the CPU.
#pragma once

#include <vector>

#include "braggart/sink.hpp"
#include "core/image.hpp"
#include "core/plan.hpp"
#include "cpu/simd.hpp"

namespace braggart::cpu {

class Thresholder {
 public:
  explicit Thresholder(Simd simd) : simd_(simd) {}

  /// Returns the counts of valid and saturated pixels.
  PixelCounts mark(const AnyImageView& frame, const Plan& plan);

  [[nodiscard]] const Bitmap& strong() const { return marked_; }

 private:
  PixelCounts mark_panel(const AnyImageView& frame, const PanelSlot& panel, const Plan& plan);

  Simd simd_;
  Bitmap valid_;
  Bitmap saturated_;
  Bitmap marked_;
  Bitmap tested_;
  std::vector<float> work_space_;
};

}  // namespace braggart::cpu
