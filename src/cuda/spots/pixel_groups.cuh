/// Reading a panel with eight pixels a lane.
#pragma once

#include <array>
#include <limits>

#include "cuda/device/stride.cuh"
#include "frame/bitmap.hpp"
#include "frame/image.hpp"
#include "frame/pixel_range.hpp"

namespace braggart::gpu {

inline constexpr int lane_pixels = 8;  // a byte of a bitmap

/// Whether 0 <= index < count.
__device__ inline bool is_below(int index, int count) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(count);
}

/// A lane's column of a bitmap.
template <class Element>
__device__ auto bytes_of(BasicBitmapView<Element> bitmap, int x) {
  using Byte = std::conditional_t<std::is_const_v<Element>, const std::uint8_t, std::uint8_t>;
  return Stride(reinterpret_cast<Byte*>(bitmap.data) + x / lane_pixels,
                bitmap.pitch * sizeof(Word));
}

/// A lane's pixels of one row as they lie in memory, and their bits of the static mask.
template <class Pixel>
struct Group {
  static constexpr int per_word = 4 / sizeof(Pixel);
  static constexpr int pixel_bits = 8 * sizeof(Pixel);

  std::array<std::uint32_t, lane_pixels / per_word> words;
  std::uint32_t usable;

  __device__ Widened<Pixel> operator[](int i) const {
    return static_cast<Pixel>(words[i / per_word] >> (i % per_word * pixel_bits));
  }

  [[nodiscard]] __device__ std::uint32_t those_in(Interval<Widened<Pixel>> values) const {
    std::uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < lane_pixels; ++i) bits |= values.holds((*this)[i]) ? 1U << i : 0;
    return bits & usable;
  }

  /// Whether all are 0 or 1, masked or not.
  [[nodiscard]] __device__ bool is_binary() const {
    constexpr std::uint32_t ones = ~0U / std::numeric_limits<std::make_unsigned_t<Pixel>>::max();
    std::uint32_t any = 0;
#pragma unroll
    for (const std::uint32_t word : words) any |= word;
    return (any & ~ones) == 0;
  }

  [[nodiscard]] __device__ Widened<Pixel> largest() const {
    Widened<Pixel> result = (*this)[0];
#pragma unroll
    for (int i = 1; i < lane_pixels; ++i) result = max(result, (*this)[i]);
    return result;
  }
};

/// Reads a lane's groups in pieces of type `Piece`. Those outside the panel are all masked.
template <class Pixel, class Piece>
class GroupReader {
 public:
  __device__ GroupReader(ImageView<const Pixel> image, BitmapView usable, int x)
      : pixels_(image.data + x, image.pitch),
        usable_(bytes_of(usable, x)),
        height_(x >= 0 && x < image.shape.width ? image.shape.height : 0) {}

  /// Registers hold too few rows to cover the latency of memory, so a later one is prefetched.
  __device__ void read(int y, Group<Pixel>& group, int rows_prefetched = 3) const {
    group.usable = 0;
    if (!is_below(y, height_)) return;
    group.usable = __ldg(usable_[y]);
    load(pixels_[y], group.words);
    if (rows_prefetched > 0 && is_below(y + rows_prefetched, height_))
      asm("prefetch.global.L2 [%0];" ::"l"(pixels_[y + rows_prefetched]));
  }

 private:
  template <std::size_t count>
  __device__ void load(const Pixel* pixels, std::array<std::uint32_t, count>& words) const {
    std::array<Piece, sizeof(words) / sizeof(Piece)> pieces;
#pragma unroll
    for (std::size_t i = 0; i < pieces.size(); ++i)
      pieces[i] = __ldg(reinterpret_cast<const Piece*>(pixels) + i);
    memcpy(&words, &pieces, sizeof(words));
  }

  Stride<const Pixel> pixels_;
  Stride<const std::uint8_t> usable_;
  int height_;
};

/// Whether a pixel that is not summed may still be valid or saturated.
template <class Pixel>
__device__ bool may_have_more(const Group<Pixel>& group, const PixelClasses<Pixel>& classes) {
  return classes.any_above_summed && group.largest() >= classes.summed.high;
}

/// The valid pixels of a group in the low byte, and the saturated ones in the next.
template <class Pixel>
__device__ __noinline__ std::uint32_t classify(Group<Pixel> group, PixelClasses<Pixel> classes) {
  return group.those_in(classes.valid) | group.those_in(classes.saturated) << lane_pixels;
}

}  // namespace braggart::gpu
