/// Images that have a value for each pixel of a Timepix: of one chip, of several one below the
/// other, or of a whole quad.
#pragma once

#include <string_view>
#include <vector>

#include "braggart/image.hpp"
#include "hits/timepix.hpp"

namespace braggart::timepix {

/// For messages.
inline constexpr std::string_view shapes_of_chips =
    "256 x 256, 512 x 512, or 256 wide and 256 high for each chip";

inline constexpr Shape quad_shape{2 * chip_side, 2 * chip_side};

inline bool has_shape_of_chips(Shape shape) {
  return shape == quad_shape ||
         (shape.width == chip_side && shape.height > 0 && shape.height % chip_side == 0);
}

/// The values by chip, y and x.
template <class Value>
std::vector<Value> by_chip(std::vector<Value> image, Shape shape) {
  if (shape != quad_shape) return image;
  std::vector<Value> chips(image.size());
  for (int i = 0; i < quad_chips * chip_pixels; ++i) {
    Hit hit{.module = static_cast<std::uint64_t>(i / chip_pixels),
            .x = i % chip_side,
            .y = i % chip_pixels / chip_side};
    place_in_quad(hit);
    chips[i] = image[hit.y * shape.width + hit.x];
  }
  return chips;
}

}  // namespace braggart::timepix
