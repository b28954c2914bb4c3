/// Views of pixels, on the host or the device, and an owner for the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/portable.hpp"
#include "braggart/frame.hpp"
#include "braggart/image.hpp"

namespace braggart {

template <class Pixel>
struct ImageView {
  Pixel* data = nullptr;
  Shape shape;
  std::ptrdiff_t pitch = 0;  ///< Pixels from one row to the next.

  [[nodiscard]] BRAGGART_HOST_DEVICE Pixel* row(int y) const { return data + y * pitch; }

  [[nodiscard]] BRAGGART_HOST_DEVICE ImageView crop(const Rect& area) const {
    return {.data = row(area.y0) + area.x0, .shape = area.shape(), .pitch = pitch};
  }
};

/// An image whose pixel type is known only at run time.
template <class Void>
struct UntypedImageView {
  Void* data = nullptr;
  PixelType type = PixelType::int32;
  Shape shape;
  std::ptrdiff_t pitch = 0;

  template <class Pixel>
  [[nodiscard]] auto as() const {
    using Element = std::conditional_t<std::is_const_v<Void>, const Pixel, Pixel>;
    return ImageView<Element>{.data = static_cast<Element*>(data), .shape = shape, .pitch = pitch};
  }
};

using AnyImageView = UntypedImageView<const void>;
using AnyImageTarget = UntypedImageView<void>;

/// Calls `function` with a zero of the C++ type that `type` names. Floats go as int32, which has
/// their size, and is what they become in fixed point.
template <class Function>
decltype(auto) with_pixel_type(PixelType type, const Function& function) {
  switch (type) {
    case PixelType::uint8: return function(std::uint8_t{});
    case PixelType::int8: return function(std::int8_t{});
    case PixelType::uint16: return function(std::uint16_t{});
    case PixelType::int16: return function(std::int16_t{});
    case PixelType::uint32: return function(std::uint32_t{});
    case PixelType::int32:
    case PixelType::float32: break;
  }
  return function(std::int32_t{});
}

/// Likewise for pixels as they are stored, where floats go as floats.
template <class Function>
decltype(auto) with_stored_type(PixelType type, const Function& function) {
  return type == PixelType::float32 ? function(float{}) : with_pixel_type(type, function);
}

/// Likewise with the unsigned type of that size, for code that only moves bits.
template <class Function>
decltype(auto) with_pixel_size(PixelType type, const Function& function) {
  return with_pixel_type(type, [&]<class Pixel>(Pixel) -> decltype(auto) {
    return function(std::make_unsigned_t<Pixel>{});
  });
}

/// The least and the greatest value that the type holds.
TrustedRange limits_of(PixelType type);

/// Throws unless the frame is within the stated limits.
Shape checked_shape(std::int64_t width, std::int64_t height);

/// The pitch at which a codec is decoded. Bitshuffle's blocks know nothing of rows; any other rows
/// start on a cache line.
constexpr std::ptrdiff_t decoded_pitch(Codec codec, int width) {
  return codec == Codec::bitshuffle_lz4 ? width : round_up(width, 64);
}

inline constexpr std::size_t huge_page = 2 << 20;

/// Asks for those in the part of `room` that they fit.
void prefer_huge_pages(std::span<std::byte> room);

/// Pixels in host memory.
class Image {
 public:
  /// Makes room for another frame, whose pixels are undefined until they are written.
  AnyImageTarget reset(Shape shape, PixelType type, std::ptrdiff_t pitch);

  [[nodiscard]] const AnyImageView& view() const { return view_; }

 private:
  FrameBuffer memory_;
  AnyImageView view_;
};

}  // namespace braggart
