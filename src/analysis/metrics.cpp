#include "analysis/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/ice.hpp"

namespace braggart {
namespace {

/// The mean count of the pixels that are not strong, in rings whose centres are this far from q.
std::optional<double> mean_count(std::span<const RingSums> rings, double ring_width, double q,
                                 double nearest, double furthest) {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
  const auto first = static_cast<std::size_t>(std::clamp((q - furthest) / ring_width, 0.0, 1e9));
  for (std::size_t i = first;
       i < rings.size() && static_cast<double>(i) * ring_width <= q + furthest; ++i) {
    const double distance = std::abs((static_cast<double>(i) + 0.5) * ring_width - q);
    if (distance < nearest || distance > furthest) continue;
    count += rings[i].raw.count - rings[i].strong_count;
    sum += rings[i].raw.sum - rings[i].strong_sum;
  }
  if (count == 0) return std::nullopt;
  return static_cast<double>(static_cast<std::int64_t>(sum)) / static_cast<double>(count);
}

}  // namespace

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

Profile profile_of(std::span<const RingSums> rings, const RingTable& table, double ring_width) {
  Profile profile{.ring_width = ring_width, .rings = std::vector<ProfileRing>(rings.size())};
  for (std::size_t i = 0; i < rings.size(); ++i) {
    const CorrectionUnits& unit = table.units()[i];
    profile.rings[i] = {
        .pixels = static_cast<std::int64_t>(rings[i].raw.count),
        .sum = static_cast<std::int64_t>(rings[i].raw.sum),
        .weight = static_cast<double>(rings[i].weight) * unit.weight,
        .corrected = static_cast<double>(rings[i].corrected.value()) * unit.inverse,
        .corrected_squares =
            static_cast<double>(rings[i].corrected_squares.value()) * unit.inverse * unit.inverse};
  }
  return profile;
}

std::optional<double> ice_score(std::span<const RingSums> rings, double ring_width) {
  if (ring_width == 0) return std::nullopt;
  // The largest ratio would be fooled by a Bragg peak, so this is the median.
  std::vector<double> ratios;
  for (const double d : strong_ice_rings) {
    const double q = 2 * std::numbers::pi / d;
    const std::optional<double> band = mean_count(rings, ring_width, q, 0, 0.015);
    const std::optional<double> shoulders = mean_count(rings, ring_width, q, 0.025, 0.055);
    if (band && shoulders > 0) ratios.push_back(*band / shoulders.value_or(1));
  }
  if (ratios.empty()) return std::nullopt;
  std::ranges::sort(ratios);
  return std::midpoint(ratios[ratios.size() / 2], ratios[(ratios.size() - 1) / 2]);
}

}  // namespace braggart
