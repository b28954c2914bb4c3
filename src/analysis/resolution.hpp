/// DIALS's three estimates of how far a frame diffracts.
#pragma once

#include <vector>

#include "braggart/metrics.hpp"

namespace braggart {

struct ResolvedSpot {
  double d = 0;
  double intensity = 0;
  bool is_ice = false;
};

/// Fills in the estimates and their noisiness, where the spots allow them.
void estimate_resolution(std::vector<ResolvedSpot> spots, SpotMetrics& metrics);

}  // namespace braggart
