/// The usual time between triggers, from the first few of a run.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace braggart::timepix {

class TriggerBeat {
 public:
  /// Takes the time of the next trigger. One that does not come after the last adds no interval.
  void add(double time) {
    const std::optional<double> last = std::exchange(last_, time);
    if (last && time > *last && !is_settled()) intervals_.push_back(time - *last);
  }

  /// Whether further triggers would change nothing.
  [[nodiscard]] bool is_settled() const { return intervals_.size() == 9; }

  /// The median interval to four digits, so that jitter does not make the bins of two runs differ.
  [[nodiscard]] std::optional<double> period() const {
    if (intervals_.empty()) return std::nullopt;
    std::vector<double> sorted = intervals_;
    std::ranges::sort(sorted);
    const double median = sorted[sorted.size() / 2];
    const double step = std::pow(10, std::floor(std::log10(median)) - 3);
    return std::round(median / step) * step;
  }

 private:
  std::optional<double> last_;
  std::vector<double> intervals_;
};

}  // namespace braggart::timepix
