#include "analysis/spots.hpp"

#include <algorithm>
#include <tuple>

namespace braggart {
namespace {

void add_wrapping(std::int64_t& sum, std::int64_t term) {
  sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(sum) + term);
}

}  // namespace

Spot spot_from(const Component& component, std::int64_t z) {
  return {
      .pixels = component.pixels,
      .sum = static_cast<std::int64_t>(component.sum),
      .sum_x = static_cast<std::int64_t>(component.sum_x),
      .sum_y = static_cast<std::int64_t>(component.sum_y),
      .sum_z = static_cast<std::int64_t>(component.sum * z),
      .peak_value = Peak::value(component.peak),
      .peak = {.x = Peak::x(component.peak), .y = Peak::y(component.peak), .z = z},
      .begin = {.x = static_cast<int>(component.x0), .y = static_cast<int>(component.y0), .z = z},
      .end = {.x = static_cast<int>(component.x1), .y = static_cast<int>(component.y1), .z = z + 1},
      .panel = static_cast<int>(component.panel),
      .saturated = component.saturated != 0};
}

std::vector<Spot> spots_from(const FrameResult& result, const Layout& layout, std::int64_t z) {
  std::vector<Spot> spots;
  spots.reserve(result.components.size());
  for (const Component& component : result.components) spots.push_back(spot_from(component, z));
  for (std::size_t i = 0; i < result.verdicts.size(); ++i)
    spots[i].background = result.verdicts[i].background;
  if (result.values.empty()) return spots;
  for (auto value = result.values.begin(); const Run& run : result.runs) {
    Spot& spot = spots[run.component];
    spot.strong_pixels.reserve(spot.pixels);
    const int y = static_cast<int>(run.row) - layout.panels[spot.panel].first_row;
    for (int x = run.begin; x < run.end; ++x)
      spot.strong_pixels.push_back({.place = {x, y, z}, .value = *value++});
  }
  return spots;
}

std::vector<Rect> strong_runs_of(const FrameResult& result, const Layout& layout) {
  std::vector<Rect> runs;
  runs.reserve(result.runs.size());
  for (const Run& run : result.runs) {
    const auto& [area, first_row] = layout.panels[result.components[run.component].panel];
    const int y = area.y0 + static_cast<int>(run.row) - first_row;
    runs.push_back({area.x0 + run.begin, y, area.x0 + run.end, y + 1});
  }
  return runs;
}

void merge(Spot& whole, const Spot& part) {
  whole.pixels += part.pixels;
  add_wrapping(whole.sum, part.sum);
  add_wrapping(whole.sum_x, part.sum_x);
  add_wrapping(whole.sum_y, part.sum_y);
  add_wrapping(whole.sum_z, part.sum_z);
  const auto rank = [](const Spot& spot) {
    return std::tuple(-spot.peak_value, spot.peak.z, spot.peak.y, spot.peak.x);
  };
  if (rank(part) < rank(whole)) {
    whole.peak_value = part.peak_value;
    whole.peak = part.peak;
  }
  whole.begin = {.x = std::min(whole.begin.x, part.begin.x),
                 .y = std::min(whole.begin.y, part.begin.y),
                 .z = std::min(whole.begin.z, part.begin.z)};
  whole.end = {.x = std::max(whole.end.x, part.end.x),
               .y = std::max(whole.end.y, part.end.y),
               .z = std::max(whole.end.z, part.end.z)};
  whole.saturated |= part.saturated;
  whole.strong_pixels.insert(whole.strong_pixels.end(), part.strong_pixels.begin(),
                             part.strong_pixels.end());
}

void sort_strong_pixels(Spot& spot) {
  std::ranges::sort(spot.strong_pixels, {}, [](const StrongPixel& pixel) {
    return std::tuple(pixel.place.z, pixel.place.y, pixel.place.x);
  });
}

}  // namespace braggart
