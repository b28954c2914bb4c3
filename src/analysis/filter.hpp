/// Which spots are kept.
#pragma once

#include <cstdint>

#include "braggart/settings.hpp"
#include "braggart/spot.hpp"

namespace braggart {

class Filter {
 public:
  Filter(const SpotFilter& settings, const Detector& detector)
      : min_size_(min_spot_size(settings, detector)),
        max_size_(settings.max_spot_size),
        max_separation_(settings.max_separation) {}

  /// Whether to keep the spot. Either way it is counted.
  bool keeps(const Spot& spot, SpotCounts& counts) const;

  [[nodiscard]] bool is_too_large(const Spot& spot) const { return spot.pixels > max_size_; }

 private:
  std::int64_t min_size_;
  std::int64_t max_size_;
  double max_separation_;
};

}  // namespace braggart
