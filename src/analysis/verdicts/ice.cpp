#include "analysis/verdicts/ice.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "geometry/ice.hpp"

namespace braggart {
namespace {

/// The pixels of one or more rings that are not strong.
struct Background {
  double pixels = 0;
  double sum = 0;

  void add(const RingSums& ring) {
    pixels += static_cast<double>(ring.raw.count - ring.strong_count);
    sum += static_cast<double>(static_cast<std::int64_t>(ring.raw.sum - ring.strong_sum));
  }
  [[nodiscard]] double mean() const { return sum / pixels; }
};

/// How much higher the background is on a ring of ice than beside it.
struct Contrast {
  double ratio = 1;
  double error = 0;  ///< The standard error of the ratio.
  bool has_both_sides = false;
};

double upper_median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

class BackgroundProfile {
 public:
  BackgroundProfile(std::span<const RingSums> rings, double ring_width, double step)
      : rings_(rings), ring_width_(ring_width), step_(step) {}

  [[nodiscard]] std::optional<Contrast> contrast_at(double d) const {
    const double q = 2 * std::numbers::pi / d;
    const Background band = between(q - 0.015, q + 0.015);
    const Background inner = between(q - 0.055, q - 0.025);
    const Background outer = between(q + 0.025, q + 0.055);
    const Background beside{.pixels = inner.pixels + outer.pixels, .sum = inner.sum + outer.sum};
    if (band.pixels == 0 || beside.sum <= 0) return std::nullopt;
    const double variance = std::max(beside.mean() / step_, variance_near(q));
    return Contrast{
        .ratio = band.mean() / beside.mean(),
        .error = std::sqrt(variance / band.pixels + variance / beside.pixels) / beside.mean(),
        .has_both_sides = inner.pixels > 0 && outer.pixels > 0};
  }

 private:
  /// The first ring whose centre is at q or beyond.
  [[nodiscard]] std::size_t ring_from(double q) const {
    return static_cast<std::size_t>(
        std::clamp(std::ceil(q / ring_width_ - 0.5), 0.0, static_cast<double>(rings_.size())));
  }

  [[nodiscard]] Background between(double low, double high) const {
    Background background;
    for (std::size_t i = ring_from(low); i < ring_from(high); ++i) background.add(rings_[i]);
    return background;
  }

  /// The variance of a pixel, as the scatter of the rings' means about their neighbours' shows it.
  /// So it takes in the gain, the read noise and the weak parts of Bragg spots.
  [[nodiscard]] double variance_near(double q) const {
    constexpr double reach = 0.2;
    constexpr double median_of_chi_squared = 0.455;
    std::vector<double> squares;
    for (std::size_t i = ring_from(q - reach); i + 2 < ring_from(q + reach); ++i) {
      std::array<Background, 3> three;
      for (std::size_t k = 0; k < three.size(); ++k) three[k].add(rings_[i + k]);
      const auto& [before, own, after] = three;
      if (before.pixels == 0 || own.pixels == 0 || after.pixels == 0) continue;
      const double bend = before.mean() - 2 * own.mean() + after.mean();
      squares.push_back(bend * bend / (1 / before.pixels + 4 / own.pixels + 1 / after.pixels));
    }
    return squares.empty() ? 0 : upper_median(std::move(squares)) / median_of_chi_squared;
  }

  std::span<const RingSums> rings_;
  double ring_width_;
  double step_;  ///< The counts in one unit of the sums.
};

/// Whether most of these rings are there. Going by most of them ignores a chance Bragg peak on one.
bool stand_out(std::vector<Contrast> rings, std::size_t fewest) {
  constexpr double least_ratio = 1.05;
  constexpr double ratio_without_ice = 1.03;  // as high as the curve of a water ring takes it
  constexpr double deviations = 4;
  // With a shoulder on one side only, a slope would pass for a ring.
  std::erase_if(rings, [](const Contrast& ring) { return !ring.has_both_sides; });
  if (rings.size() < fewest) return false;
  // The median of n normal values has a standard error of about sqrt(pi / 2 n).
  const double margin =
      deviations * std::sqrt(std::numbers::pi / 2 / static_cast<double>(rings.size()));
  const auto is_there = [&](const Contrast& ring) {
    return ring.ratio > std::max(least_ratio, ratio_without_ice + margin * ring.error);
  };
  return 2 * std::ranges::count_if(rings, is_there) > std::ssize(rings);
}

}  // namespace

std::optional<IceVerdict> judge_ice(std::span<const RingSums> rings, double ring_width,
                                    double step) {
  if (ring_width == 0) return std::nullopt;
  const BackgroundProfile profile(rings, ring_width, step);
  std::vector<Contrast> hexagonal;
  std::vector<Contrast> cubic;
  for (const double d : strong_ice_rings) {
    const std::optional<Contrast> contrast = profile.contrast_at(d);
    if (!contrast) continue;
    hexagonal.push_back(*contrast);
    if (std::ranges::count(cubic_ice_rings, d) > 0) cubic.push_back(*contrast);
  }
  if (hexagonal.empty()) return std::nullopt;
  // The largest ratio would be fooled by a Bragg peak, so the score is the median.
  std::ranges::sort(hexagonal, {}, &Contrast::ratio);
  return IceVerdict{.score = std::midpoint(hexagonal[hexagonal.size() / 2].ratio,
                                           hexagonal[(hexagonal.size() - 1) / 2].ratio),
                    .is_iced = stand_out(hexagonal, 1) || stand_out(cubic, 2)};
}

void CrystalSpots::add(std::optional<double> d) {
  // Beyond this the rings crowd together, until most spots of any crystal are on one.
  constexpr double finest = 1.5;
  ++(d && *d > finest && is_on_ice_ring(*d) ? on_ice_ : off_ice_);
}

std::int64_t CrystalSpots::count() const {
  // The rings hold at most a fifth of a crystal's spots. Three quarters of them, and 12 or more,
  // would then lie there on fewer than one frame in 100,000.
  constexpr std::int64_t enough_to_tell = 12;
  const bool is_ice = on_ice_ >= enough_to_tell && on_ice_ >= 3 * off_ice_;
  return is_ice ? off_ice_ : on_ice_ + off_ice_;
}

}  // namespace braggart
