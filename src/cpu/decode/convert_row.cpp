// Plain loops over the shared rules. Highway builds the file for each instruction set, and the
// compiler turns the loops into vectors.

#include "cpu/decode/convert.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/decode/convert_row.cpp"
#include <hwy/foreach_target.h>
// after foreach_target.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace braggart::cpu::HWY_NAMESPACE {
namespace {

/// `first` is the index of the first pixel in the frame.
template <Conversion::Kind kind, class Stored>
void convert_pixels(const Converter& given, const Stored* HWY_RESTRICT pixels, std::size_t first,
                    std::size_t count, std::int32_t* HWY_RESTRICT target) {
  const Converter converter = given;  // which then cannot overlap the target
  for (std::size_t i = 0; i < count; ++i) target[i] = converter.of<kind>(pixels[i], first + i);
}

/// Nearly all pixels are in the first gain stage. So all are first converted as such, which reads a
/// third of the maps in order, and the others are then done again.
void convert_raw(const Converter& converter, const std::uint16_t* HWY_RESTRICT pixels,
                 std::size_t first, std::size_t count, std::int32_t* HWY_RESTRICT target) {
  const FixedPoint fixed = converter.rule.fixed;
  const float* HWY_RESTRICT pedestals = converter.pedestals + first;
  const float* HWY_RESTRICT gains = converter.gains + first;
  for (std::size_t i = 0; i < count; ++i)
    target[i] = jungfrau::Pixel(pixels[i] % jungfrau::first_of_stage_1, pedestals[i], gains[i])
                    .steps(fixed);
  constexpr std::size_t stretch = 64;
  for (std::size_t start = 0; start < count; start += stretch) {
    const std::size_t end = std::min(start + stretch, count);
    std::uint16_t all_bits = 0;
    for (std::size_t i = start; i < end; ++i) all_bits |= pixels[i];
    for (std::size_t i = start; all_bits >= jungfrau::first_of_stage_1 && i < end; ++i) {
      if (pixels[i] >= jungfrau::first_of_stage_1)
        target[i] = converter.of<Conversion::Kind::raw_jungfrau>(pixels[i], first + i);
    }
  }
}

struct RowJob {
  const Converter& converter;
  const AnyImageView& stored;
  int y;
  std::int32_t* target;

  template <Conversion::Kind kind, class Stored>
  void operator()() const {
    const std::size_t width = stored.shape.width;
    const Stored* row = stored.as<Stored>().row(y);
    if constexpr (kind == Conversion::Kind::raw_jungfrau) {
      convert_raw(converter, row, y * width, width, target);
    } else {
      convert_pixels<kind>(converter, row, y * width, width, target);
    }
  }
};

void convert_one_row(const Converter& converter, const AnyImageView& stored, int y,
                     std::int32_t* target) {  // NOLINT(readability-non-const-parameter)
  with_conversion(converter.rule.kind, stored.type, RowJob{converter, stored, y, target});
}

}  // namespace
}  // namespace braggart::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void braggart::cpu::convert_row(const Converter& converter, const AnyImageView& stored, int y,
                                std::int32_t* target, Simd simd) {
  BRAGGART_FOR_SIMD(simd, convert_one_row)(converter, stored, y, target);
}
#endif
