#include "hits/cpu/link.hpp"

#include <algorithm>
#include <atomic>

#include "base/parallel.hpp"
#include "hits/view.hpp"

namespace braggart::cpu {
namespace {

/// Without time, all hits are stamped first, and each then looks only at the pixels before it.
struct UntimedSweep {
  const HitRule& rule;
  DisjointSets& sets;
  std::uint8_t* duplicates;

  template <class Pixels>
  void link(std::span<const OrderedHit> order, Pixels& pixels, std::uint32_t first_stamp) {
    const auto index_of = [&](std::uint32_t stamp) {
      return stamp >= first_stamp ? order[stamp - first_stamp].index : no_hit;
    };
    for (std::uint32_t place = 0; place < order.size(); ++place) {
      const std::uint32_t index = order[place].index;
      const std::uint32_t other =
          index_of(std::exchange(pixels.around(order[place])(0, 0), first_stamp + place));
      if (other == no_hit) continue;
      duplicates[index] = duplicates[other] = 1;
      sets.join(index, other);
    }
    if (rule.drops_duplicates) {
      for (const OrderedHit& hit : order) {
        if (duplicates[hit.index] != 0) pixels.around(hit)(0, 0) = 0;
      }
    }
    for (const OrderedHit& hit : order) {
      const auto stamp_at = pixels.around(hit);
      if (stamp_at(0, 0) == 0) continue;
      rule.link_to_earlier_pixels([&](int dx, int dy) { return index_of(stamp_at(dx, dy)); },
                                  [&](std::uint32_t other) { sets.join(hit.index, other); });
    }
  }
};

/// The first group that does not end before this place.
const HitGroup* group_at(const HitOrder& order, std::size_t place) {
  return &*std::ranges::lower_bound(order.groups(), place, {}, &HitGroup::end);
}

/// The first place from this one on that no link crosses, if the hits are sorted.
std::size_t next_break(const HitOrder& order, std::size_t place, const HitRule& rule) {
  const std::span<const OrderedHit> hits = order.hits();
  if (place == 0 || place == hits.size()) return place;
  const std::size_t end = group_at(order, place)->end;
  if (!rule.has_window) return end;
  while (place < end && hits[place].time - hits[place - 1].time <= rule.window) ++place;
  return place;
}

}  // namespace

/// Calls `function(run, group, thread)` for runs of hits that no link leaves, so that no two
/// threads touch one set.
template <class Function>
void HitLinker::for_each_run(const HitRule& rule, int threads, const Function& function) {
  const std::span<const OrderedHit> order = order_.hits();
  in_parallel(threads, threads, [&](std::size_t share, int thread) {
    const std::size_t end = next_break(order_, order.size() * (share + 1) / threads, rule);
    std::size_t at = next_break(order_, order.size() * share / threads, rule);
    while (at < end) {
      const HitGroup& group = *group_at(order_, at + 1);
      const std::span run = order.subspan(at, std::min<std::size_t>(group.end, end) - at);
      function(run, group, thread);
      at += run.size();
    }
  });
}

/// Calls `link(run, pixels, first_stamp, thread)` for each run, until a call returns false. Returns
/// whether none did.
template <class Hits, class Link>
bool HitLinker::sweep(const Hits& hits, const HitRule& rule, int threads, const Link& link) {
  std::atomic<bool> has_failed = false;
  for_each_run(rule, threads,
               [&](std::span<const OrderedHit> run, const HitGroup& group, int thread) {
                 if (has_failed) return;
                 Stamps& stamps = workers_[thread].stamps;
                 const auto link_on = [&](auto pixels) {
                   if (!link(run, pixels, stamps.take(run.size()), thread)) has_failed = true;
                 };
                 if (DensePixels::suits(group)) {
                   link_on(DensePixels(group, stamps.pixels));
                 } else {
                   link_on(SparsePixels<Hits>{hits});
                 }
               });
  return !has_failed;
}

template <class Hits>
void HitLinker::link_by_distance(const Hits& hits, const Place* places, const HitRule& rule,
                                 std::span<std::uint8_t> duplicates, int threads) {
  for_each_run(rule, threads, [&](std::span<const OrderedHit> run, const HitGroup&, int thread) {
    DistanceSweep& sweep = workers_[thread].by_distance;
    std::ranges::transform(run, sweep.room_for(run.size()).begin(), [&](const OrderedHit& ordered) {
      const std::uint32_t i = ordered.index;
      return Site{.x = places != nullptr ? places[i].x : hits[i].x,
                  .y = places != nullptr ? places[i].y : hits[i].y,
                  .time = ordered.time,
                  .index = i};
    });
    sweep.link(rule, sets_, duplicates);
  });
}

template <class Hits>
void HitLinker::link_in_time(const Hits& hits, const HitRule& rule, std::span<std::uint32_t> roots,
                             int threads) {
  const auto link = [&](std::span<const OrderedHit> run, auto& pixels, std::uint32_t first_stamp,
                        int thread) {
    return workers_[thread].timed.link(run, pixels, first_stamp, rule, roots);
  };
  // Threads can share a module only if it is sorted.
  if (threads == 1) {
    order_.group(hits, rule, roots);
    if (sweep(hits, rule, 1, link)) return;
  }
  order_.sort(hits, rule, roots, threads);
  sweep(hits, rule, threads, link);
}

template <class Hits>
void HitLinker::link(const Hits& hits, const Place* places, const HitRule& rule,
                     std::span<std::uint32_t> roots, std::span<std::uint8_t> duplicates,
                     int threads) {
  std::ranges::fill(duplicates, 0);
  if (std::ssize(workers_) < threads) workers_.resize(threads);
  if (rule.has_window && !rule.has_distance) {
    link_in_time(hits, rule, roots, threads);
    return;
  }
  if (rule.has_window) {
    order_.sort(hits, rule, roots, threads);
  } else {
    order_.group(hits, rule, roots);
  }
  sets_.reset(roots.size());
  if (rule.has_distance) {
    link_by_distance(hits, places, rule, duplicates, threads);
  } else {
    sweep(hits, rule, threads,
          [&](std::span<const OrderedHit> run, auto& pixels, std::uint32_t first_stamp, int) {
            UntimedSweep{rule, sets_, duplicates.data()}.link(run, pixels, first_stamp);
            return true;
          });
  }

  // A parent comes before its child, and so has its root by then.
  for (std::uint32_t i = 0; i < roots.size(); ++i) roots[i] = roots[sets_.parent(i)];
}

template void HitLinker::link(const HitView&, const Place*, const HitRule&,
                              std::span<std::uint32_t>, std::span<std::uint8_t>, int);
template void HitLinker::link(const Hit* const&, const Place*, const HitRule&,
                              std::span<std::uint32_t>, std::span<std::uint8_t>, int);

}  // namespace braggart::cpu
