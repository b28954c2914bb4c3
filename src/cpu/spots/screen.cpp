// A band of rows is turned into floats, and walked down a vector's width at a time. Each window is
// summed afresh, across and then down. No error builds up that way, so each sum is within a known
// tolerance of the exact one, and a test has three outcomes: no, yes, and too close to call.

#include "cpu/spots/screen.hpp"

#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spots/screen.cpp"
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

HWY_INLINE Lanes is_left_out(Vector values) {
  return hn::RebindMask(floats,
                        hn::Eq(hn::BitCast(ints, values), hn::BitCast(ints, all(Band::left_out))));
}

/// Converts a word's worth of pixels. Returns the bits of those that are summed.
template <class Pixel>
HWY_INLINE Word convert_word(const Pixel* pixels, Word usable, Interval<Widened<Pixel>> range,
                             float* target) {
  const auto low = hn::Set(ints, static_cast<std::int32_t>(range.low));
  const auto high = hn::Set(ints, static_cast<std::int32_t>(range.high));
  if (usable == ~Word{0}) {  // as most words are, and all their pixels are summed too
    auto least = low;
    auto greatest = high;
#pragma GCC unroll 16
    for (int i = 0; i < word_bits; i += lanes) {
      const auto values = load_widened(pixels + i);
      least = hn::Min(least, values);
      greatest = hn::Max(greatest, values);
      hn::Store(hn::ConvertTo(floats, values), floats, target + i);
    }
    if (hn::AllTrue(ints, hn::And(hn::Eq(least, low), hn::Eq(greatest, high)))) return usable;
  }
  Word bits = 0;
  for (int i = 0; i < word_bits; i += lanes) {
    const auto values = load_widened(pixels + i);
    const Lanes outside = hn::RebindMask(floats, hn::Or(hn::Lt(values, low), hn::Gt(values, high)));
    const Lanes summed = hn::AndNot(outside, lanes_of(usable >> i));
    hn::Store(hn::IfThenElse(summed, hn::ConvertTo(floats, values), all(Band::left_out)), floats,
              target + i);
    bits |= bits_of(summed) << i;
  }
  return bits;
}

/// Converts a row of the panel, and marks and counts its valid and saturated pixels.
template <class Pixel>
PixelCounts convert_row(const ScreenJob& job, int y, float* target) {
  const PixelClasses<Pixel> classes(job.plan.range);
  const ImageView<const Pixel> image = job.frame.as<Pixel>().crop(job.panel.area);
  const Word* usable = job.panel.part_of(job.plan.mask->usable.view()).row(y);
  Word* const valid_row = job.output.valid.row(y);
  PixelCounts counts;
  std::array<Pixel, word_bits> tail{};
  for (int x = 0, index = 0; x < image.shape.width; x += word_bits, ++index) {
    const Pixel* pixels = image.row(y) + x;
    if (const int rest = image.shape.width - x; rest < word_bits) {
      std::copy_n(pixels, rest, tail.begin());
      pixels = tail.data();
    }
    Word valid = convert_word(pixels, usable[index], classes.summed, target + x);
    for (Word others = usable[index] & ~valid; others != 0; others &= others - 1) {
      const int bit = std::countr_zero(others);
      if (classes.valid.holds(pixels[bit])) valid |= Word{1} << bit;
      if (classes.saturated.holds(pixels[bit])) {
        if (job.plan.keep_saturated) job.output.saturated.set(x + bit, y);
        ++counts.saturated;
      }
    }
    valid_row[index] = valid;
    counts.valid += std::popcount(valid);
  }
  return counts;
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

struct Sums {
  Vector x;
  Vector y;
};

HWY_INLINE Sums operator+(Sums a, Sums b) {
  return {.x = hn::Add(a.x, b.x), .y = hn::Add(a.y, b.y)};
}

/// The default kernel as constants, for which the loops below unroll.
struct UsualRadius {
  static constexpr int x = Radius{}.x;
  static constexpr int y = Radius{}.y;
};

/// One vector's width of a band.
template <class AnyRadius>
class Column {
 public:
  HWY_INLINE Column(const Band& band, AnyRadius radius, int x)
      : band_(band), radius_(radius), x_(x) {}

  /// Sums the rows that the windows of a group reach. Groups must come from the top down.
  HWY_INLINE void enter_group(int first) {
    const int shared = 2 * radius_.y;
    for (int i = 0; i < shared && first != next_group_; ++i)
      across_[first + i] = sum_across(band_[first + i] + x_);
    for (int i = shared; i < shared + Sieve::group_rows; ++i)
      across_[first + i] = sum_across(band_[first + i] + x_);
    next_group_ = first + Sieve::group_rows;
  }

  /// The windows of an even row and the next, which share all their rows but one.
  [[nodiscard]] HWY_INLINE std::array<Sums, 2> windows(int row) const {
    Sums shared = across_[row + 1];
    for (int i = 2; i <= 2 * radius_.y; ++i) shared = shared + across_[row + i];
    return {shared + across_[row], shared + across_[row + 2 * radius_.y + 1]};
  }

  [[nodiscard]] Vector values(int row) const {
    return hn::Load(floats, band_[row + radius_.y] + x_);
  }

  /// The pixels in a row's windows. Few rows need this, and they must ask from the top down.
  Vector counts(int row) {
    for (counted_ = std::max(counted_, row); counted_ <= row + 2 * radius_.y; ++counted_) {
      counts_[counted_] = count_across(band_[counted_] + x_);
    }
    Vector count = counts_[row];
    for (int i = 1; i <= 2 * radius_.y; ++i) count = hn::Add(count, counts_[row + i]);
    return count;
  }

 private:
  [[nodiscard]] HWY_INLINE Sums sum_across(const float* centre) const {
    __builtin_prefetch(centre + 32);  // the processor does not follow this many rows by itself
    const Vector middle = hn::Load(floats, centre);
    Sums sums{.x = middle, .y = hn::Mul(middle, middle)};
    for (int i = 1; i <= radius_.x; ++i) {
      const Vector left = hn::LoadU(floats, centre - i);
      const Vector right = hn::LoadU(floats, centre + i);
      sums = {.x = hn::Add(sums.x, hn::Add(left, right)),
              .y = hn::MulAdd(left, left, hn::MulAdd(right, right, sums.y))};
    }
    return sums;
  }

  [[nodiscard]] Vector count_across(const float* centre) const {
    const auto lacks = [&](int offset)
                           HWY_ATTR { return is_left_out(hn::LoadU(floats, centre + offset)); };
    if (2 * radius_.x <= lanes && hn::AllFalse(floats, hn::Or(lacks(-radius_.x), lacks(radius_.x))))
      return all(2 * radius_.x + 1);
    Vector count = hn::Zero(floats);
    for (int i = -radius_.x; i <= radius_.x; ++i) {
      count = hn::Add(count, hn::IfThenZeroElse(lacks(i), all(1)));
    }
    return count;
  }

  const Band& band_;
  AnyRadius radius_;
  int x_;
  int next_group_ = -1;
  int counted_ = 0;
  Sums across_[Band::most_rows];    // NOLINT(*-avoid-c-arrays): a template would drop the alignment
  Vector counts_[Band::most_rows];  // NOLINT(*-avoid-c-arrays)
};

/// Asks for a column's share of the memory that the next band will be decoded into, so that the
/// memory works while the core does.
class Prefetcher {
 public:
  Prefetcher(const ScreenJob& job, int first_row)
      : size_(static_cast<std::ptrdiff_t>(size_of(job.frame.type))),
        pitch_(job.frame.pitch * size_),
        rows_(std::min(job.panel.area.shape().height - first_row, Band::height)),
        start_(static_cast<const std::byte*>(job.frame.data)),
        offset_((job.panel.area.y0 + first_row) * pitch_ + job.panel.area.x0 * size_) {}

  HWY_INLINE void operator()(int x, int row) const {
    if (row < rows_) __builtin_prefetch(start_ + offset_ + row * pitch_ + x * size_, 0, 2);
  }

 private:
  std::ptrdiff_t size_;
  std::ptrdiff_t pitch_;
  int rows_;
  const std::byte* start_;
  std::ptrdiff_t offset_;
};

/// Tests the last row of each group, with sums that go down first and then across.
template <class AnyRadius>
HWY_NOINLINE void sift_band(const ScreenJob& job, const Band& band, AnyRadius radius, int top) {
  const Tests tests(job.plan);
  const Prefetcher prefetch(job, top + Band::height + radius.y);
  const auto [sums, squares] = band.spare_rows();
  const std::span<Word> passing = job.sieve.passing();
  const int width = static_cast<int>(passing.size()) * word_bits;
  for (int group = 0; group < Sieve::groups; ++group) {
    const int first = group * Sieve::group_rows;
    const int row = first + Sieve::group_rows - 1;
    if (top + row >= job.output.valid.shape.height) {
      std::ranges::fill(passing, ~Word{0});
      job.sieve.add(group);
      continue;
    }
    std::array<const float*, 2 * max_kernel_radius + 1> rows{};
    for (int i = 0; i <= 2 * radius.y; ++i) rows[i] = band[row + i];
    for (int x = 0; x < width; x += lanes) {
      Sums down{.x = hn::Load(floats, rows[0] + x)};
      down.y = hn::Mul(down.x, down.x);
      for (int i = 1; i <= 2 * radius.y; ++i) {
        const Vector value = hn::Load(floats, rows[i] + x);
        down = {.x = hn::Add(down.x, value), .y = hn::MulAdd(value, value, down.y)};
      }
      hn::Store(down.x, floats, sums + x);
      hn::Store(down.y, floats, squares + x);
      prefetch(x, first);
      prefetch(x, first + 1);
    }
    const Word* const valid = job.output.valid.row(top + row);
    for (int index = 0; index < std::ssize(passing); ++index) {
      Word bits = ~valid[index];
      for (int x = index * word_bits, i = 0; i < word_bits; i += lanes, x += lanes) {
        const auto at = [&, sums = sums, squares = squares](int offset) HWY_ATTR {
          return Sums{hn::LoadU(floats, sums + x + offset),
                      hn::LoadU(floats, squares + x + offset)};
        };
        Sums window = at(0);
        for (int step = 1; step <= radius.x; ++step) window = window + (at(-step) + at(step));
        bits |= bits_of(tests.may_be_rough(window.x, window.y)) << i;
        prefetch(x, first + 2);
        prefetch(x, first + 3);
      }
      passing[index] = bits;
    }
    job.sieve.add(group);
  }
}

/// Tests a word's width of the band, where the sieve wants that.
template <class AnyRadius>
HWY_INLINE void test_word(const ScreenJob& job, const Band& band, AnyRadius radius, int top,
                          int index, const Tests& tests, const Prefetcher* prefetch) {
  const ScreenOutput& output = job.output;
  const int rows = std::min(Band::height, output.valid.shape.height - top);
  std::array<Word, Sieve::groups> wanted{};
  Word any = 0;
  for (int group = 0; group * Sieve::group_rows < rows; ++group) {
    const Word columns = job.sieve.wanted(group)[index];
    if (columns == 0) continue;
    for (int row = group * Sieve::group_rows; row < std::min((group + 1) * Sieve::group_rows, rows);
         ++row)
      wanted[group] |= columns & output.valid.row(top + row)[index];
    any |= wanted[group];
  }
  constexpr Word vector_bits = (Word{1} << lanes) - 1;
  while (any != 0) {
    const int bit = std::countr_zero(any) / lanes * lanes;
    any &= ~(vector_bits << bit);
    const int x = index * word_bits + bit;
    Column column(band, radius, x);
    for (int group = 0; group < Sieve::groups; ++group) {
      if ((wanted[group] >> bit & vector_bits) == 0) continue;
      const auto test = [&](int row, Sums window) HWY_ATTR {
        if (prefetch != nullptr) (*prefetch)(x, row);
        if (hn::AllFalse(floats, tests.may_be_rough(window.x, window.y)) || row >= rows) return;
        const Verdict verdict =
            tests.decide(column.values(row), column.counts(row), window.x, window.y);
        const Word asked = wanted[group] & output.valid.row(top + row)[index];
        output.passed.row(top + row)[index] |= verdict.passed << bit & asked;
        output.doubtful.row(top + row)[index] |= verdict.doubtful << bit & asked;
      };
      const int first = group * Sieve::group_rows;
      column.enter_group(first);
      for (int row = first; row < first + Sieve::group_rows; row += 2) {
        const std::array<Sums, 2> windows = column.windows(row);
        test(row, windows[0]);
        test(row + 1, windows[1]);
      }
    }
  }
}

template <class AnyRadius>
void test_band(const ScreenJob& job, const Band& band, AnyRadius radius, int top) {
  const bool is_sifted = job.sieve.is_used();
  if (is_sifted) sift_band(job, band, radius, top);
  const Tests tests(job.plan);
  const Prefetcher prefetch(job, top + Band::height + radius.y);
  for (int index = 0; index * word_bits < job.output.valid.shape.width; ++index)
    test_word(job, band, radius, top, index, tests, is_sifted ? nullptr : &prefetch);
}

[[maybe_unused]] PixelCounts screen_band(const ScreenJob& job, Band& band, int top) {
  const Shape shape = job.panel.area.shape();
  const Radius radius = job.plan.rule.kernel;
  const auto convert =
      with_pixel_type(job.frame.type, []<class Pixel>(Pixel) { return &convert_row<Pixel>; });
  PixelCounts counts;
  for (int y = top == 0 ? 0 : top + radius.y; y < top + Band::height + radius.y; ++y) {
    float* row = band[y - top + radius.y];
    if (y < shape.height) {
      counts += convert(job, y, row);
    } else {
      std::fill_n(row, shape.width, Band::left_out);
    }
  }
  if (radius == Radius{}) {
    test_band(job, band, UsualRadius{}, top);
  } else {
    test_band(job, band, radius, top);
  }
  band.advance();
  return counts;
}

}  // namespace
}  // namespace braggart::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
braggart::PixelCounts braggart::cpu::screen(const ScreenJob& job, Band& band, int top, Simd simd) {
  return BRAGGART_FOR_SIMD(simd, screen_band)(job, band, top);
}
#endif
