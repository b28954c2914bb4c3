/// \file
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

/// The type of a frame's pixels.
enum class PixelType : std::uint8_t {
  uint8,    ///< Unsigned integers of 8 bits.
  int8,     ///< Signed integers of 8 bits.
  uint16,   ///< Unsigned integers of 16 bits.
  int16,    ///< Signed integers of 16 bits.
  uint32,   ///< Unsigned integers of 32 bits.
  int32,    ///< Signed integers of 32 bits.
  float32,  ///< Floats of 32 bits.
};

/// Gives the type's name, such as "uint16".
std::string_view name_of(PixelType type);
/// Gives the bytes of one pixel.
std::size_t size_of(PixelType type);

/// Gives the PixelType of a C++ type.
template <class Pixel>
  requires std::is_arithmetic_v<Pixel> && (sizeof(Pixel) <= 4)
constexpr PixelType pixel_type_of() {
  if (std::is_floating_point_v<Pixel>) return PixelType::float32;
  return static_cast<PixelType>(sizeof(Pixel) / 2 * 2 + (std::is_signed_v<Pixel> ? 1 : 0));
}

/// The size of a frame or of a part of it.
struct Shape {
  int width = 0;   ///< The number of columns.
  int height = 0;  ///< The number of rows.

  /// Gives the number of pixels.
  [[nodiscard]] constexpr std::size_t pixels() const {
    return static_cast<std::size_t>(width) * static_cast<std::size_t>(height);
  }
  bool operator==(const Shape&) const = default;
};

/// Frames with a longer side than this are refused.
inline constexpr int max_frame_side = 32768;
/// Frames with more pixels than this are refused.
inline constexpr std::size_t max_frame_pixels = std::size_t{1} << 28;

/// A rectangle of pixels, without its upper ends.
struct Rect {
  int x0 = 0;  ///< The first column.
  int y0 = 0;  ///< The first row.
  int x1 = 0;  ///< One past the last column.
  int y1 = 0;  ///< One past the last row.

  /// Gives the rectangle's size.
  [[nodiscard]] constexpr Shape shape() const { return {.width = x1 - x0, .height = y1 - y0}; }
  bool operator==(const Rect&) const = default;
};

/// The pixels to leave out. Non-zero means masked, as in NXmx and pyFAI.
struct Mask {
  Shape shape;                       ///< The size of the mask.
  std::vector<std::uint8_t> masked;  ///< One byte for each pixel, row by row.
  std::string file;                  ///< The file that the mask was read from, if any.
  /// Set for a mask that is given panel by panel, as DIALS gives it. These are the panels' shapes,
  /// and the panels lie one below the other at the mask's left edge.
  std::vector<Shape> panels;
  bool operator==(const Mask&) const = default;
};

}  // namespace braggart
#pragma GCC visibility pop
