#include "hits/cpu/clusterer.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "hits/cpu/points.hpp"
#include "hits/measure.hpp"

namespace braggart::cpu {
namespace {

/// Starting a thread takes as long as some thousands of hits.
constexpr std::uint32_t hits_worth_a_thread = 1 << 14;

template <class Function>
void for_each_index(std::size_t count, int threads, const Function& function) {
  in_parts(count, 4096, threads, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) function(i);
  });
}

}  // namespace

template <class Hits>
void HitClusterer::list_members(const Hits& hits, const HitRule& rule) {
  starts_.assign(roots_.size() + 2, 0);
  members_.resize(roots_.size());
  for (const std::uint32_t root : roots_) {
    if (is_root_index(root)) ++starts_[root + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::uint32_t i = 0; i < roots_.size(); ++i) {
    if (is_root_index(roots_[i])) members_[starts_[roots_[i] + 1]++] = i;
  }
  const auto sort_by = [&](const auto& order) {
    for_each_index(roots_.size(), threads_, [&](std::size_t root) {
      if (starts_[root + 1] - starts_[root] > 1)
        std::sort(members_.begin() + starts_[root], members_.begin() + starts_[root + 1], order);
    });
  };
  if (places_ != nullptr) {
    sort_by(SummingOrder<Points<Hits>>{{hits, places_}});
  } else if (rule.sums_in_order()) {
    sort_by(SummingOrder<Hits>{hits});
  }
}

template <class Hits>
Cluster HitClusterer::measure_one(const Hits& hits, std::uint32_t root, const HitRule& rule) const {
  if (places_ != nullptr)
    return measure_points(Points<Hits>{hits, places_}, members_of(root), rule);
  return rule.sums_in_order() ? measure_cluster<double>(hits, members_of(root), rule)
                              : measure_cluster<std::uint64_t>(hits, members_of(root), rule);
}

template <class Hits>
void HitClusterer::apply_cuts(const Hits& hits, const HitRule& rule) {
  for_each_index(roots_.size(), threads_, [&](std::size_t i) {
    if (roots_[i] == i && !rule.passes_cuts(measure_one(hits, i, rule))) is_cut_[i] = 1;
  });
}

ClusterCounts HitClusterer::number(const HitRule& rule) {
  ClusterCounts counts;
  labels_.resize(roots_.size());
  kept_roots_.resize(roots_.size());
  const bool drops_duplicates = rule.drops_duplicates;
  std::int32_t clusters = 0;
  for (std::size_t i = 0; i < roots_.size(); ++i) {
    const std::uint32_t root = roots_[i];
    if (!is_root_index(root)) [[unlikely]] {
      labels_[i] = -1;
      ++counts.unlabelled;
      counts.out_of_range += root == out_of_range_root ? 1 : 0;
      continue;
    }
    // Every hit takes the next label, and all but the roots then that of their root: no branch.
    const bool stays = is_cut_[i] == 0 && (!drops_duplicates || duplicates_[i] == 0);
    labels_[i] = stays ? clusters : -1;
    labels_[i] = labels_[root];
    counts.unlabelled += labels_[i] < 0 ? 1 : 0;
    kept_roots_[clusters] = i;
    clusters += static_cast<int>(root == i) & static_cast<int>(stays);
  }
  counts.clusters = clusters;
  if (!rule.has_window) counts.duplicates = std::ranges::count(duplicates_, 1);
  return counts;
}

template <class Hits>
ClusterCounts HitClusterer::label(const Hits& hits, const Place* places, std::uint32_t count,
                                  const HitRule& rule, bool will_measure) {
  places_ = places;
  threads_ = std::clamp<int>(count / hits_worth_a_thread, 1, most_threads_);
  roots_.resize(count);
  duplicates_.resize(count);
  is_cut_.assign(count, 0);
  linker_.link(hits, places, rule, roots_, duplicates_, threads_);
  if ((will_measure && !uses_tally(rule)) || rule.cuts.size > 0) list_members(hits, rule);
  if (rule.cuts.size > 0) apply_cuts(hits, rule);
  return number(rule);
}

template <class Hits>
void HitClusterer::measure(const Hits& hits, const HitRule& rule, std::span<Cluster> table) {
  if (uses_tally(rule)) {
    tally_.measure(hits, labels_, kept_roots_, rule, table);
    return;
  }
  for_each_index(table.size(), threads_, [&](std::size_t label) {
    table[label] = measure_one(hits, kept_roots_[label], rule);
  });
}

void HitClusterer::fill(const ModuleTables& tables, const HitView& hits,
                        const HitRule& rule) const {
  const std::span<const HitGroup> groups = linker_.groups();
  tables.starts[0] = groups.size();
  for (std::size_t k = 0; k < groups.size(); ++k) {
    tables.starts[k + 1] = groups[k].first_hit;
    tables.ids[k] = rule.module_index(hits[groups[k].first_hit]);
  }
  const std::span clusters(tables.clusters, tables.events * tables.modules);
  std::ranges::fill(clusters, 0);
  for (std::uint32_t i = 0; i < roots_.size(); ++i) {
    if (labels_[i] < 0) {
      tables.labels[i] = -1;
    } else {
      tables.labels[i] = roots_[i] == i
                             ? static_cast<std::int32_t>(clusters[rule.module_index(hits[i])]++)
                             : tables.labels[roots_[i]];
    }
  }
  tables.offsets[0] = 0;
  std::partial_sum(clusters.begin(), clusters.end(), tables.offsets + 1);
}

ClusterCounts HitClusterer::cluster(const HitArrays& hits, const HitRule& rule,
                                    const ClusterTargets& targets) {
  HitArrays whole = hits;
  const Place* places = take_places(whole, own_places_);
  const HitView view(whole);
  const ClusterCounts counts = label(view, places, hits.count, rule, targets.clusters != nullptr);
  if (targets.labels != nullptr) std::ranges::copy(labels_, targets.labels);
  if (targets.clusters != nullptr)
    measure(view, rule, std::span(targets.clusters, counts.clusters));
  if (rule.modules > 0) fill(targets.by_module, view, rule);
  return counts;
}

template ClusterCounts HitClusterer::label(const Hit* const&, const Place*, std::uint32_t,
                                           const HitRule&, bool);
template void HitClusterer::measure(const Hit* const&, const HitRule&, std::span<Cluster>);

}  // namespace braggart::cpu
