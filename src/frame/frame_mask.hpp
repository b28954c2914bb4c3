/// Between a FrameMask, which has a bit a pixel, and flags of a byte a pixel.
#pragma once

#include <bit>
#include <span>

#include "frame/frame_bits.hpp"

namespace braggart {

/// Each flag is 0 or 1.
FrameMask packed_mask(std::span<const std::uint8_t> flags, Shape shape);

/// Sets the flags of the masked pixels, and leaves the others.
void add_mask(const FrameMask& mask, Shape shape, std::span<std::uint8_t> flags);

/// Calls `function(x)` for each masked pixel of row y.
template <class Function>
void for_each_masked(const FrameMask& mask, Shape shape, int y, const Function& function) {
  const int bytes = FrameBits::bytes_of(shape).width;
  const std::uint8_t* bits = mask.data() + static_cast<std::ptrdiff_t>(y) * bytes;
  for (int i = 0; i < bytes; ++i) {
    for (unsigned rest = bits[i]; rest != 0; rest &= rest - 1) {
      if (const int x = 8 * i + std::countr_zero(rest); x < shape.width) function(x);
    }
  }
}

}  // namespace braggart
