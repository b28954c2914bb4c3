/// The rules of the two ring algorithms, for host and device.
///
/// Both take each ring's mean and deviation, clip its pixels to a window around the mean, and do
/// that again a few times. What is left sets the ring's threshold.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "spots/rings/quantiles.hpp"
#include "spots/rings/sums.hpp"

namespace braggart {

struct Spread {
  double mean = 0;
  double sigma = 0;

  /// Of at least one pixel.
  BRAGGART_HOST_DEVICE static Spread of(const Tally& tally) {
    // Both parts are exact, so the sum is rounded once.
    const double squares =
        static_cast<double>(static_cast<std::int64_t>(tally.squares >> 40)) * 0x1p40 +
        static_cast<double>(static_cast<std::int64_t>(tally.squares & 0xFF'FFFF'FFFF));
    const auto count = static_cast<double>(tally.count);
    const double mean = static_cast<double>(tally.sum) / count;
    return {.mean = mean, .sigma = std::sqrt(std::max(0.0, squares / count - mean * mean))};
  }
};

struct RingState {
  Spread spread;
  std::int64_t low = 0;  ///< The window; both ends are included.
  std::int64_t high = 0;
  std::int64_t threshold = 0;   ///< The least strong value.
  std::int64_t background = 0;  ///< The greatest that peakfinder8 takes as background.
};

/// What `adaptive` takes from all rings together.
struct FrameOdds {
  Spread pooled;
  double probability = 0;  ///< That a pixel of noise is strong.
  double z = 0;
  bool has_pixels = false;
};

struct RingRule {
  bool is_adaptive = true;
  double step = 1;              ///< The counts in one unit of a pixel. The rest is in those units.
  double gain = 1;              ///< What one photon makes.
  bool estimates_gain = false;  ///< If so, an engine puts each frame's own in its place.
  double false_pixels = 0;
  bool has_floor = false;  ///< This and the rest are peakfinder8's.
  double floor = 0;
  double min_snr = 0;
  int local_radius = 0;
  std::int64_t min_pixels = 0;
  bool operator==(const RingRule&) const = default;

  [[nodiscard]] BRAGGART_HOST_DEVICE int clips() const { return is_adaptive ? 2 : 4; }

  /// Takes the statistics of the pixels that the last window kept, and sets the next window. That
  /// always reaches 2 photons: clipping single ones would leave a faint ring a mean of 0.
  BRAGGART_HOST_DEVICE void narrow(RingState& ring, const Tally& kept) const {
    if (kept.count > 0) ring.spread = Spread::of(kept);
    const auto [mean, sigma] = ring.spread;
    if (is_adaptive) {
      const double photons = std::max(std::ceil((mean + 3 * sigma) / gain), 2.0);
      ring.low = whole(std::floor(mean - 3 * sigma));
      ring.high = whole((photons + 0.5) * gain);
      return;
    }
    // CrystFEL's window is open at both ends, and so would lose a ring of equal values.
    const double top = std::max({mean + min_snr * sigma, floor, 2.5 * gain});
    ring.background = whole(std::ceil(top)) - 1;
    ring.threshold = whole(std::floor(top)) + 1;
    ring.low = std::min(whole(std::floor(mean - min_snr * sigma)) + 1, whole(std::floor(mean)));
    ring.high = std::max(ring.background, whole(std::ceil(mean)));
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE FrameOdds odds(const Tally& all_kept) const {
    if (all_kept.count == 0) return {};
    const double probability =
        std::clamp(false_pixels / static_cast<double>(all_kept.count), 1e-9, 0.1);
    return {.pooled = Spread::of(all_kept),
            .probability = probability,
            .z = normal_quantile(probability),
            .has_pixels = true};
  }

  /// The last step of `adaptive`.
  BRAGGART_HOST_DEVICE void settle(RingState& ring, std::int64_t kept,
                                   const FrameOdds& odds) const {
    constexpr std::int64_t thin = 40;
    const Spread spread = kept < thin ? odds.pooled : ring.spread;
    ring.threshold = odds.has_pixels
                         ? whole(std::max(photon_limit(spread, odds.probability, odds.z),
                                          std::ceil(spread.mean + odds.z * spread.sigma)))
                         : nothing_is_strong;
  }

  /// The last step of peakfinder8. In a faint ring, photon noise passes 5 deviations on up to one
  /// pixel in 1,000, and such pixels make false peaks. Unless the user has set a floor, one is set
  /// here that noise reaches on one pixel in 10,000.
  BRAGGART_HOST_DEVICE void raise_floor(RingState& ring) const {
    constexpr double faint = 10;  // photons, as the variance shows them under any pedestal
    constexpr double probability = 1e-4;
    constexpr double z = 3.719;
    if (has_floor || ring.spread.sigma * ring.spread.sigma >= faint * gain * gain) return;
    const std::int64_t limit = whole(photon_limit(ring.spread, probability, z));
    ring.threshold = std::max(ring.threshold, limit);
    ring.background = std::max(ring.background, limit - 1);
  }

  /// As a threshold, it also keeps saturated pixels from being strong.
  static constexpr std::int64_t nothing_is_strong = INT64_MAX;

 private:
  /// The least value that photon noise reaches with no more than this probability, whose normal
  /// quantile is z.
  [[nodiscard]] BRAGGART_HOST_DEVICE double photon_limit(Spread spread, double probability,
                                                         double z) const {
    const double light = std::max(spread.mean, 0.0);
    const double photons = light > 0 ? poisson_quantile(light / gain, probability, z) : 1;
    const double variance = spread.sigma * spread.sigma;
    // Counts of 0 to 2 vary by at most twice their mean. More is read noise, which reaches 1.
    if (gain == 1) return variance > 2 * light ? std::max(photons, 2.0) : photons;
    // The limit lies halfway between two numbers of photons, and is widened by the read noise. A
    // single photon is never strong, as read noise blurs the mean of a very faint ring.
    const double reach = (std::max(photons, 2.0) - 0.5) * gain - light;
    const double read_variance = std::max(variance - gain * light, 0.0);
    return std::ceil(spread.mean + std::sqrt(reach * reach + z * z * read_variance));
  }

  BRAGGART_HOST_DEVICE static std::int64_t whole(double value) {
    return static_cast<std::int64_t>(value);
  }
};

}  // namespace braggart
