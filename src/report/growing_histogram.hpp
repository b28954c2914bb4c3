/// A histogram of values whose range is not known beforehand, in room that does not grow with them.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "report/json.hpp"

namespace braggart::report {

/// The bins' width is a power of two and their edges are multiples of it, so the result does not
/// depend on the order of the values.
class GrowingHistogram {
 public:
  /// A value that is not finite is passed over.
  void add(double value) {
    are_whole_ = are_whole_ && value == std::floor(value);
    const double bin = std::floor(value * bins_per_unit_) - first_;
    if (bin >= 0 && bin < static_cast<double>(counts_.size())) {
      ++counts_[static_cast<std::size_t>(bin)];
    } else if (std::isfinite(value)) {
      add_outside(value);
    }
  }

  /// The `low` and `high` ends times `scale`, a few hundred `counts` between them, and the
  /// `median`; or null if there are no values. If it `cuts_tail`, the last thousandth are only
  /// counted as `beyond`.
  [[nodiscard]] Json json(double scale, bool cuts_tail) const;

 private:
  void add_outside(double value);
  void double_width();

  double bins_per_unit_ = 1 << 16;
  double first_ = 0;  ///< The number of the first bin, counted from the one that starts at 0.
  std::vector<std::int64_t> counts_;
  bool are_whole_ = true;
};

}  // namespace braggart::report
