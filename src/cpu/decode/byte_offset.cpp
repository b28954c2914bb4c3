// Nearly all tokens are one byte long, so a vector of them is a running sum. A vector that holds
// an escape is decoded token by token.

#include "cpu/decode/byte_offset.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/decode/byte_offset.cpp"
#include <hwy/foreach_target.h>
// after foreach_target.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace braggart::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
// Eight tokens add up within 16 bits each, and so within the 128 in which shifts are quick.
constexpr int summed_together = 8;
constexpr int tokens_at_once = 2 * summed_together;

#if HWY_TARGET != HWY_SCALAR

using Ints = hn::CappedTag<std::int32_t, summed_together>;
using IntVector = hn::Vec<Ints>;
constexpr Ints ints;
constexpr int lanes = static_cast<int>(hn::MaxLanes(ints));

/// The running sums within each eight tokens.
HWY_INLINE void sum_tokens(const std::int8_t* tokens, std::int16_t* target) {
  const hn::CappedTag<std::int16_t, tokens_at_once> shorts;
  const hn::Rebind<std::int8_t, decltype(shorts)> bytes;
  for (std::size_t i = 0; i < tokens_at_once; i += hn::MaxLanes(shorts)) {
    auto sums = hn::PromoteTo(shorts, hn::LoadU(bytes, tokens + i));
    sums = hn::Add(sums, hn::ShiftLeftLanes<1>(shorts, sums));
    sums = hn::Add(sums, hn::ShiftLeftLanes<2>(shorts, sums));
    hn::Store(hn::Add(sums, hn::ShiftLeftLanes<4>(shorts, sums)), shorts, target + i);
  }
}

template <class Pixel>
HWY_INLINE void store(IntVector values, Pixel* target) {
  const hn::Rebind<Pixel, Ints> pixels;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Ints>(), values);
  if constexpr (sizeof(Pixel) == 4) {
    hn::StoreU(bits, pixels, target);
  } else {
    hn::StoreU(hn::TruncateTo(pixels, bits), pixels, target);
  }
}

/// Decodes so many tokens, unless one is an escape. `value` is that of the pixel before them.
template <class Pixel>
HWY_INLINE bool decode_if_short(const std::int8_t* tokens, std::uint32_t& value, Pixel* target) {
  const hn::CappedTag<std::int8_t, tokens_at_once> bytes;
  const auto escape = hn::Set(bytes, static_cast<std::int8_t>(byte_offset::escape));
  if (!hn::AllFalse(bytes, hn::Eq(hn::LoadU(bytes, tokens), escape))) return false;
  alignas(32) std::array<std::int16_t, tokens_at_once> sums;
  sum_tokens(tokens, sums.data());
  for (int i = 0; i < tokens_at_once; i += lanes) {
    const IntVector own = hn::PromoteTo(ints, hn::Load(hn::Rebind<std::int16_t, Ints>(), &sums[i]));
    store(hn::Add(hn::Set(ints, static_cast<std::int32_t>(value)), own), target + i);
    if ((i + lanes) % summed_together == 0) value += sums[i + lanes - 1];
  }
  return true;
}

#else

template <class Pixel>
bool decode_if_short(const std::int8_t* /*tokens*/, std::uint32_t& /*value*/, Pixel* /*target*/) {
  return false;
}

#endif

class TokenReader {
 public:
  explicit TokenReader(const TokenCursor& cursor)
      : next_(reinterpret_cast<const std::uint8_t*>(cursor.rest.data())),
        end_(next_ + cursor.rest.size()),
        dialect_(cursor.dialect),
        value_(cursor.value) {}

  /// False if the stream ends first.
  template <class Pixel>
  bool read_row(Pixel* row, int width) {
    for (int x = 0; x < width;) {
      x += read_short_tokens(row + x,
                             static_cast<int>(std::min<std::ptrdiff_t>(width - x, end_ - next_)));
      const int count = std::min(width - x, tokens_at_once);
      if (!read_any_tokens(row + x, count)) return false;
      x += count;
    }
    return true;
  }

  [[nodiscard]] TokenCursor cursor() const {
    return {.rest = std::as_bytes(std::span(next_, end_)), .value = value_, .dialect = dialect_};
  }

 private:
  /// Whole vectors, up to the first with an escape. Returns how many pixels that gave.
  template <class Pixel>
  int read_short_tokens(Pixel* target, int limit) {
    const auto* source = reinterpret_cast<const std::int8_t*>(next_);
    std::uint32_t value = value_;
    int done = 0;
    while (done + tokens_at_once <= limit && decode_if_short(source + done, value, target + done))
      done += tokens_at_once;
    value_ = value;
    next_ += done;
    return done;
  }

  template <class Pixel>
  bool read_any_tokens(Pixel* target, int count) {
    for (int i = 0; i < count; ++i) {
      if (next_ == end_) return false;
      const int length = byte_offset::token_length(next_, end_ - next_, dialect_);
      if (length > end_ - next_) return false;
      value_ += byte_offset::token_delta(next_, length);
      next_ += length;
      target[i] = static_cast<Pixel>(value_);
    }
    return true;
  }

  const std::uint8_t* next_;
  const std::uint8_t* end_;
  byte_offset::Dialect dialect_;
  std::uint32_t value_;
};

template <class Pixel>
bool decode_as(TokenCursor& cursor, ImageView<Pixel> image, RowRange rows) {
  TokenReader reader(cursor);
  for (int y = rows.begin; y < rows.end; ++y) {
    if (!reader.read_row(image.row(y), image.shape.width)) return false;
  }
  cursor = reader.cursor();
  return true;
}

[[maybe_unused]] bool decode(TokenCursor& cursor, const AnyImageTarget& image, RowRange rows) {
  return with_pixel_size(
      image.type, [&]<class Pixel>(Pixel) { return decode_as(cursor, image.as<Pixel>(), rows); });
}

}  // namespace
}  // namespace braggart::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
bool braggart::cpu::decode_byte_offset(TokenCursor& cursor, const AnyImageTarget& image,
                                       RowRange rows, Simd simd) {
  return BRAGGART_FOR_SIMD(simd, decode)(cursor, image, rows);
}
#endif
