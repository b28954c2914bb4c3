/// The exact rules, applied to the pixels of a panel that a bitmap picks.
#pragma once

#include <vector>

#include "cpu/simd/simd.hpp"
#include "frame/image.hpp"
#include "spots/dispersion.hpp"

namespace braggart::cpu {

struct Trial {
  Question question = Question::strong;
  BitmapView tested;
  BitmapView valid;
  BitmapTarget passed;  ///< Bits are set here, and never cleared.
};

/// Sums down the windows of a panel's columns, with empty ones on either side.
struct ColumnSums {
  static constexpr int block = 8;  ///< The columns that are summed together.

  ColumnSums(int width, int margin);

  std::vector<std::int32_t> counts;
  std::vector<std::int64_t> sums;
  std::vector<std::uint64_t> squares;
  std::vector<int> rows;  ///< The row that each block was last made for.
};

struct JudgeJob {
  AnyImageView frame;
  Rect panel;
  DispersionRule rule;
  Trial trial;
};

/// Takes a panel's rows from the top down.
class Judge {
 public:
  Judge(const JudgeJob& job, Simd simd);

  /// Judges the rows above `end` that are still to do. The bitmaps must be ready as far as their
  /// windows reach.
  void advance_to(int end);

 private:
  JudgeJob job_;
  Simd simd_;
  int next_row_ = 0;
  ColumnSums columns_;
};

}  // namespace braggart::cpu
