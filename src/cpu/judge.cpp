#include "cpu/judge.hpp"

#include <vector>

#include "core/pixel_range.hpp"

namespace braggart::cpu {
namespace {

/// Sums down the columns of a window, made only where they are asked for. A column that served the
/// row above slides down, so even a wholly tested frame costs two pixels a column.
template <class Pixel>
class ColumnSums {
 public:
  ColumnSums(ImageView<const Pixel> image, const Trial& trial, int reach)
      : image_(image), trial_(trial), reach_(reach), columns_(image.shape.width) {}

  WindowSums at(int x, int y) {
    if (x < 0 || x >= image_.shape.width) return {};
    Column& column = columns_[x];
    if (column.y == y) return column.sums;
    if (column.y == y - 1) {
      if (y + reach_ < image_.shape.height) column.sums += summand(x, y + reach_);
      if (y > reach_) column.sums -= summand(x, y - reach_ - 1);
    } else {
      WindowSums sums;
      const int end = std::min(y + reach_ + 1, image_.shape.height);
      for (int row = std::max(y - reach_, 0); row < end; ++row) sums += summand(x, row);
      column.sums = sums;
    }
    column.y = y;
    return column.sums;
  }

 private:
  struct Column {
    WindowSums sums;
    int y = -2;
  };

  [[nodiscard]] WindowSums summand(int x, int y) const {
    const Pixel value = image_.row(y)[x];
    const bool left_out = trial_.question == Question::stands_out && trial_.tested.test(x, y);
    const bool counts = trial_.valid.test(x, y) && !left_out && value <= largest_summand;
    return {static_cast<std::int32_t>(value), counts};
  }

  ImageView<const Pixel> image_;
  Trial trial_;
  int reach_;
  std::vector<Column> columns_;
};

template <class Pixel>
void judge_pixels(ImageView<const Pixel> image, const DispersionRule& rule, const Trial& trial) {
  const Radius radius = window_for(trial.question, rule.kernel);
  ColumnSums<Pixel> columns(image, trial, radius.y);
  for (int y = 0; y < image.shape.height; ++y) {
    for_each_run(trial.tested.row(y), image.shape.width, [&](int begin, int end) {
      WindowSums window;
      for (int x = begin - radius.x; x < begin + radius.x; ++x) window += columns.at(x, y);
      for (int x = begin; x < end; ++x) {
        window += columns.at(x + radius.x, y);
        if (rule.answer(trial.question, image.row(y)[x], window)) trial.passed.set(x, y);
        window -= columns.at(x - radius.x, y);
      }
    });
  }
}

}  // namespace

void judge(const AnyImageView& frame, const Rect& panel, const DispersionRule& rule,
           const Trial& trial) {
  with_pixel_type(frame.type, [&]<class Pixel>(Pixel) {
    judge_pixels(frame.as<Pixel>().crop(panel), rule, trial);
  });
}

}  // namespace braggart::cpu
