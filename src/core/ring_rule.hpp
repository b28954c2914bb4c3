/// The rules of the two ring algorithms, for host and device.
///
/// Both take each ring's mean and deviation, clip its pixels to a window around the mean, and do
/// that again a few times. What is left sets the ring's threshold.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/quantiles.hpp"
#include "core/ring_sums.hpp"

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
  double false_pixels = 0;
  double floor = 0;  ///< This and the rest are peakfinder8's.
  double min_snr = 0;
  int local_radius = 0;
  std::int64_t min_pixels = 0;
  bool operator==(const RingRule&) const = default;

  [[nodiscard]] BRAGGART_HOST_DEVICE int clips() const { return is_adaptive ? 2 : 4; }

  /// Takes the statistics of the pixels that the last window kept, and sets the next window. That
  /// always reaches 2: clipping single photons would leave a faint ring a mean of 0.
  BRAGGART_HOST_DEVICE void narrow(RingState& ring, const Tally& kept) const {
    if (kept.count > 0) ring.spread = Spread::of(kept);
    const auto [mean, sigma] = ring.spread;
    if (is_adaptive) {
      ring.low = whole(std::floor(mean - 3 * sigma));
      ring.high = whole(std::max(std::ceil(mean + 3 * sigma), 2.0));
      return;
    }
    // CrystFEL's window is open at both ends, and so would lose a ring of equal values.
    const double top = std::max({mean + min_snr * sigma, floor, 2.5});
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
  BRAGGART_HOST_DEVICE static void settle(RingState& ring, std::int64_t kept,
                                          const FrameOdds& odds) {
    constexpr std::int64_t thin = 40;
    const auto [mean, sigma] = kept < thin ? odds.pooled : ring.spread;
    const double by_counting = mean > 0 ? poisson_quantile(mean, odds.probability, odds.z) : 1;
    ring.threshold = odds.has_pixels
                         ? whole(std::max(by_counting, std::ceil(mean + odds.z * sigma)))
                         : nothing_is_strong;
  }

  /// As a threshold, it also keeps saturated pixels from being strong.
  static constexpr std::int64_t nothing_is_strong = INT64_MAX;

 private:
  BRAGGART_HOST_DEVICE static std::int64_t whole(double value) {
    return static_cast<std::int64_t>(value);
  }
};

}  // namespace braggart
