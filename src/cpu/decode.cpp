#include "cpu/decode.hpp"

#include <cstring>

#include "core/engine.hpp"
#include "cpu/byte_offset.hpp"

namespace braggart::cpu {
namespace {

bool copy_pixels(const EncodedFrame& frame, const AnyImageTarget& image) {
  if (!holds_plain_pixels(frame)) return false;
  const std::size_t size = size_of(frame.type);
  const std::size_t row_bytes = frame.shape.width * size;
  for (int y = 0; y < frame.shape.height; ++y) {
    std::memcpy(static_cast<std::byte*>(image.data) + y * image.pitch * size,
                &frame.bytes[y * row_bytes], row_bytes);
  }
  return true;
}

}  // namespace

bool decode(const EncodedFrame& frame, Image& image, Simd simd) {
  const AnyImageTarget target = image.reset(frame.shape, frame.type);
  if (frame.codec == Codec::none) return copy_pixels(frame, target);
  return decode_byte_offset(frame.bytes, byte_offset::Dialect::standard, target, simd) ||
         decode_byte_offset(frame.bytes, byte_offset::Dialect::without_64_bits, target, simd);
}

}  // namespace braggart::cpu
