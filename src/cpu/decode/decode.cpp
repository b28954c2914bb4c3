#include "cpu/decode/decode.hpp"

#include <cstring>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "frame/encoded.hpp"

namespace braggart::cpu {
namespace {

void copy_rows(const EncodedFrame& frame, const AnyImageTarget& image, RowRange rows) {
  const std::size_t size = size_of(frame.type);
  const std::size_t row_bytes = frame.shape.width * size;
  for (int y = rows.begin; y < rows.end; ++y) {
    std::memcpy(static_cast<std::byte*>(image.data) + y * image.pitch * size,
                &frame.bytes[y * pitch_of(frame)], row_bytes);
  }
}

void decode_blocks_in_parallel(const EncodedFrame& frame, std::span<std::byte> target, Simd simd,
                               int threads) try {
  const BitshuffleDecoder whole(frame.bytes, size_of(frame.type), target, simd);
  const std::size_t share = std::max(ceil_div<std::size_t>(target.size(), threads), copy_part);
  in_parts(target.size(), share, threads, [&](std::size_t begin, std::size_t end) {
    BitshuffleDecoder part = whole;
    part.skip_to(begin);
    part.advance_to(end);
  });
} catch (const Error&) {
  fail("{}", describe_damage(frame));
}

}  // namespace

Decoder::Decoder(const EncodedFrame& frame, const AnyImageTarget& image, Simd simd)
    : frame_(frame),
      image_(image),
      simd_(simd),
      damaged_(frame.codec == Codec::none && !holds_plain_pixels(frame)),
      screen_(gap_screen_for(frame)),
      is_suspect_(!screen_),
      tokens_{.rest = frame.bytes} {}

bool Decoder::advance_to(int end_row) {
  if (damaged_ || end_row <= rows_done_) return !damaged_;
  const RowRange rows{.begin = rows_done_, .end = end_row};
  rows_done_ = end_row;
  switch (frame_.codec) {
    case Codec::none: copy_rows(frame_, image_, rows); break;
    case Codec::byte_offset: damaged_ = !decode_tokens(rows); break;
    case Codec::bitshuffle_lz4: damaged_ = !decode_blocks(end_row); break;
  }
  return !damaged_;
}

/// The rows are screened at once, while they are in the cache.
bool Decoder::decode_tokens(RowRange rows) {
  if (!decode_byte_offset(tokens_, image_, rows, simd_)) return false;
  for (int y = rows.begin; screen_ && y < rows.end; ++y)
    is_suspect_ |= screen_->doubts(image_.as<const std::int32_t>(), y);
  return true;
}

bool Decoder::decode_blocks(int end_row) try {
  const std::size_t size = size_of(frame_.type);
  if (!blocks_) {
    blocks_.emplace(frame_.bytes, size,
                    std::span(static_cast<std::byte*>(image_.data), frame_.shape.pixels() * size),
                    simd_);
  }
  blocks_->advance_to(end_row * size * frame_.shape.width);
  return true;
} catch (const Error&) {
  return false;
}

bool Decoder::finish() {
  advance_to(frame_.shape.height);
  if (damaged_ || frame_.codec != Codec::byte_offset) return !damaged_;
  return tokens_.rest.empty() && (!is_suspect_ || matches_checksum(frame_));
}

bool Decoder::prepare_second_try() {
  if (frame_.codec != Codec::byte_offset || tokens_.dialect != byte_offset::Dialect::standard)
    return false;
  tokens_ = {.rest = frame_.bytes, .dialect = byte_offset::Dialect::without_64_bits};
  rows_done_ = 0;
  damaged_ = false;
  is_suspect_ = true;  // damage can look like the other dialect
  return true;
}

void Decoder::complete() {
  while (!finish()) {
    if (!prepare_second_try()) fail("{}", describe_damage(frame_));
  }
}

void decode(const EncodedFrame& frame, Image& image, Simd simd) {
  Decoder(frame, image, simd).complete();
}

void decode(const EncodedFrame& frame, const Rows<void>& rows, Simd simd, int threads) {
  const auto size = static_cast<std::ptrdiff_t>(size_of(frame.type));
  if (frame.codec != Codec::bitshuffle_lz4) {
    Decoder(frame, {rows.data, frame.type, frame.shape, rows.pitch / size}, simd).complete();
  } else if (rows.pitch == row_bytes_of(frame)) {
    decode_blocks_in_parallel(
        frame, {static_cast<std::byte*>(rows.data), frame.shape.pixels() * size}, simd, threads);
  } else {
    std::vector<std::byte> plain(frame.shape.pixels() * size);
    decode_blocks_in_parallel(frame, plain, simd, threads);
    copy_rows({.bytes = plain, .shape = frame.shape, .type = frame.type},
              {rows.data, frame.type, frame.shape, rows.pitch / size}, {0, frame.shape.height});
  }
}

void decode_to_rows(const EncodedFrame& frame, std::span<std::byte> rows) {
  decode(frame, {.data = rows.data(), .pitch = row_bytes_of(frame)}, available_simd().front());
}

}  // namespace braggart::cpu
