#include "cpu/spots/judge.hpp"

#include <array>
#include <utility>

#include "cpu/spots/runs.hpp"
#include "frame/pixel_range.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spots/judge.cpp"
#include <hwy/foreach_target.h>
// after foreach_target.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace braggart::cpu::HWY_NAMESPACE {
namespace {

constexpr int block = ColumnSums::block;

template <class Pixel, Question question>
class RunJudge {
 public:
  RunJudge(const JudgeJob& job, ColumnSums& columns)
      : image_(job.frame.as<Pixel>().crop(job.panel)),
        rule_(job.rule),
        trial_(job.trial),
        radius_(window_for(question, job.rule.kernel)),
        counts_(&columns.counts[radius_.x]),
        sums_(&columns.sums[radius_.x]),
        squares_(&columns.squares[radius_.x]),
        rows_(columns.rows.data()) {}

  void judge(const Run& run) const {
    const int y = static_cast<int>(run.row);
    const int end = std::min(run.end + radius_.x, image_.shape.width);
    for (int i = std::max(run.begin - radius_.x, 0) / block; i * block < end; ++i) sum_block(i, y);
    WindowSums window;
    for (int i = -radius_.x; i < radius_.x; ++i) window += column(run.begin + i);
    for (int x = run.begin; x < run.end; ++x) {
      window += column(x + radius_.x);
      const bool has_passed = rule_.answer(question, image_.row(y)[x], window);
      const auto bit = static_cast<unsigned>(x);
      trial_.passed.row(y)[bit / word_bits] |= Word{has_passed} << bit % word_bits;  // no branch
      window -= column(x - radius_.x);
    }
  }

 private:
  static constexpr bool needs_squares = question != Question::stands_out;

  [[nodiscard]] WindowSums column(int x) const {
    return {counts_[x], sums_[x], needs_squares ? squares_[x] : 0};
  }

  /// A block that served the row above slides down, so even a wholly tested frame costs two pixels
  /// a column.
  HWY_INLINE void sum_block(int index, int y) const {
    const int made_for = std::exchange(rows_[index], y);
    if (made_for == y) return;
    const int x = index * block;
    const int top = std::max(y - radius_.y, 0);
    const int bottom = std::min(y + radius_.y, image_.shape.height - 1);
    if (made_for == y - 1) {
      if (bottom == y + radius_.y) add_row<1>(x, bottom);
      if (top > 0) add_row<-1>(x, top - 1);
      return;
    }
    std::fill_n(counts_ + x, block, 0);
    std::fill_n(sums_ + x, block, 0);
    if (needs_squares) std::fill_n(squares_ + x, block, 0);
    for (int row = top; row <= bottom; ++row) add_row<1>(x, row);
  }

  /// Adds a block's pixels of one row to their columns' sums, or takes them away.
  template <int sign>
  HWY_INLINE void add_row(int x, int y) const {
    const Pixel* pixels = image_.row(y) + x;
    std::array<Pixel, block> tail;
    if (const int rest = image_.shape.width - x; rest < block) [[unlikely]] {
      tail = {};
      std::copy_n(pixels, rest, tail.begin());
      pixels = tail.data();
    }
    add_pixels<sign>(pixels, included(x, y), counts_ + x, sums_ + x, squares_ + x);
  }

  /// The compiler makes one step of vectors out of this loop.
  template <int sign>
  HWY_INLINE static void add_pixels(const Pixel* pixels, std::uint32_t bits,
                                    std::int32_t* HWY_RESTRICT counts,
                                    std::int64_t* HWY_RESTRICT sums,
                                    std::uint64_t* HWY_RESTRICT squares) {
    static constexpr std::array<std::uint32_t, block> bit{1, 2, 4, 8, 16, 32, 64, 128};
#pragma GCC unroll 1
    for (int i = 0; i < block; ++i) {
      const std::int32_t count =
          ((bits & bit[i]) != 0 ? 1 : 0) & (pixels[i] <= largest_summand ? 1 : 0);
      const std::int64_t term = static_cast<std::int32_t>(pixels[i]) & -count;
      counts[i] += sign * count;
      sums[i] += sign * term;
      if (needs_squares) squares[i] += static_cast<std::uint64_t>(sign * term * term);
    }
  }

  /// The bits of the pixels from x on that may enter a window.
  [[nodiscard]] std::uint32_t included(unsigned x, int y) const {
    Word bits = trial_.valid.row(y)[x / word_bits];
    if (question == Question::stands_out) bits &= ~trial_.tested.row(y)[x / word_bits];
    return static_cast<std::uint32_t>(bits >> (x % word_bits));
  }

  ImageView<const Pixel> image_;
  DispersionRule rule_;
  Trial trial_;
  Radius radius_;
  std::int32_t* counts_;
  std::int64_t* sums_;
  std::uint64_t* squares_;
  int* rows_;
};

template <class Pixel, Question question>
void judge_each(const JudgeJob& job, ColumnSums& columns, std::span<const Run> runs) {
  const RunJudge<Pixel, question> judge(job, columns);
  for (const Run& run : runs) judge.judge(run);
}

[[maybe_unused]] void judge_runs(const JudgeJob& job, ColumnSums& columns,
                                 std::span<const Run> runs) {
  with_pixel_type(job.frame.type, [&]<class Pixel>(Pixel) {
    if (job.trial.question == Question::strong) return &judge_each<Pixel, Question::strong>;
    if (job.trial.question == Question::rough) return &judge_each<Pixel, Question::rough>;
    return &judge_each<Pixel, Question::stands_out>;
  })(job, columns, runs);
}

}  // namespace
}  // namespace braggart::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace braggart::cpu {

ColumnSums::ColumnSums(int width, int margin)
    : counts(round_up(width, block) + 2 * margin),
      sums(counts.size()),
      squares(counts.size()),
      rows(ceil_div(width, block), -2) {}

Judge::Judge(const JudgeJob& job, Simd simd)
    : job_(job),
      simd_(simd),
      columns_(job.panel.shape().width, window_for(job.trial.question, job.rule.kernel).x) {}

void Judge::advance_to(int end) {
  const std::vector<Run> runs = list_runs(job_.trial.tested, {.begin = next_row_, .end = end});
  next_row_ = std::max(next_row_, end);
  BRAGGART_FOR_SIMD(simd_, judge_runs)(job_, columns_, runs);
}

}  // namespace braggart::cpu
#endif
