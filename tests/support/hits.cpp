#include "support/hits.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

namespace braggart::test {
namespace {

struct Pattern {
  Hits hits;
  std::uint64_t on = 0;

  void add(int x, int y, int adc) {
    hits.push_back({.module = on, .charge = static_cast<double>(adc), .x = x, .y = y});
  }
  void add_gap() { hits.push_back({.module = cms_invalid_module, .charge = 0}); }

  void add_odd_shapes(int pass) {
    add(10, 10, pass == 0 ? 100 : 5000);
    for (const auto [x, y] : {std::array{10, 0}, {90, 2}, {90, 1}, {10, 415}}) add(x, y, 5000);
    for (const int y : {415, 414}) add(90, y, 2500);
    for (const int v : {20, 21, 22, 23, 24, 45, 44, 43, 42, 41}) add(v, v, 1000);
    add_gap();
    constexpr std::array scattered{21, 25, 23, 24, 22};
    for (const int v : scattered) add(v, v + 20, 1000);
    for (const int v : scattered) {
      add(v, 100, pass == 2 ? 100 : 1000);
      if (v % 2 == 0) add(v, 101, 1000);
    }
  }

  void add_long_cluster(int base, int adc) {
    constexpr std::array ys{5, 7, 9, 1, 3, 0, 4, 8, 2, 6};
    const bool is_odd = on / 10 % 2 == 1;
    for (int k = 0; k < 10; ++k) {
      add(base, base + ys.at(is_odd ? k : 9 - k), is_odd ? 100 : adc);
      if (is_odd || ys.at(k) != 3) add(base + 1, base + ys.at(k) + 2, is_odd ? 1000 : adc);
    }
  }
};

}  // namespace

Hits cms_pattern(int pass) {
  Pattern pattern{.on = 666};
  for (int i = 0; i < 1000 * (pass % 2); ++i) pattern.add(3 * (i / 134), 3 * (i % 134), 1000);
  pattern.on = 42;
  pattern.add_odd_shapes(pass);
  pattern.on = 0;
  pattern.add(10, 10, 5000);
  for (pattern.on = 11; pattern.on < 1800; pattern.on += 2) {
    if (pattern.on / 20 % 2 == 1) pattern.add_gap();
    for (int base = 0; base < 40; base += 4) pattern.add_long_cluster(base, pass == 2 ? 10 : 1000);
  }
  return pattern.hits;
}

ClusterSettings cms_settings(bool with_cut) {
  ClusterSettings settings{.invalid_module = cms_invalid_module};
  if (with_cut)
    settings.cuts = {{.last_module = 95, .charge_above = 2000},
                     {.first_module = 96, .charge_above = 4000}};
  return settings;
}

HitArrays arrays_of(const Hits& hits) {
  if (hits.empty()) return {};
  constexpr std::ptrdiff_t step = sizeof(Hit);
  return {.count = hits.size(),
          .module = {&hits[0].module, step},
          .x = {&hits[0].x, step},
          .y = {&hits[0].y, step},
          .time = {&hits[0].time, step},
          .event = {&hits[0].event, step}};
}

Clustering cluster(Clusterer& clusterer, const Hits& hits, TableSize tables) {
  HitArrays arrays = arrays_of(hits);
  std::vector<std::int32_t> charges(hits.size());
  std::ranges::transform(hits, charges.begin(), &Hit::charge);
  arrays.charge = std::ranges::equal(hits, charges, {}, &Hit::charge)
                      ? HitColumn(charges.data())
                      : HitColumn(&hits[0].charge, sizeof(Hit));

  const std::size_t modules = tables.modules * tables.events;
  Clustering out;
  out.labels.resize(hits.size());
  out.clusters.resize(hits.size());
  if (modules > 0) {
    out.module_starts = out.offsets = std::vector<std::uint32_t>(modules + 1);
    out.module_ids = out.module_clusters = std::vector<std::uint32_t>(modules);
    out.module_labels.resize(hits.size());
  }
  out.counts = clusterer.cluster(
      arrays,
      {.labels = out.labels.data(),
       .clusters = out.clusters.data(),
       .by_module = {tables.modules, tables.events, out.module_starts.data(), out.module_ids.data(),
                     out.module_clusters.data(), out.offsets.data(), out.module_labels.data()}});
  out.clusters.resize(out.counts.clusters);
  if (modules > 0) {
    out.module_ids.resize(out.module_starts[0]);
    out.module_starts.resize(out.module_starts[0] + 1);
  }
  return out;
}

namespace reference {
namespace {

using Indices = std::vector<std::size_t>;

bool are_linked(const Hit& a, const Hit& b, const ClusterSettings& settings) {
  const std::int64_t dx = std::abs(std::int64_t{a.x} - b.x);
  const std::int64_t dy = std::abs(std::int64_t{a.y} - b.y);
  const long double dt = std::abs(static_cast<long double>(a.time) - b.time);
  if (settings.window && dt > *settings.window) return false;
  if (settings.radius) return std::hypot(dx, dy) <= *settings.radius;
  if (settings.reach) return dx <= settings.reach->x && dy <= settings.reach->y;
  return (settings.connectivity == 8 ? std::max(dx, dy) : dx + dy) <= 1;
}

/// The hits are in order of their pixels, and then of time.
Hits with_copies_summed(const Hits& hits) {
  Hits summed;
  for (const Hit& hit : hits) {
    if (!summed.empty() && summed.back().x == hit.x && summed.back().y == hit.y) {
      summed.back().charge += hit.charge;
    } else {
      summed.push_back(hit);
    }
  }
  return summed;
}

/// The variances and the mean time are exact only to rounding.
Cluster measure(Hits hits, Duplicates duplicates) {
  std::ranges::sort(hits, {}, [](const Hit& h) { return std::tuple(h.y, h.x, h.time, h.charge); });
  if (duplicates == Duplicates::sum) hits = with_copies_summed(hits);
  const auto sum = [&](const auto& term) {
    return std::accumulate(hits.begin(), hits.end(), 0.0,
                           [&](double total, const Hit& hit) { return total + term(hit); });
  };
  const double charge = sum([](const Hit& hit) { return hit.charge; });
  const auto mean = [&](const auto& term) {
    if (charge == 0) return sum(term) / static_cast<double>(hits.size());
    return sum([&](const Hit& hit) { return hit.charge * term(hit); }) / charge;
  };
  const double x = mean([](const Hit& hit) { return hit.x; });
  const double y = mean([](const Hit& hit) { return hit.y; });
  const Hit peak =
      std::ranges::min(hits, {}, [](const Hit& h) { return std::pair(-h.charge, h.time); });
  return {.event = peak.event,
          .module = peak.module,
          .x = x,
          .y = y,
          .x_variance = mean([&](const Hit& hit) { return (hit.x - x) * (hit.x - x); }),
          .y_variance = mean([&](const Hit& hit) { return (hit.y - y) * (hit.y - y); }),
          .charge = charge,
          .peak_charge = peak.charge,
          .time = std::ranges::min(hits, {}, &Hit::time).time,
          .peak_time = peak.time,
          .time_of_flight = NAN,
          .size = static_cast<int>(hits.size()),
          .x0 = std::ranges::min(hits, {}, &Hit::x).x,
          .x1 = std::ranges::max(hits, {}, &Hit::x).x + 1,
          .y0 = hits.front().y,
          .y1 = hits.back().y + 1,
          .trigger = -1,
          .mean_time = mean([](const Hit& hit) { return static_cast<double>(hit.time); }),
          .xy_covariance = mean([&](const Hit& hit) { return (hit.x - x) * (hit.y - y); })};
}

bool passes(const Cluster& cluster, const ClusterCut& cut) {
  return cluster.module < cut.first_module || cluster.module > cut.last_module ||
         (cluster.size >= cut.min_size && cluster.size <= cut.max_size &&
          cluster.charge >= cut.min_charge && cluster.charge <= cut.max_charge &&
          cluster.charge > cut.charge_above);
}

/// Takes the cluster of a hit out of the hits of its module that are still free.
Indices take_cluster(std::size_t first, Indices& free, const Hits& hits,
                     const ClusterSettings& settings) {
  if (std::erase(free, first) == 0) return {};
  Indices members{first};
  for (std::size_t k = 0; k < members.size(); ++k) {
    std::erase_if(free, [&](std::size_t other) {
      const bool is_linked = are_linked(hits[members[k]], hits[other], settings);
      if (is_linked) members.push_back(other);
      return is_linked;
    });
  }
  return members;
}

void add_tables(const Hits& hits, const ClusterSettings& settings, TableSize tables,
                Clustering& out) {
  const auto index_of = [&](const auto& row) { return row.event * tables.modules + row.module; };
  out.module_clusters.resize(tables.modules * tables.events);
  std::vector<int> local;
  local.reserve(out.clusters.size());
  for (const Cluster& cluster : out.clusters)
    local.push_back(out.module_clusters[index_of(cluster)]++);
  out.offsets = out.module_starts = {0};
  for (const std::uint32_t count : out.module_clusters)
    out.offsets.push_back(out.offsets.back() + count);
  std::vector<bool> is_seen(out.module_clusters.size());
  for (std::size_t i = 0; i < hits.size(); ++i) {
    out.module_labels.push_back(out.labels[i] < 0 ? -1 : local[out.labels[i]]);
    if (hits[i].module == settings.invalid_module || is_seen[index_of(hits[i])]) continue;
    is_seen[index_of(hits[i])] = true;
    ++out.module_starts[0];
    out.module_starts.push_back(i);
    out.module_ids.push_back(index_of(hits[i]));
  }
}

}  // namespace

Clustering cluster(const Hits& hits, const ClusterSettings& settings, TableSize tables) {
  Clustering out{.labels = std::vector<std::int32_t>(hits.size(), -1)};
  const auto pixel_of = [](const Hit& h) { return std::tuple(h.event, h.module, h.x, h.y); };
  std::map<decltype(pixel_of(Hit())), int> copies;
  for (const Hit& hit : hits) ++copies[pixel_of(hit)];
  std::map<std::pair<std::uint64_t, std::uint64_t>, Indices> free;
  for (std::size_t i = 0; i < hits.size(); ++i) {
    if (hits[i].module == settings.invalid_module) continue;
    const bool is_duplicate = !settings.window && copies[pixel_of(hits[i])] > 1;
    out.counts.duplicates += is_duplicate ? 1 : 0;
    if (!is_duplicate || settings.duplicates != Duplicates::drop)
      free[{hits[i].event, hits[i].module}].push_back(i);
  }
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const Indices members = take_cluster(i, free[{hits[i].event, hits[i].module}], hits, settings);
    if (members.empty()) continue;
    Hits own;
    for (const std::size_t member : members) own.push_back(hits[member]);
    const Cluster cluster = measure(own, settings.duplicates);
    if (!std::ranges::all_of(settings.cuts,
                             [&](const ClusterCut& cut) { return passes(cluster, cut); }))
      continue;
    for (const std::size_t member : members)
      out.labels[member] = static_cast<int>(out.clusters.size());
    out.clusters.push_back(cluster);
  }
  out.counts.clusters = std::ssize(out.clusters);
  out.counts.unlabelled = std::ranges::count(out.labels, -1);
  if (tables.modules > 0) add_tables(hits, settings, tables, out);
  return out;
}

}  // namespace reference
}  // namespace braggart::test
