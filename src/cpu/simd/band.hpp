/// The rows that the CPU works on at a time.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "braggart/settings.hpp"
#include "frame/bitmap.hpp"

namespace braggart::cpu {

struct RowRange {
  int begin = 0;
  int end = 0;
};

/// The rows that the windows of 16 rows reach, as floats, with a margin on either side. More would
/// waste less on the rows above and below, but fall out of the cache.
class Band {
 public:
  static constexpr int height = 16;
  static constexpr int most_rows = height + 2 * max_kernel_radius;

  /// Marks a pixel that is not summed. It adds as zero, yet can be told from one.
  static constexpr float left_out = -0.0F;

  /// Goes to the top of a panel.
  void reset(int width, Radius radius) {
    constexpr std::size_t line = 16;  // floats in a cache line
    // An odd number of lines, so that the rows of a column do not evict each other.
    const std::size_t pitch = round_up(width, word_bits) + max_kernel_radius + line;
    count_ = height + 2 * radius.y;
    memory_.assign((count_ + 2) * pitch + max_kernel_radius + line, left_out);
    void* start = memory_.data();
    std::size_t space = memory_.size() * sizeof(float);
    auto* first = static_cast<float*>(std::align(line * sizeof(float), 1, start, space));
    for (int i = 0; i < count_; ++i) rows_.at(i) = first + max_kernel_radius + i * pitch;
    spare_ = {rows_.at(count_ - 1) + pitch, rows_.at(count_ - 1) + 2 * pitch};
  }

  /// Two more rows with such margins, for sums down the columns.
  [[nodiscard]] std::array<float*, 2> spare_rows() const { return spare_; }

  /// Row 0 is the highest that the first row's windows reach.
  [[nodiscard]] float* operator[](int row) const { return rows_[row]; }

  /// Moves down by the height. The last rows are then to be filled in.
  void advance() { std::rotate(rows_.begin(), rows_.begin() + height, rows_.begin() + count_); }

 private:
  std::vector<float> memory_;
  std::array<float*, most_rows> rows_{};
  std::array<float*, 2> spare_{};
  int count_ = 0;
};

}  // namespace braggart::cpu
