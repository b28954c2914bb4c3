#include "report/growing_histogram.hpp"

#include <algorithm>
#include <numeric>

namespace braggart::report {

void GrowingHistogram::double_width() {
  const double first = std::floor(first_ / 2);
  const auto lead = static_cast<std::size_t>(first_ - 2 * first);
  std::vector<std::int64_t> pairs((lead + counts_.size() + 1) / 2);
  for (std::size_t i = 0; i < counts_.size(); ++i) pairs[(lead + i) / 2] += counts_[i];
  counts_ = std::move(pairs);
  first_ = first;
  bins_per_unit_ /= 2;
}

void GrowingHistogram::add_outside(double value) {
  constexpr double most_bins = 1 << 14;
  constexpr double furthest_bin = 0x1p50;  // so that a double tells it from the next
  for (;; double_width()) {
    const double bin = std::floor(value * bins_per_unit_);
    if (std::abs(bin) > furthest_bin) continue;
    if (counts_.empty()) first_ = bin;
    const double first = std::min(first_, bin);
    const double end = std::max(first_ + static_cast<double>(counts_.size()), bin + 1);
    if (end - first > most_bins) continue;
    counts_.insert(counts_.begin(), static_cast<std::size_t>(first_ - first), 0);
    counts_.resize(static_cast<std::size_t>(end - first));
    first_ = first;
    ++counts_[static_cast<std::size_t>(bin - first)];
    return;
  }
}

Json GrowingHistogram::json(double scale, bool cuts_tail) const {
  constexpr std::size_t most_shown = 300;
  if (counts_.empty()) return {};
  std::vector<std::int64_t> sums(counts_.size());
  std::partial_sum(counts_.begin(), counts_.end(), sums.begin());
  const auto bin_of_rank = [&](std::int64_t rank) {
    return std::ranges::lower_bound(sums, rank) - sums.begin();
  };
  const double median =
      (first_ + static_cast<double>(bin_of_rank((sums.back() + 1) / 2))) / bins_per_unit_;

  GrowingHistogram shown = *this;
  if (cuts_tail) shown.counts_.resize(bin_of_rank(sums.back() - sums.back() / 1000) + 1);
  const std::int64_t beyond = sums.back() - sums[shown.counts_.size() - 1];
  while (shown.counts_.size() > most_shown || (are_whole_ && shown.bins_per_unit_ > 1))
    shown.double_width();
  const double width = scale / shown.bins_per_unit_;
  // A whole value stands in the middle of its bin.
  const double low =
      shown.first_ * width - (are_whole_ && shown.bins_per_unit_ == 1 ? scale / 2 : 0);
  return {{"low", low},
          {"high", low + static_cast<double>(shown.counts_.size()) * width},
          {"counts", shown.counts_},
          {"median", median * scale},
          {"beyond", beyond}};
}

}  // namespace braggart::report
