#include "cpu/spots/judge.hpp"

#include "cpu/spots/runs.hpp"
#include "frame/pixel_range.hpp"

namespace braggart::cpu {
namespace {

/// Adds the pixels whose bits are set to their columns' sums, or takes them away.
template <class Pixel, bool adding>
void add_row(std::span<WindowSums> sums, const Pixel* pixels, Word bits,
             std::bool_constant<adding> /*sign*/) {
  for (WindowSums& sum : sums) {
    const Pixel value = *pixels++;
    const WindowSums term(static_cast<std::int32_t>(value),
                          (bits & (value <= largest_summand ? 1 : 0)) != 0);
    adding ? sum += term : sum -= term;
    bits >>= 1;
  }
}

}  // namespace

Judge::Judge(const AnyImageView& frame, const Rect& panel, const DispersionRule& rule,
             const Trial& trial)
    : frame_(frame),
      panel_(panel),
      rule_(rule),
      trial_(trial),
      radius_(window_for(trial.question, rule.kernel)),
      columns_(panel.shape().width + 2 * radius_.x),
      column_rows_(panel.shape().width, -2) {}

/// Only the columns that the run's windows reach. One that served the row above slides down, so
/// even a wholly tested frame costs two pixels a column.
template <class Pixel>
void Judge::sum_columns(ImageView<const Pixel> image, const Run& run) {
  const int y = static_cast<int>(run.row);
  const int top = std::max(y - radius_.y, 0);
  const int bottom = std::min(y + radius_.y, image.shape.height - 1);
  const int end = std::min(run.end + radius_.x, image.shape.width);
  for (int first = std::max(run.begin - radius_.x, 0), count = 0; first < end; first += count) {
    // A stretch of columns within one word, all last made for the same row.
    const int made_for = column_rows_[first];
    const int limit = std::min(end, round_up(first + 1, word_bits));
    for (count = 0; first + count < limit && column_rows_[first + count] == made_for; ++count) {
      column_rows_[first + count] = y;
    }
    const std::span<WindowSums> sums(&columns_[first + radius_.x], count);
    const auto add = [&](int row, auto sign) {
      add_row(sums, image.row(row) + first, included(first, row), sign);
    };
    if (made_for == y - 1) {
      if (bottom == y + radius_.y) add(bottom, std::true_type());
      if (top > 0) add(top - 1, std::false_type());
    } else if (made_for != y) {
      std::ranges::fill(sums, WindowSums());
      for (int row = top; row <= bottom; ++row) add(row, std::true_type());
    }
  }
}

Word Judge::included(unsigned x, int y) const {
  Word bits = trial_.valid.row(y)[x / word_bits];
  if (trial_.question == Question::stands_out) bits &= ~trial_.tested.row(y)[x / word_bits];
  return bits >> (x % word_bits);
}

template <class Pixel>
void Judge::judge_run(ImageView<const Pixel> image, const Run& run) {
  sum_columns(image, run);
  const int y = static_cast<int>(run.row);
  const int reach = 2 * radius_.x;
  WindowSums window;
  for (int i = 0; i < reach; ++i) window += columns_[run.begin + i];
  for (int x = run.begin; x < run.end; ++x) {
    window += columns_[x + reach];
    if (rule_.answer(trial_.question, image.row(y)[x], window)) trial_.passed.set(x, y);
    window -= columns_[x];
  }
}

void Judge::advance_to(int end) {
  const std::vector<Run> runs = list_runs(trial_.tested, {.begin = next_row_, .end = end});
  next_row_ = std::max(next_row_, end);
  with_pixel_type(frame_.type, [&]<class Pixel>(Pixel) {
    for (const Run& run : runs) judge_run(frame_.as<Pixel>().crop(panel_), run);
  });
}

}  // namespace braggart::cpu
