#include "frame/frame_mask.hpp"

#include <cstring>

namespace braggart {

FrameMask packed_mask(std::span<const std::uint8_t> flags, Shape shape) {
  // The product gathers the lowest bits of eight bytes in its top byte.
  const auto gathered = [](const std::uint8_t* first, std::size_t count) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, first, count);
    return static_cast<std::uint8_t>(eight * 0x0102040810204080 >> 56);
  };
  FrameMask mask(FrameBits::bytes_of(shape).pixels());
  std::uint8_t* next = mask.data();
  for (std::size_t start = 0; start < flags.size(); start += shape.width) {
    int x = 0;
    for (; x + 8 <= shape.width; x += 8) *next++ = gathered(&flags[start + x], 8);
    if (x < shape.width) *next++ = gathered(&flags[start + x], shape.width - x);
  }
  return mask;
}

void add_mask(const FrameMask& mask, Shape shape, std::span<std::uint8_t> flags) {
  for (int y = 0; y < shape.height; ++y, flags = flags.subspan(shape.width))
    for_each_masked(mask, shape, y, [flags](int x) { flags[x] = 1; });
}

}  // namespace braggart
