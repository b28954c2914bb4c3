#include "cpu/decode.hpp"

#include <cstring>

#include "core/engine.hpp"
#include "core/fail.hpp"

namespace braggart::cpu {
namespace {

void copy_rows(const EncodedFrame& frame, const AnyImageTarget& image, RowRange rows) {
  const std::size_t size = size_of(frame.type);
  const std::size_t row_bytes = frame.shape.width * size;
  for (int y = rows.begin; y < rows.end; ++y) {
    std::memcpy(static_cast<std::byte*>(image.data) + y * image.pitch * size,
                &frame.bytes[y * row_bytes], row_bytes);
  }
}

}  // namespace

Decoder::Decoder(const EncodedFrame& frame, Image& image, Simd simd)
    : frame_(frame),
      image_(image.reset(frame.shape, frame.type)),
      simd_(simd),
      damaged_(frame.codec == Codec::none && !holds_plain_pixels(frame)),
      tokens_{.rest = frame.bytes} {}

void Decoder::advance_to(int end_row) {
  if (damaged_ || end_row <= rows_done_) return;
  const RowRange rows{.begin = rows_done_, .end = end_row};
  rows_done_ = end_row;
  if (frame_.codec == Codec::none) {
    copy_rows(frame_, image_, rows);
  } else {
    damaged_ = !decode_byte_offset(tokens_, image_, rows, simd_);
  }
}

bool Decoder::finish() {
  advance_to(frame_.shape.height);
  return !damaged_ && (frame_.codec != Codec::byte_offset || tokens_.rest.empty());
}

bool Decoder::prepare_second_try() {
  if (frame_.codec != Codec::byte_offset || tokens_.dialect != byte_offset::Dialect::standard)
    return false;
  tokens_ = {.rest = frame_.bytes, .dialect = byte_offset::Dialect::without_64_bits};
  rows_done_ = 0;
  damaged_ = false;
  return true;
}

void decode(const EncodedFrame& frame, Image& image, Simd simd) {
  Decoder decoder(frame, image, simd);
  while (!decoder.finish()) {
    if (!decoder.prepare_second_try()) fail("{}", describe_damage(frame));
  }
}

}  // namespace braggart::cpu
