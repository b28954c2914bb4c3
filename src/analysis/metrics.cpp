#include "analysis/metrics.hpp"

namespace braggart {

SpotMetrics spot_metrics(std::vector<ResolvedSpot> spots) {
  SpotMetrics metrics;
  for (const ResolvedSpot& spot : spots) {
    ++metrics.n_spots_total;
    if (spot.d > 4) ++metrics.n_spots_4a;
    if (spot.is_ice) continue;
    ++metrics.n_spots_no_ice;
    metrics.total_intensity += spot.intensity;
  }
  if (metrics.n_spots_no_ice > 10) estimate_resolution(std::move(spots), metrics);
  return metrics;
}

Profile profile_of(std::span<const RingSums> rings, const RingTable& table, double ring_width,
                   double step) {
  Profile profile{.ring_width = ring_width, .rings = std::vector<ProfileRing>(rings.size())};
  for (std::size_t i = 0; i < rings.size(); ++i) {
    const CorrectionUnits& unit = table.units()[i];
    profile.rings[i] = {
        .pixels = static_cast<std::int64_t>(rings[i].raw.count),
        .sum = static_cast<std::int64_t>(rings[i].raw.sum),
        .weight = static_cast<double>(rings[i].weight) * unit.weight,
        .corrected = static_cast<double>(rings[i].corrected.value()) * unit.inverse * step,
        .corrected_squares = static_cast<double>(rings[i].corrected_squares.value()) *
                             unit.inverse * unit.inverse * step * step,
        .step = step};
  }
  return profile;
}

}  // namespace braggart
