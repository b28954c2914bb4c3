/// The histogram of the clusters' times of flight.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "braggart/hit_histograms.hpp"

namespace braggart {

class FlightSpectrum {
 public:
  /// Throws a SettingError if the bins make no sense, or if neither they nor the input say where
  /// they end.
  FlightSpectrum(const FlightBins& bins, const HitFacts& facts);

  /// Counts a time of flight, and returns its bin or -1.
  int add(double time) {
    const bool is_inside = time >= edges_.front() && time <= edges_.back();
    if (!is_inside) [[unlikely]] {
      ++(std::isnan(time) ? unknown_ : outside_);
      return -1;
    }
    const int last = bins() - 1;
    int bin = is_logarithmic_
                  ? search(time)
                  : std::min(static_cast<int>((time - edges_.front()) * bins_per_ns_), last);
    // Rounding may have put it beside its bin.
    if (time < edges_[bin]) --bin;
    if (bin < last && time >= edges_[bin + 1]) ++bin;
    ++counts_[bin];
    return bin;
  }

  [[nodiscard]] int bins() const { return static_cast<int>(counts_.size()); }

  /// Each bin's start and end in ns, and its count.
  [[nodiscard]] std::string csv() const;

  /// Each bin's start in seconds and its count, as the programs of neutron imaging read them.
  [[nodiscard]] std::string shutter_times() const;

  /// A warning if a thousandth of the clusters or more are in no bin; else empty.
  [[nodiscard]] std::string describe_losses() const;

 private:
  [[nodiscard]] int search(double time) const;

  std::vector<double> edges_;
  std::vector<std::int64_t> counts_;
  bool is_logarithmic_;
  double bins_per_ns_ = 0;
  std::int64_t outside_ = 0;
  std::int64_t unknown_ = 0;
};

}  // namespace braggart
