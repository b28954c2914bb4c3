/// From stored pixels to the integers that the algorithms take, for host and device.
///
/// A sum of floats depends on its order, so floats go into fixed point. Each step below is one
/// float32 operation that IEEE 754 defines, and every device gives the same bits. There is no
/// branch on a pixel's value, so that a compiler can turn a loop over these functions into vectors.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "base/portable.hpp"
#include "braggart/detector.hpp"
#include "frame/image.hpp"
#include "frame/pixel_range.hpp"

namespace braggart {

/// What a masked pixel becomes. It is below every range.
inline constexpr std::int32_t masked_pixel = std::numeric_limits<std::int32_t>::min();

/// The nearest whole number, with halves to even.
BRAGGART_INLINE float nearest(float value) {
  constexpr float without_fraction = 0x1p23F;
  const float size = std::fabs(value);
  const float rounded = size + without_fraction - without_fraction;
  return std::copysign(size < without_fraction ? rounded : size, value);
}

BRAGGART_INLINE bool is_finite(float value) {
  return std::fabs(value) <= std::numeric_limits<float>::max();
}

/// Unlike && and ||, these do not branch.
template <class... Tests>
BRAGGART_INLINE bool all_hold(Tests... tests) {
  return (static_cast<int>(tests) & ...) != 0;
}
BRAGGART_INLINE bool either_holds(bool a, bool b) { return !all_hold(!a, !b); }

/// Integers stay integers, less their pedestal. They stop at the ends of int32.
struct WholeCounts {
  static constexpr std::int64_t no_flag = std::int64_t{1} << 40;
  std::int32_t pedestal = 0;
  std::array<std::int64_t, max_flagged_values> flagged{no_flag, no_flag, no_flag, no_flag};
  bool operator==(const WholeCounts&) const = default;

  [[nodiscard]] BRAGGART_INLINE std::int32_t of(std::int64_t value) const {
    const std::int64_t counts = value - pedestal;
    bool is_masked = counts < INT32_MIN;
    for (const std::int64_t flag : flagged) is_masked |= value == flag;
    const std::int64_t capped = counts > INT32_MAX ? INT32_MAX : counts;
    return static_cast<std::int32_t>(is_masked ? masked_pixel : capped);
  }
};

/// Floats become whole numbers of steps. The limits are those of a PixelRange, in counts.
struct FixedPoint {
  /// A pixel of so many steps is saturated, and one so far below zero is masked.
  static constexpr float most_steps = largest_summand + 1;
  /// No finite value rounds to this.
  static constexpr float no_flag = std::numeric_limits<float>::infinity();

  float low = 0;
  float high = 0;
  float ceiling = 0;
  std::array<float, max_flagged_values> flagged{no_flag, no_flag, no_flag, no_flag};
  float pedestal = 0;
  float steps_per_count = 1;  ///< A power of two, so that a product with it is exact.
  float top = 0;  ///< The most steps that a valid pixel has. A saturated one has one more.
  bool operator==(const FixedPoint&) const = default;

  /// `relative_gain` is that of the pixel's panel over that of the first.
  [[nodiscard]] BRAGGART_INLINE std::int32_t of(float value, float relative_gain = 1) const {
    const float steps = nearest((value - pedestal) / relative_gain * steps_per_count);
    bool is_measured = all_hold(value >= low, value <= ceiling, steps > -most_steps);  // not NaN
    for (const float flag : flagged) is_measured &= nearest(value) != flag;
    const bool is_saturated = either_holds(value > high, steps >= most_steps);
    const float valid = steps < top ? steps : top;
    const float measured = is_saturated ? top + 1 : valid;
    return static_cast<std::int32_t>(is_measured ? measured : static_cast<float>(masked_pixel));
  }
};

/// A Jungfrau's raw pixel has its ADC value in the low 14 bits, and its gain stage in the top two.
namespace jungfrau {

inline constexpr std::int32_t first_of_stage_1 = 0x4000;
inline constexpr std::int32_t saturated = 0xC000;
inline constexpr std::int32_t lost = 0xFFFF;

/// The bits 00, 01 and 11 are the stages 0, 1 and 2.
BRAGGART_INLINE int stage_of(unsigned raw) {
  return static_cast<int>((raw >> 14 & 1) + (raw >> 15));
}

struct Pixel {
  float kev = 0;
  bool is_measured = false;
  bool is_saturated = false;

  /// A true division gives the same bits as aare does.
  BRAGGART_INLINE Pixel(std::int32_t raw, float pedestal, float gain)
      : kev((static_cast<float>(raw & 0x3FFF) - pedestal) / gain),
        is_measured(all_hold(raw >> 14 != 2, raw != lost, is_finite(gain), is_finite(kev))),
        is_saturated(raw == saturated) {}

  [[nodiscard]] BRAGGART_INLINE std::int32_t steps(const FixedPoint& fixed) const {
    const std::int32_t own = fixed.of(kev);
    const std::int32_t measured = is_saturated ? static_cast<std::int32_t>(fixed.top + 1) : own;
    return is_measured ? measured : masked_pixel;
  }
};

}  // namespace jungfrau

/// What an engine does between decoding and thresholds. All kinds but the first give int32.
struct Conversion {
  enum class Kind : std::uint8_t {
    none,          ///< The algorithms take the stored pixels.
    whole,         ///< Integers with a pedestal, flagged values or a mask of their own.
    fixed,         ///< Floats.
    evened,        ///< Any pixels on panels that differ in gain. The gain map has one stage.
    raw_jungfrau,  ///< The maps have three stages.
  };
  Kind kind = Kind::none;
  WholeCounts whole;
  FixedPoint fixed;
  float divisor = 1;  ///< Of stored floats.
  bool operator==(const Conversion&) const = default;
};

/// A Conversion with its maps, where the back end can read them.
struct Converter {
  Conversion rule;
  const float* pedestals = nullptr;
  const float* gains = nullptr;
  std::size_t stage_pitch = 0;

  /// `index` counts the frame's pixels row by row.
  template <Conversion::Kind kind, class Stored>
  [[nodiscard]] BRAGGART_INLINE std::int32_t of(Stored pixel, std::size_t index) const {
    if constexpr (kind == Conversion::Kind::whole) {
      return rule.whole.of(pixel);
    } else if constexpr (kind == Conversion::Kind::raw_jungfrau) {
      const std::size_t place = jungfrau::stage_of(pixel) * stage_pitch + index;
      return jungfrau::Pixel(pixel, pedestals[place], gains[place]).steps(rule.fixed);
    } else {
      const float value = static_cast<float>(pixel) / rule.divisor;
      return rule.fixed.of(value, kind == Conversion::Kind::evened ? gains[index] : 1);
    }
  }
};

/// Calls `function<kind, Stored>()` for a conversion other than `none`, and the type that it takes.
template <class Function>
void with_conversion(Conversion::Kind kind, PixelType type, const Function& function) {
  using Kind = Conversion::Kind;
  if (kind == Kind::fixed) {
    function.template operator()<Kind::fixed, float>();
  } else if (kind == Kind::raw_jungfrau) {
    function.template operator()<Kind::raw_jungfrau, std::uint16_t>();
  } else if (kind == Kind::evened) {
    with_stored_type(
        type, [&]<class Stored>(Stored) { function.template operator()<Kind::evened, Stored>(); });
  } else {
    with_pixel_type(
        type, [&]<class Stored>(Stored) { function.template operator()<Kind::whole, Stored>(); });
  }
}

}  // namespace braggart
