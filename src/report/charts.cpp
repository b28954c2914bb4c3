#include "report/charts.hpp"

#include <numeric>

#include "analysis/mean_profile.hpp"
#include "base/portable.hpp"
#include "braggart/error.hpp"
#include "formats/results/centring.hpp"
#include "geometry/ice.hpp"

namespace braggart::report {
namespace {

/// Where cells are binned, the best of them shows. `value_of` gives nothing for a missing cell.
template <class ValueOf>
Json heat_map(Shape cells, std::size_t first_cell, const ValueOf& value_of) {
  constexpr int longest_side = 200;
  const Shape bin{ceil_div(cells.width, longest_side), ceil_div(cells.height, longest_side)};
  std::vector rows(ceil_div(cells.height, bin.height),
                   std::vector<std::optional<std::int64_t>>(ceil_div(cells.width, bin.width)));
  for (std::size_t cell = 0; cell < cells.pixels(); ++cell) {
    auto& shown = rows[cell / cells.width / bin.height][cell % cells.width / bin.width];
    shown = std::max(shown, value_of(first_cell + cell));
  }
  return {{"bin", {bin.width, bin.height}}, {"rows", rows}};
}

}  // namespace

Json profile_chart(const Profile& profile) {
  constexpr std::size_t most_points = 2000;
  const std::size_t step = ceil_div(profile.rings.size(), most_points);
  Json points = Json::array();
  for (std::size_t first = 0; first < profile.rings.size(); first += step) {
    const std::size_t end = std::min(first + step, profile.rings.size());
    double sum = 0;
    double weight = 0;
    for (std::size_t i = first; i < end; ++i) {
      sum += static_cast<double>(profile.rings[i].sum);
      weight += profile.rings[i].weight;
    }
    const double q =
        std::midpoint(position_of_ring(profile, first), position_of_ring(profile, end - 1));
    if (weight > 0) points.push_back({rounded(q), rounded(sum / weight)});
  }
  return {{"has_q", profile.ring_width > 0}, {"points", points}, {"ice", strong_ice_rings}};
}

Json grid_chart(const GridScan& scan) {
  constexpr std::size_t most_crystals = 12;
  const Grid& grid = scan.grid();
  Json chart = centring_json(scan, {});
  try {
    const std::vector<Crystal> crystals = scan.crystals();
    chart =
        centring_json(scan, std::span(crystals).first(std::min(crystals.size(), most_crystals)));
    chart["count"] = crystals.size();
  } catch (const Error& error) {
    chart["error"] = error.what();
  }
  const auto add_maps = [&](const char* key, const auto& count_of) {
    const auto value_of = [&](std::size_t place) {
      return scan.cell(place).is_missing ? std::nullopt
                                         : std::optional<std::int64_t>(count_of(place));
    };
    const Shape first{grid.nx, grid.ny};
    chart[key].push_back(heat_map(first, 0, value_of));
    if (grid.nz > 0) chart[key].push_back(heat_map({grid.nx, grid.nz}, first.pixels(), value_of));
  };
  add_maps("maps", [&](std::size_t place) { return scan.spots()[place]; });
  add_maps("quality_maps",
           [&](std::size_t place) { return std::llround(scan.cell(place).quality()); });
  if (!scan.indexed_spots().empty())
    add_maps("indexed_maps", [&](std::size_t place) { return scan.indexed_spots()[place]; });
  return chart;
}

}  // namespace braggart::report
