#include "hits/cpu/distance_sweep.hpp"

#include <algorithm>

namespace braggart::cpu {
namespace {

/// A crowd starts where a hit has more than the first of these numbers to be compared with, and
/// ends where one has no more than the second. The distance between them bounds the overlap of
/// crowds.
constexpr std::size_t crowded = 192;
constexpr std::size_t calm = 64;

void link_to_earlier(const Site site, std::span<const Site> earlier, const LinkDistance distance,
                     DisjointSets& sets) {
  std::uint32_t root = site.index;
  for (const Site& other : earlier) {
    if (distance.covers(site.x - other.x, site.y - other.y) && sets.parent(other.index) != root)
      root = sets.join(root, other.index);
  }
}

}  // namespace

/// `is_behind(a, b)` says that a is too far before b in the sweep's order to be linked to it.
template <class IsBehind>
void DistanceSweep::sweep(const HitRule& rule, DisjointSets& sets, const IsBehind& is_behind) {
  const std::span<const Site> sites = sites_;
  std::size_t tail = 0;
  const auto near_before = [&](std::size_t place) {
    while (is_behind(sites[tail], sites[place])) ++tail;
    return sites.subspan(tail, place - tail);
  };
  for (std::size_t place = 0; place < sites.size();) {
    if (const std::span earlier = near_before(place); earlier.size() <= crowded) {
      link_to_earlier(sites[place++], earlier, rule.distance, sets);
      continue;
    }
    const std::size_t first = tail;
    while (place < sites.size() && near_before(place).size() > calm) ++place;
    crowd_.assign(&sites[first], sites.data() + place);
    link_crowd(crowd_, rule, sets);
  }
}

void DistanceSweep::find_duplicates(DisjointSets& sets, std::span<std::uint8_t> duplicates) {
  for (std::size_t i = 1; i < sites_.size(); ++i) {
    const Site& site = sites_[i];
    const Site& before = sites_[i - 1];
    if (site.x != before.x || site.y != before.y) continue;
    duplicates[site.index] = duplicates[before.index] = 1;
    sets.join(site.index, before.index);
  }
}

void DistanceSweep::link(const HitRule& rule, DisjointSets& sets,
                         std::span<std::uint8_t> duplicates) {
  if (rule.has_window) {
    sweep(rule, sets, [window = rule.window](const Site& a, const Site& b) {
      return b.time - a.time > window;
    });
    return;
  }
  std::ranges::sort(sites_, {}, [](const Site& site) { return std::pair(site.y, site.x); });
  find_duplicates(sets, duplicates);
  if (rule.drops_duplicates) {
    const auto dropped = std::ranges::remove_if(
        sites_, [&](const Site& site) { return duplicates[site.index] != 0; });
    sites_ = {sites_.begin(), dropped.begin()};
  }
  sweep(rule, sets,
        [&](const Site& a, const Site& b) { return !rule.distance.covers(0, b.y - a.y); });
}

}  // namespace braggart::cpu
