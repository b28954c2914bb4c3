#include "hits/run/hot_pixels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/option.hpp"
#include "hits/timepix.hpp"

namespace braggart {

HotPixelCensus::HotPixelCensus(const ClusterRunStart& start)
    : is_timepix_(start.is_timepix), gap_(start.input.timepix.gap) {
  const int side = timepix::chip_side * (start.input.timepix.layout == ChipLayout::quad ? 2 : 1);
  sensor_ = is_timepix_ ? Rect{0, 0, side, side} : Rect{INT32_MAX, INT32_MAX, INT32_MIN, INT32_MIN};
}

void HotPixelCensus::add(std::span<const Cluster> clusters) {
  if (is_timepix_) {
    add_samples(clusters);
  } else {
    add_all(clusters);
  }
}

void HotPixelCensus::add_all(std::span<const Cluster> clusters) {
  clusters_ += std::ssize(clusters);
  for (const Cluster& cluster : clusters) {
    sensor_ = {std::min(sensor_.x0, cluster.x0), std::min(sensor_.y0, cluster.y0),
               std::max(sensor_.x1, cluster.x1), std::max(sensor_.y1, cluster.y1)};
    // A tracker's noisy pixels often fire in pairs or fours.
    const std::int64_t width = std::int64_t{cluster.x1} - cluster.x0;
    const std::int64_t height = std::int64_t{cluster.y1} - cluster.y0;
    if (width > 2 || height > 2 || cluster.size < width * height) continue;
    for (std::int64_t i = 0; i < width * height; ++i) {
      ExactTally& tally = pixels_[{cluster.module, cluster.x0 + i % width, cluster.y0 + i / width}];
      ++tally.samples;
      tally.clusters += 1 / static_cast<double>(width * height);
    }
  }
}

void HotPixelCensus::add_samples(std::span<const Cluster> clusters) {
  constexpr std::int64_t fully_counted = 1 << 15;
  const auto without_gap = [&](int place) {
    return place - (place < timepix::chip_side ? 0 : gap_);
  };
  const std::int64_t first = std::exchange(clusters_, clusters_ + std::ssize(clusters));
  while (next_sample_ < clusters_) {
    const Cluster& cluster = clusters[next_sample_ - first];
    const std::int64_t stride = 1 + next_sample_ / fully_counted;
    next_sample_ += stride;
    if (cluster.x1 - cluster.x0 > 1 || cluster.y1 - cluster.y0 > 1) continue;
    std::vector<Tally>& tallies = chips_[cluster.module];
    tallies.resize(sensor_.shape().pixels());
    Tally& tally = tallies[without_gap(cluster.y0) * sensor_.x1 + without_gap(cluster.x0)];
    ++tally.samples;
    tally.clusters += static_cast<float>(stride);
  }
}

std::int64_t HotPixelCensus::samples_at(const PixelBlock& pixel) const {
  if (is_timepix_) return chips_.at(pixel.module)[pixel.y * sensor_.x1 + pixel.x].samples;
  const auto found = pixels_.find(pixel);
  return found == pixels_.end() ? 0 : found->second.samples;
}

/// A beam lights up the neighbours too. Their median is used, since some may be hot as well.
bool HotPixelCensus::is_hot(const PixelBlock& pixel) const {
  constexpr std::int64_t least_ratio = 30;
  const std::int64_t own = samples_at(pixel);
  if (own < least_ratio) return false;
  const bool is_strip = sensor_.y1 - 1 == sensor_.y0;
  const int reach = is_strip ? 4 : 1;
  std::vector<std::int64_t> around;
  for (std::int64_t y = pixel.y - 1; y <= pixel.y + 1; ++y) {
    for (std::int64_t x = pixel.x - reach; x <= pixel.x + reach; ++x) {
      if (x >= sensor_.x0 && x < sensor_.x1 && y >= sensor_.y0 && y < sensor_.y1)
        around.push_back(samples_at({pixel.module, x, y}));
    }
  }
  std::ranges::sort(around);
  return own >= least_ratio * (around[(around.size() - 1) / 2] + 1);
}

std::vector<HotPixel> HotPixelCensus::hot_pixels() const {
  std::vector<HotPixel> hot;
  const auto judge = [&](const PixelBlock& pixel, double share) {
    if (is_hot(pixel))
      hot.push_back({pixel.module, static_cast<int>(pixel.x), static_cast<int>(pixel.y), share});
  };
  for (const auto& [chip, tallies] : chips_) {
    for (int i = 0; i < std::ssize(tallies); ++i) {
      if (tallies[i].samples > 0)
        judge({chip, i % sensor_.x1, i / sensor_.x1},
              tallies[i].clusters / static_cast<double>(next_sample_));
    }
  }
  for (const auto& [pixel, tally] : pixels_)
    judge(pixel, tally.clusters / static_cast<double>(clusters_));
  std::ranges::sort(hot, {}, [](const HotPixel& pixel) {
    return std::tuple(-pixel.share, pixel.module, pixel.y, pixel.x);
  });
  return hot;
}

std::string describe_hot_pixels(std::span<const HotPixel> pixels, const ClusterRunStart& start) {
  constexpr std::size_t most_named = 5;
  double share = 0;
  for (const HotPixel& pixel : pixels) share += pixel.share;
  if (share < 0.01) return {};
  std::string names;
  for (const HotPixel& pixel : pixels.first(std::min(pixels.size(), most_named))) {
    names += fmt::format("{}({}, {})", names.empty() ? "" : ", ", pixel.x, pixel.y);
    if (start.input.timepix.layout == ChipLayout::separate)
      names += fmt::format(" on {} {}", start.is_timepix ? "chip" : "module", pixel.module);
  }
  if (pixels.size() > most_named) names += fmt::format(" and {} more", pixels.size() - most_named);
  return fmt::format(
      "hot pixels make {:.0f}% of the clusters: {}. {} hot.csv lists them, and {} hot.csv then "
      "leaves them out",
      100 * share, names, option("write_hot_mask"), option("mask"));
}

}  // namespace braggart
