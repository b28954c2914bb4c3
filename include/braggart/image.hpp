/// Shapes and pixel types. x is the fast axis and y the slow one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)
namespace braggart {

enum class PixelType : std::uint8_t { uint8, int8, uint16, int16, uint32, int32, float32 };

std::string_view name_of(PixelType type);
std::size_t size_of(PixelType type);

template <class Pixel>
  requires std::is_arithmetic_v<Pixel> && (sizeof(Pixel) <= 4)
constexpr PixelType pixel_type_of() {
  if (std::is_floating_point_v<Pixel>) return PixelType::float32;
  return static_cast<PixelType>(sizeof(Pixel) / 2 * 2 + (std::is_signed_v<Pixel> ? 1 : 0));
}

struct Shape {
  int width = 0;
  int height = 0;

  [[nodiscard]] constexpr std::size_t pixels() const {
    return static_cast<std::size_t>(width) * static_cast<std::size_t>(height);
  }
  bool operator==(const Shape&) const = default;
};

/// Larger frames are refused.
inline constexpr int max_frame_side = 32768;
inline constexpr std::size_t max_frame_pixels = std::size_t{1} << 28;

/// The pixels x0 <= x < x1, y0 <= y < y1.
struct Rect {
  int x0 = 0;
  int y0 = 0;
  int x1 = 0;
  int y1 = 0;

  [[nodiscard]] constexpr Shape shape() const { return {.width = x1 - x0, .height = y1 - y0}; }
  bool operator==(const Rect&) const = default;
};

/// One byte a pixel, row by row. Non-zero means masked, as in NXmx and pyFAI.
struct Mask {
  Shape shape;
  std::vector<std::uint8_t> masked;
  std::string file;  ///< Where it was read from, if anywhere.
  /// Set for a mask that is given panel by panel, as DIALS gives it. These are the panels' shapes,
  /// and the panels lie one below the other at the mask's left edge.
  std::vector<Shape> panels;
  bool operator==(const Mask&) const = default;
};

}  // namespace braggart
#pragma GCC visibility pop
