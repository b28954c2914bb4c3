#include "report/lattices.hpp"

#include <algorithm>

#include "analysis/spot_figures.hpp"
#include "crystal/cell_groups.hpp"
#include "crystal/diffraction.hpp"
#include "crystal/median.hpp"
#include "report/picture/assembly.hpp"

namespace braggart::report {
namespace {

Json cell_json(const UnitCell& cell) {
  const auto& [a, b, c, alpha, beta, gamma] = cell;
  return {rounded(a), rounded(b), rounded(c), rounded(alpha), rounded(beta), rounded(gamma)};
}

/// Its bins span the values and the mark, and at least `least_span`.
template <class Figure>
Json histogram(const char* name, std::span<const Lattice> lattices, const Figure& figure,
               std::optional<double> mark, double least_span) {
  constexpr int bins = 40;
  const double median = crystal::median_by(lattices, figure);
  double low = std::min(median, mark.value_or(median)) - least_span / 2;
  double high = std::max(median, mark.value_or(median)) + least_span / 2;
  for (const Lattice& lattice : lattices) {
    low = std::min(low, figure(lattice));
    high = std::max(high, figure(lattice));
  }
  std::array<int, bins> counts{};
  for (const Lattice& lattice : lattices)
    ++counts.at(
        std::min(static_cast<int>((figure(lattice) - low) / (high - low) * bins), bins - 1));
  return {{"name", name},     {"low", low},   {"high", high},
          {"counts", counts}, {"mark", mark}, {"median", rounded(median)}};
}

Json cell_histograms(std::span<const Lattice> lattices, const std::optional<UnitCell>& given) {
  Json charts = Json::array();
  for (const auto& [name, member] : {std::pair{"a (Å)", &UnitCell::a},
                                     {"b (Å)", &UnitCell::b},
                                     {"c (Å)", &UnitCell::c},
                                     {"α (°)", &UnitCell::alpha},
                                     {"β (°)", &UnitCell::beta},
                                     {"γ (°)", &UnitCell::gamma}}) {
    const auto figure = [own = member](const Lattice& lattice) { return lattice.cell.*own; };
    const std::optional<double> mark = given ? std::optional(*given.*member) : std::nullopt;
    charts.push_back(histogram(name, lattices, figure, mark, 0.01 * figure(lattices.front())));
  }
  return charts;
}

Json shift_histograms(std::span<const Lattice> lattices) {
  return {histogram(
              "x (pixels)", lattices, [](const Lattice& one) { return one.shift.x; }, 0, 2),
          histogram("y (pixels)", lattices, [](const Lattice& one) { return one.shift.y; }, 0, 2)};
}

Json groups_json(std::span<const Lattice> lattices) {
  constexpr std::size_t most_listed = 8;
  Json groups = Json::array();
  for (const crystal::CellGroup& group : crystal::group_lattices(lattices)) {
    if (groups.size() == most_listed) break;
    groups.push_back({{"members", group.members},
                      {"cell", cell_json(group.form.cell)},
                      {"space_group", group.form.space_group}});
  }
  return groups;
}

Json sweep_json(const crystal::IndexTally::Sweep& sweep) {
  constexpr std::size_t most_listed = 16;
  const SpotList& list = sweep.list;
  Json json{{"first_image", list.first_image},
            {"frames", list.frames},
            {"spots", sweep.spots},
            {"lattices", Json::array()},
            {"bravais", Json::array()}};
  for (const Lattice& lattice :
       std::span(list.lattices).first(std::min(list.lattices.size(), most_listed))) {
    json["lattices"].push_back({{"cell", cell_json(lattice.cell)},
                                {"space_group", lattice.space_group},
                                {"spots", lattice.spots},
                                {"rmsd", rounded(lattice.rmsd_px)},
                                {"shift", {rounded(lattice.shift.x), rounded(lattice.shift.y)}}});
  }
  for (const BravaisLattice& one : list.bravais) {
    json["bravais"].push_back({{"symbol", one.symbol},
                               {"cell", cell_json(one.form.cell)},
                               {"obliquity", rounded(one.obliquity)},
                               {"residual", rounded(one.residual_ratio)},
                               {"recommended", one.is_recommended}});
  }
  return json;
}

/// Predictions further out than the frame's spots would only hide the picture.
double reach_of_spots(const FrameRecord& record) {
  const SpotFigures figures(*record.header.detector);
  std::vector<double> resolutions;
  resolutions.reserve(record.kept_spots.size());
  for (const Spot& spot : record.kept_spots)
    resolutions.push_back(figures.resolution(spot, centroid(spot)).value_or(INFINITY));
  std::ranges::sort(resolutions);
  return resolutions.at(resolutions.size() / 50);
}

}  // namespace

Json lattice_charts(const crystal::IndexTally& tally, const IndexSettings& settings) {
  Json json{{"stills", tally.stills},
            {"indexed_stills", tally.indexed_stills},
            {"hits", tally.hits},
            {"indexed_hits", tally.indexed_hits},
            {"lattices", tally.lattices},
            {"stills_with", tally.stills_with},
            {"sampled", tally.sample.size()},
            {"further_sweeps", tally.further_sweeps},
            {"sweeps", Json::array()}};
  for (const crystal::IndexTally::Sweep& sweep : tally.sweeps)
    json["sweeps"].push_back(sweep_json(sweep));
  if (tally.sample.empty()) return json;
  json["cells"] = cell_histograms(tally.sample, settings.cell);
  json["shifts"] = shift_histograms(tally.sample);
  json["groups"] = groups_json(tally.sample);
  return json;
}

Json predictions_on(const FrameRecord& record, const crystal::IndexTally& tally) {
  constexpr std::size_t most_predictions = 10'000;
  Json rows = Json::array();
  SpotList list{.detector = record.header.detector, .lattices = record.lattices};
  double rocking = 0;
  for (const crystal::IndexTally::Sweep& sweep : tally.sweeps) {
    if (record.frame - sweep.list.first_frame >= sweep.list.frames) continue;
    list = sweep.list;
    rocking = sweep.rocking;
  }
  if (list.lattices.empty() || record.kept_spots.empty()) return rows;
  const Assembly assembly(*list.detector);
  const double degrees = std::max({2 * list.lattices.front().rms_delta_psi, rocking, 0.03});
  for (const auto& [position, index] : crystal::Diffraction(list).predict_frame(
           list.lattices, record.name.image, reach_of_spots(record), degrees)) {
    if (rows.size() == most_predictions) break;
    const Vec2 place = assembly.place_in_frame(position);
    rows.push_back({rounded(place.x), rounded(place.y), index.h, index.k, index.l});
  }
  return rows;
}

}  // namespace braggart::report
