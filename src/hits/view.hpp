/// A caller's columns, read as hits. Code that takes `Hits` takes this or a pointer to `Hit`.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/portable.hpp"
#include "braggart/hit_files.hpp"

namespace braggart {

/// One column, whose type is known only at run time.
class ColumnView {
 public:
  explicit ColumnView(const HitColumn& column)
      : column_(column),
        sign_(column.is_signed && column.size < 8 ? std::uint64_t{1} << (8 * column.size - 1) : 0) {
  }

  /// 0 if there is no such column.
  [[nodiscard]] BRAGGART_INLINE std::int64_t integer(std::uint32_t index) const {
    return static_cast<std::int64_t>((bits(index) ^ sign_) - sign_);
  }

  /// What is out of range stays so.
  [[nodiscard]] BRAGGART_INLINE std::int32_t coordinate(std::uint32_t index) const {
    const std::int64_t value = integer(index);
    const auto narrow = static_cast<std::int32_t>(value);
    return narrow == value && (column_.is_signed || narrow >= 0) ? narrow : INT32_MAX;
  }

  /// A whole one can be made an integer again.
  [[nodiscard]] BRAGGART_INLINE double charge(std::uint32_t index) const {
    if (column_.size == 0) return 1;
    return column_.is_float ? floating(index)
                            : std::min(static_cast<double>(integer(index)), 0x1p62);
  }

  /// A coordinate that may lie between pixels.
  [[nodiscard]] double position(std::uint32_t index) const {
    return column_.is_float ? floating(index) : coordinate(index);
  }

 private:
  template <class Number>
  [[nodiscard]] BRAGGART_INLINE const Number* at(std::uint32_t index) const {
    return reinterpret_cast<const Number*>(static_cast<const char*>(column_.data) +
                                           index * column_.stride);
  }

  [[nodiscard]] BRAGGART_INLINE double floating(std::uint32_t index) const {
    return column_.size == 4 ? *at<float>(index) : *at<double>(index);
  }

  [[nodiscard]] BRAGGART_INLINE std::uint64_t bits(std::uint32_t index) const {
#ifdef __CUDA_ARCH__
    // Without branches, so that the loads of a hit's columns are under way together.
    std::uint32_t low = 0;
    std::uint32_t high = 0;
    asm("{ .reg .pred p;\n"
        "setp.eq.u32 p, %3, 1; @p ld.global.u8 %0, [%2];\n"
        "setp.eq.u32 p, %3, 2; @p ld.global.u16 %0, [%2];\n"
        "setp.ge.u32 p, %3, 4; @p ld.global.u32 %0, [%2];\n"
        "setp.eq.u32 p, %3, 8; @p ld.global.u32 %1, [%2 + 4]; }"
        : "+r"(low), "+r"(high)
        : "l"(at<char>(index)), "r"(std::uint32_t{column_.size}));
    return std::uint64_t{high} << 32 | low;
#else
    if (column_.size == 2) return *at<std::uint16_t>(index);
    if (column_.size == 0) return 0;
    if (column_.size == 4) return *at<std::uint32_t>(index);
    return column_.size == 8 ? *at<std::uint64_t>(index) : *at<std::uint8_t>(index);
#endif
  }

  HitColumn column_;
  std::uint64_t sign_;
};

class HitView {
 public:
  explicit HitView(const HitArrays& hits)
      : event_(hits.event),
        module_(hits.module),
        time_(hits.time),
        charge_(hits.charge),
        x_(hits.x),
        y_(hits.y) {}

  /// Once this is inlined, only the columns that the caller uses are read.
  BRAGGART_INLINE Hit operator[](std::uint32_t index) const {
    return {.event = static_cast<std::uint64_t>(event_.integer(index)),
            .module = static_cast<std::uint64_t>(module_.integer(index)),
            .time = time_.integer(index),
            .charge = charge_.charge(index),
            .x = x_.coordinate(index),
            .y = y_.coordinate(index)};
  }

 private:
  ColumnView event_;
  ColumnView module_;
  ColumnView time_;
  ColumnView charge_;
  ColumnView x_;
  ColumnView y_;
};

}  // namespace braggart
