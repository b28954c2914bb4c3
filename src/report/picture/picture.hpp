/// Pictures in 16 colours, which PNG stores in half a byte a pixel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "braggart/image.hpp"

namespace braggart {

/// Where pixels are binned, the last of their inks shows, so that no spot is lost.
enum Ink : std::uint8_t {
  masked_ink = 0,
  white_ink = 1,
  black_ink = 13,
  saturated_ink = 14,
  marker_ink = 15,
  // Only the marks of `show` use these, and its picture then takes a byte a pixel.
  ring_ink = 16,
  rejected_ink = 17
};

/// From white at 0 to black at 1 and above.
inline std::uint8_t grey_ink(float darkness) {
  constexpr float steps = black_ink - white_ink;
  return white_ink + static_cast<int>(std::min(std::max(darkness, 0.0F) * steps + 0.5F, steps));
}

struct Picture {
  Shape shape;
  int bin = 1;  ///< Pixels of the frame along each side of one of these.
  std::vector<std::uint8_t> inks;

  /// All masked.
  Picture(Shape frame, int binning);

  /// Bins it further.
  [[nodiscard]] Picture binned(int factor) const;

  /// A part of it, with each pixel made `zoom` times as wide and high.
  [[nodiscard]] Picture cropped(const Rect& part, int zoom) const;

  /// Paints as much of an area as lies inside.
  void fill(const Rect& area, Ink ink);

  [[nodiscard]] std::string png() const;
};

}  // namespace braggart
