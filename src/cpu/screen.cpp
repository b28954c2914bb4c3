// The rows of a window are kept as floats, and summed afresh for each row: first down, then across.
// No error builds up that way, so each sum is within a known tolerance of the exact one, and a test
// has three outcomes: no, yes, and too close to call.

#include "cpu/screen.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <memory>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/screen.cpp"
#include <hwy/foreach_target.h>
// after foreach_target.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace braggart::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
using Lanes = hn::Mask<Floats>;
constexpr Floats floats;
constexpr Ints ints;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));

HWY_INLINE Vector all(double value) { return hn::Set(floats, static_cast<float>(value)); }

HWY_INLINE Word bits_of(Lanes mask) {
  std::conditional_t<(lanes > 8), std::uint16_t, std::uint8_t> bits = 0;
  hn::StoreMaskBits(floats, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

HWY_INLINE Lanes lanes_of(Word bits) {
  bits &= (1U << lanes) - 1;
  return hn::LoadMaskBits(floats, reinterpret_cast<const std::uint8_t*>(&bits));
}

/// A uint32 of 2^31 or more turns negative, and so stays out of the range that is summed.
template <class Pixel>
HWY_INLINE hn::Vec<Ints> load_widened(const Pixel* pixels) {
  const auto stored = hn::LoadU(hn::Rebind<Pixel, Ints>(), pixels);
  if constexpr (sizeof(Pixel) == 4) {
    return hn::BitCast(ints, stored);
  } else {
    return hn::PromoteTo(ints, stored);
  }
}

/// The rows of the current windows, and their sums down each column. Rows have zeros either side.
class Band {
 public:
  Band(int width, Radius radius, std::vector<float>& memory)
      : width_(round_up(width, word_bits)),
        rows_(2 * radius.y + 1),
        pitch_(width_ + margin + lanes) {
    const std::size_t size = static_cast<std::size_t>(rows_ + 3) * pitch_ + margin;
    memory.assign(size + lanes, left_out);
    void* start = memory.data();
    std::size_t space = memory.size() * sizeof(float);
    first_ = static_cast<float*>(std::align(lanes * sizeof(float), size, start, space)) + margin;
  }

  /// Marks a pixel that is not summed. It adds as zero, yet can be told from one.
  static constexpr float left_out = -0.0F;

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] float* counts() const { return line(0); }
  [[nodiscard]] float* sums() const { return line(1); }
  [[nodiscard]] float* squares() const { return line(2); }
  [[nodiscard]] float* row(int y) const { return line(3 + y % rows_); }
  [[nodiscard]] std::ptrdiff_t pitch() const { return pitch_; }

 private:
  static constexpr int margin = max_kernel_radius;
  [[nodiscard]] float* line(int index) const { return first_ + index * pitch_; }

  int width_;
  int rows_;
  std::ptrdiff_t pitch_;
  float* first_ = nullptr;
};

HWY_INLINE Lanes is_left_out(Vector values) {
  return hn::RebindMask(floats,
                        hn::Eq(hn::BitCast(ints, values), hn::BitCast(ints, all(Band::left_out))));
}

/// Puts values in the place of the oldest row's, and keeps the counts up to date.
HWY_INLINE void replace(Vector values, Lanes summed, float* row, float* counts) {
  const Vector gained = hn::IfThenElseZero(summed, all(1));
  const Vector lost = hn::IfThenZeroElse(is_left_out(hn::Load(floats, row)), all(1));
  hn::Store(hn::Add(hn::Load(floats, counts), hn::Sub(gained, lost)), floats, counts);
  hn::Store(hn::IfThenElse(summed, values, all(Band::left_out)), floats, row);
}

/// Takes a word's worth of pixels into the band. Returns the bits of those that are summed.
template <class Pixel>
HWY_INLINE Word push_word(const Pixel* pixels, Word usable, Interval<Widened<Pixel>> range,
                          float* row, float* counts) {
  const auto low = hn::Set(ints, static_cast<std::int32_t>(range.low));
  const auto high = hn::Set(ints, static_cast<std::int32_t>(range.high));
  Word bits = 0;
  for (int i = 0; i < word_bits; i += lanes) {
    const auto values = load_widened(pixels + i);
    const Lanes outside = hn::RebindMask(floats, hn::Or(hn::Lt(values, low), hn::Gt(values, high)));
    const Lanes summed = hn::AndNot(outside, lanes_of(usable >> i));
    replace(hn::ConvertTo(floats, values), summed, row + i, counts + i);
    bits |= bits_of(summed) << i;
  }
  return bits;
}

template <class Pixel>
void push_row(const ScreenJob& job, const Band& band, int y, PixelCounts& counts) {
  const PixelClasses<Pixel> classes(job.plan.range);
  const ImageView<const Pixel> image = job.frame.as<Pixel>().crop(job.panel.area);
  const Word* usable = job.panel.part_of(job.plan.mask->usable.view()).row(y);
  float* const row = band.row(y);
  float* const column_counts = band.counts();
  std::array<Pixel, word_bits> tail{};
  for (int x = 0; x < image.shape.width; x += word_bits) {
    const int index = x / word_bits;
    const Pixel* pixels = image.row(y) + x;
    if (const int rest = image.shape.width - x; rest < word_bits) {
      std::copy_n(pixels, rest, tail.begin());
      pixels = tail.data();
    }
    Word valid = push_word(pixels, usable[index], classes.summed, row + x, column_counts + x);
    for (Word others = usable[index] & ~valid; others != 0; others &= others - 1) {
      const int bit = std::countr_zero(others);
      if (classes.valid.holds(pixels[bit])) valid |= Word{1} << bit;
      if (classes.saturated.holds(pixels[bit])) {
        job.output.saturated.set(x + bit, y);
        ++counts.saturated;
      }
    }
    job.output.valid.row(y)[index] = valid;
    counts.valid += std::popcount(valid);
  }
}

void push_empty_row(const Band& band, int y) {
  for (int x = 0; x < band.width(); x += lanes)
    replace(all(0), lanes_of(0), band.row(y) + x, band.counts() + x);
}

// `Reach` is an int, or an integral constant for the default kernel, whose loops then unroll.

template <class Reach>
void sum_down(const Band& band, Reach reach) {
  const float* const rows = band.row(0);
  const std::ptrdiff_t pitch = band.pitch();
  float* const sums = band.sums();
  float* const squares = band.squares();
  for (int x = 0, width = band.width(); x < width; x += lanes) {
    Vector sum = hn::Load(floats, rows + x);
    Vector square = hn::Mul(sum, sum);
    for (int row = 1; row <= 2 * reach; ++row) {
      const Vector values = hn::Load(floats, rows + row * pitch + x);
      sum = hn::Add(sum, values);
      square = hn::MulAdd(values, values, square);
    }
    hn::Store(sum, floats, sums + x);
    hn::Store(square, floats, squares + x);
  }
}

template <class Reach>
HWY_INLINE Vector sum_across(const float* columns, Reach reach) {
  Vector sum = hn::Load(floats, columns);
  for (int i = 1; i <= reach; ++i) {
    sum = hn::Add(sum, hn::Add(hn::LoadU(floats, columns - i), hn::LoadU(floats, columns + i)));
  }
  return sum;
}

struct Verdict {
  Word passed = 0;
  Word doubtful = 0;
};

/// The rule's tests on sums with rounding errors. With e the relative tolerance, y is off by at
/// most e y, and x by e times the sum of magnitudes, which is at most y and at most sqrt(m y).
class Tests {
 public:
  explicit Tests(const Plan& plan)
      : rule_(plan.rule),
        screen_(rule_),
        bright_too_(plan.algorithm == Algorithm::dispersion),
        // One rounding for each term down and across, and some for the conversion and the test.
        tolerance_(0x1p-24F * static_cast<float>(2 * (rule_.kernel.x + rule_.kernel.y) + 8)),
        reciprocal_(1 / static_cast<float>(rule_.window_pixels())),
        inflation_(1 + tolerance_ * (3 + screen_.rough)) {}

  /// Taking every window as full errs towards "maybe", and spares most pixels the counting.
  [[nodiscard]] HWY_INLINE Lanes may_be_rough(Vector x, Vector y) const {
    return hn::Gt(hn::Mul(y, all(inflation_)),
                  hn::Mul(x, hn::MulAdd(x, all(reciprocal_), all(screen_.rough))));
  }

  [[nodiscard]] Verdict decide(Vector value, Vector m, Vector x, Vector y) const {
    const Vector freedom = hn::Max(hn::Sub(m, all(1)), all(0));
    const Vector spread = hn::Sqrt(hn::Add(freedom, freedom));
    const Vector slope =
        hn::Mul(all(rule_.gain), hn::MulAdd(all(rule_.sigma_background), spread, freedom));
    const Vector my = hn::Mul(m, y);
    const Vector excess = hn::NegMulAdd(x, hn::Add(x, slope), my);
    const Vector x_error = hn::Mul(all(tolerance_), hn::Sqrt(my));
    const Vector error =
        hn::MulAdd(all(3 * tolerance_), my, hn::Mul(x_error, hn::Add(slope, slope)));

    const Lanes possible = hn::And(hn::Ge(m, all(rule_.min_count)), hn::Gt(excess, hn::Neg(error)));
    if (bright_too_)
      return {.passed = 0,
              .doubtful = bits_of(hn::And(possible, may_be_bright(value, m, x, x_error)))};
    const Lanes sure = hn::And(possible, hn::And(hn::Gt(excess, error), hn::Gt(x, x_error)));
    return {.passed = bits_of(sure), .doubtful = bits_of(hn::AndNot(sure, possible))};
  }

 private:
  /// A valid pixel too large to be summed is not in the band, and may always be bright.
  [[nodiscard]] Lanes may_be_bright(Vector value, Vector m, Vector x, Vector x_error) const {
    const Vector least_x = hn::Sub(x, x_error);
    const Vector excess = hn::MulSub(hn::Mul(m, all(1 + tolerance_)), value, least_x);
    const Vector noise = hn::Mul(hn::Mul(all(screen_.bright), m), least_x);
    return hn::Or(is_left_out(value), hn::Ge(hn::Mul(excess, hn::Abs(excess)), noise));
  }

  DispersionRule rule_;
  Screen screen_;
  bool bright_too_;
  float tolerance_;
  float reciprocal_;
  float inflation_;
};

template <class Reach>
void test_row(const Band& band, const Tests tests, Reach reach, int y, const ScreenOutput& output) {
  const float* const values = band.row(y);
  const float* const counts = band.counts();
  const float* const sums = band.sums();
  const float* const squares = band.squares();
  for (int index = 0; index < band.width() / word_bits; ++index) {
    const Word valid = output.valid.row(y)[index];
    if (valid == 0) continue;
    for (int bit = 0; bit < word_bits; bit += lanes) {
      const int at = index * word_bits + bit;
      const Vector x = sum_across(sums + at, reach);
      const Vector square = sum_across(squares + at, reach);
      if (HWY_LIKELY(hn::AllFalse(floats, tests.may_be_rough(x, square)))) continue;
      const Verdict verdict =
          tests.decide(hn::Load(floats, values + at), sum_across(counts + at, reach), x, square);
      output.passed.row(y)[index] |= verdict.passed << bit & valid;
      output.doubtful.row(y)[index] |= verdict.doubtful << bit & valid;
    }
  }
}

[[maybe_unused]] PixelCounts screen_panel(const ScreenJob& job) {
  const Shape shape = job.panel.area.shape();
  const Radius radius = job.plan.rule.kernel;
  const Band band(shape.width, radius, job.work_space);
  const Tests tests(job.plan);
  const auto push =
      with_pixel_type(job.frame.type, []<class Pixel>(Pixel) { return &push_row<Pixel>; });
  PixelCounts counts;
  for (int y = 0; y < shape.height + radius.y; ++y) {
    if (y < shape.height) {
      push(job, band, y, counts);
    } else {
      push_empty_row(band, y);
    }
    if (y < radius.y) continue;
    if (constexpr Radius usual; radius == usual) {
      sum_down(band, std::integral_constant<int, usual.y>());
      test_row(band, tests, std::integral_constant<int, usual.x>(), y - radius.y, job.output);
    } else {
      sum_down(band, radius.y);
      test_row(band, tests, radius.x, y - radius.y, job.output);
    }
  }
  return counts;
}

}  // namespace
}  // namespace braggart::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
braggart::PixelCounts braggart::cpu::screen(const ScreenJob& job, Simd simd) {
  return BRAGGART_FOR_SIMD(simd, screen_panel)(job);
}
#endif
