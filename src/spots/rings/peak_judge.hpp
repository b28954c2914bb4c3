/// The steps of peakfinder8 that judge a candidate by its surroundings, for host and device.
#pragma once

#include "spots/engine.hpp"
#include "spots/rings/pixels.hpp"

namespace braggart {

/// A candidate's first centre, from the corner of its box, weighted by 256 |v - mean|.
struct PeakCentre {
  std::uint64_t weight = 0;
  std::uint64_t x = 0;
  std::uint64_t y = 0;
  std::uint64_t inner_runs = 0;  ///< Those with a pixel off the panel's outermost rows and columns.
};

/// The pixel that a candidate's background lies around.
struct PeakSite {
  int panel = -1;  ///< None for a candidate that is too small, or all on the edge.
  int x = 0;
  int y = 0;
};

/// The pixels of that background, or some of them.
struct Surroundings {
  Tally tally;
  std::int64_t largest = 0;

  BRAGGART_HOST_DEVICE void add(const Surroundings& more) {
    tally = {.count = tally.count + more.tally.count,
             .sum = tally.sum + more.tally.sum,
             .squares = tally.squares + more.tally.squares};
    largest = std::max(largest, more.largest);
  }
};

template <class Pixel>
struct PeakJudge {
  ImageView<const Pixel> frame;
  const PanelSlot* panels;
  RingView table;
  const RingState* rings;
  PixelRange range;
  RingRule rule;

  template <class Update>
  BRAGGART_HOST_DEVICE void add_run(const Run& run, const Component& candidate,
                                    PeakCentre& centre) const {
    if (candidate.pixels < rule.min_pixels) return;
    const PanelSlot& panel = panels[candidate.panel];
    const int y = static_cast<int>(run.row) - panel.first_row;
    std::uint64_t weight = 0;
    std::uint64_t moment = 0;
    for (int x = run.begin; x < run.end; ++x) {
      const auto mean =
          static_cast<std::int64_t>(std::floor(256 * ring_at(panel, x, y)->spread.mean + 0.5));
      const std::int64_t excess = 256 * counted_value(pixel_at(panel, x, y), range.high) - mean;
      const std::uint64_t own = std::max<std::int64_t>(excess < 0 ? -excess : excess, 1);
      weight += own;
      moment += own * (x - candidate.x0);
    }
    Update::add(centre.weight, weight);
    Update::add(centre.x, moment);
    Update::add(centre.y, weight * (y - candidate.y0));
    const auto [width, height] = panel.area.shape();
    if (y > 0 && y < height - 1 && std::max<int>(run.begin, 1) < std::min<int>(run.end, width - 1))
      Update::add(centre.inner_runs, std::uint64_t{1});
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE static PeakSite site_of(const Component& candidate,
                                                             const PeakCentre& centre) {
    if (centre.inner_runs == 0 || centre.weight == 0) return {};
    const auto rounded = [&](std::uint64_t moment, std::uint32_t first, std::uint32_t end) {
      return static_cast<int>(
          first +
          std::min<std::uint64_t>((moment + centre.weight / 2) / centre.weight, end - 1 - first));
    };
    return {.panel = static_cast<int>(candidate.panel),
            .x = rounded(centre.x, candidate.x0, candidate.x1),
            .y = rounded(centre.y, candidate.y0, candidate.y1)};
  }

  /// From every `step`-th pixel of the square around the site, starting at the `first`.
  [[nodiscard]] BRAGGART_HOST_DEVICE Surroundings surroundings(const PeakSite& site, int first = 0,
                                                               int step = 1) const {
    const PanelSlot& panel = panels[site.panel];
    const auto [width, height] = panel.area.shape();
    const int reach = 2 * rule.local_radius;
    Surroundings found;
    for (int i = first; i < 4 * reach * reach; i += step) {
      const int across = i % (2 * reach) - reach;
      const int down = i / (2 * reach) - reach;
      const int x = site.x + across;
      const int y = site.y + down;
      if (across * across + down * down > reach * reach || x < 0 || x >= width || y < 0 ||
          y >= height)
        continue;
      const std::int64_t value = pixel_at(panel, x, y);
      const RingState* ring = ring_at(panel, x, y);
      if (ring != nullptr && range.is_valid(value) && value <= ring->background)
        found.add({.tally = {1, value, Int128{value} * value}, .largest = value});
    }
    return found;
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE PeakVerdict judge(const Component& candidate,
                                                       const PeakSite& site,
                                                       const Surroundings& found) const {
    const auto& [around, largest] = found;
    const RingState* own_ring = ring_at(panels[site.panel], site.x, site.y);
    const Spread local = around.count > 0
                             ? Spread::of(around)
                             : Spread{.mean = own_ring != nullptr ? own_ring->spread.mean : 0};
    // CrystFEL takes this where there is no background, but loses a peak whose background is even.
    const double noise = local.sigma > 1e-10 ? local.sigma : 0.01 / rule.step;
    const double background = candidate.pixels * local.mean;
    const double intensity =
        static_cast<double>(static_cast<std::int64_t>(candidate.sum)) - background;
    const double height =
        std::max(0.0, static_cast<double>(Peak::value(candidate.peak)) - local.mean);
    return {.background = background,
            .is_peak = intensity / noise >= rule.min_snr &&
                       height >= static_cast<double>(largest) - local.mean};
  }

 private:
  [[nodiscard]] BRAGGART_HOST_DEVICE std::int64_t pixel_at(const PanelSlot& panel, int x,
                                                           int y) const {
    return frame.row(panel.area.y0 + y)[panel.area.x0 + x];
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE const RingState* ring_at(const PanelSlot& panel, int x,
                                                              int y) const {
    const std::uint16_t ring = table.ring_at(panel.area.x0 + x, panel.area.y0 + y);
    return ring == no_ring ? nullptr : rings + ring;
  }
};

}  // namespace braggart
