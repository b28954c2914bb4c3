/// Which spots are kept.
#pragma once

#include <cstdint>

#include "analysis/spot_figures.hpp"
#include "braggart/settings.hpp"
#include "options/defaults.hpp"

namespace braggart {

class Filter {
 public:
  /// `exclude_ice` needs the detector's geometry.
  Filter(const Settings& settings, const Detector& detector);

  /// The first filter that the spot fails, if any.
  [[nodiscard]] std::optional<Rejection> rejection_of(const Spot& spot,
                                                      bool is_too_weak = false) const;

  /// Whether to keep the spot. Either way it is counted.
  bool keeps(const Spot& spot, SpotCounts& counts, bool is_too_weak = false) const;

  [[nodiscard]] bool is_too_small(std::int64_t pixels) const { return pixels < limits_.min_size; }
  [[nodiscard]] bool is_too_large(const Spot& spot) const { return spot.pixels > limits_.max_size; }

 private:
  SpotLimits limits_;
  std::optional<SpotFigures> for_ice_;
};

}  // namespace braggart
