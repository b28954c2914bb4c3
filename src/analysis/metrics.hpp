/// The verdict on a frame: from its spots, and from the sums of its rings.
#pragma once

#include <span>

#include "analysis/resolution.hpp"
#include "spots/rings/sums.hpp"
#include "spots/rings/table.hpp"

namespace braggart {

/// Of the spots that pass every filter but the one for ice.
SpotMetrics spot_metrics(std::vector<ResolvedSpot> spots);

/// `ring_width` is in 1/Angstrom; 0 for a caller's rings.
Profile profile_of(std::span<const RingSums> rings, const RingTable& table, double ring_width,
                   double step = 1);

}  // namespace braggart
