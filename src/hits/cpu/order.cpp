#include "hits/cpu/order.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/parallel.hpp"
#include "hits/view.hpp"

namespace braggart::cpu {
namespace {

/// Such a slab and its spare fit the second cache.
constexpr std::uint32_t usual_slab = 4096;

/// Keeps the order of times, and their differences.
std::uint64_t unsigned_time(std::int64_t time) {
  return static_cast<std::uint64_t>(time) ^ std::uint64_t{1} << 63;
}

/// By the low `bits` of their times, in which alone they differ.
void radix_sort(std::span<OrderedHit> hits, std::span<OrderedHit> spare, int bits) {
  constexpr int most_digit_bits = 11;
  const int passes = ceil_div(bits, most_digit_bits);
  const int digit_bits = ceil_div(bits, passes);
  std::array<std::uint32_t, 1 << most_digit_bits> all_places;  // NOLINT(*-member-init)
  const std::span places(all_places.data(), 1 << digit_bits);
  for (int pass = 0; pass < passes; ++pass) {
    const auto digit = [shift = pass * digit_bits, mask = places.size() - 1](
                           const OrderedHit& hit) { return hit.time >> shift & mask; };
    std::ranges::fill(places, 0);
    for (const OrderedHit& hit : hits) ++places[digit(hit)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const OrderedHit& hit : hits) spare[places[digit(hit)]++] = hit;
    std::swap(hits, spare);
  }
  if (passes % 2 == 1) std::ranges::copy(hits, spare.begin());
}

}  // namespace

template <bool has_window, class Hits>
void HitOrder::find_groups(const Hits& all, HitRule rule, std::span<std::uint32_t> roots) {
  const Hits hits = all;  // like the rule, a copy that no store can touch
  group_numbers_.clear();
  groups_.clear();
  runs_.clear();
  if (ordered_.size() < roots.size()) ordered_.resize(roots.size());
  OrderedHit* next = ordered_.data();  // NOLINT(misc-const-correctness): it is written through
  for (std::uint32_t i = 0; i < roots.size();) {
    const Hit first = hits[i];
    if (!rule.is_valid(first)) {
      roots[i] = rule.first_root(first, i);
      ++i;
      continue;
    }
    const auto [known, is_new] =
        group_numbers_.try_emplace({first.event, first.module}, groups_.size());
    if (is_new) groups_.push_back({.first_hit = i});
    HitGroup group = groups_[known->second];
    const OrderedHit* start = next;
    for (; i < roots.size(); ++i) {
      const Hit hit = hits[i];
      if (!HitRule::is_as_valid(hit, first)) break;
      roots[i] = i;
      *next++ = {.time = has_window ? unsigned_time(hit.time) : 0,
                 .index = i,
                 .x = static_cast<std::uint16_t>(hit.x),
                 .y = static_cast<std::uint16_t>(hit.y)};
      group.x0 = std::min(group.x0, hit.x);
      group.x1 = std::max(group.x1, hit.x);
      group.y0 = std::min(group.y0, hit.y);
      group.y1 = std::max(group.y1, hit.y);
    }
    if (runs_.empty() || runs_.back().group != known->second) runs_.push_back({known->second, 0});
    runs_.back().count += next - start;
    group.count += next - start;
    groups_[known->second] = group;
  }
  count_ = next - ordered_.data();
  for (std::uint32_t end = 0; HitGroup& group : groups_) group.end = end += group.count;
}

/// Calls `function(group, hits)` for the runs as they came.
template <class Function>
void HitOrder::for_each_run(const Function& function) {
  const OrderedHit* next = ordered_.data();
  for (const Run& run : runs_)
    function(run.group, std::span(std::exchange(next, next + run.count), run.count));
}

void HitOrder::gather_groups() {
  spare_.resize(ordered_.size());
  for (HitGroup& group : groups_) group.end -= group.count;
  for_each_run([&](std::uint32_t group, std::span<const OrderedHit> hits) {
    std::ranges::copy(hits, spare_.begin() + groups_[group].end);
    groups_[group].end += hits.size();
  });
  std::swap(ordered_, spare_);
}

/// Calls `function(hit, slab)` for the hits as they came, with times counted from the earliest.
template <class Function>
void HitOrder::for_each_with_slab(const Function& function) {
  for_each_run([&](std::uint32_t number, std::span<const OrderedHit> hits) {
    const HitGroup group = groups_[number];
    for (OrderedHit hit : hits) {
      hit.time -= group.earliest;
      function(hit, group.first_slab + (hit.time >> group.slab_bits));
    }
  });
}

void HitOrder::deal_into_slabs() {
  for_each_run([&](std::uint32_t number, std::span<const OrderedHit> hits) {
    HitGroup group = groups_[number];
    for (const OrderedHit& hit : hits) {
      group.earliest = std::min(group.earliest, hit.time);
      group.latest = std::max(group.latest, hit.time);
    }
    groups_[number] = group;
  });
  slab_bits_.clear();
  for (HitGroup& group : groups_) {
    const std::uint64_t span = group.latest - group.earliest;
    group.first_slab = slab_bits_.size();
    group.slab_bits = std::min<int>(std::bit_width(span / (group.count / usual_slab + 1)), 63);
    slab_bits_.resize(slab_bits_.size() + (span >> group.slab_bits) + 1, group.slab_bits);
  }
  slab_starts_.assign(slab_bits_.size() + 2, 0);
  for_each_with_slab(
      [&](const OrderedHit& /*hit*/, std::size_t slab) { ++slab_starts_[slab + 2]; });
  std::partial_sum(slab_starts_.begin(), slab_starts_.end(), slab_starts_.begin());
  spare_.resize(ordered_.size());
  for_each_with_slab(
      [&](const OrderedHit& hit, std::size_t slab) { spare_[slab_starts_[slab + 1]++] = hit; });
  std::swap(ordered_, spare_);
}

void HitOrder::sort_slab(std::size_t slab) {
  constexpr std::size_t worth_a_radix_sort = 200;
  const std::size_t first = slab_starts_[slab];
  const std::span hits(ordered_.data() + first, slab_starts_[slab + 1] - first);
  if (hits.size() < worth_a_radix_sort) {
    std::ranges::sort(hits, {}, &OrderedHit::time);
  } else if (slab_bits_[slab] > 0) {
    radix_sort(hits, std::span(spare_).subspan(first, hits.size()), slab_bits_[slab]);
  }
}

template <class Hits>
void HitOrder::group(const Hits& hits, const HitRule& rule, std::span<std::uint32_t> roots) {
  if (rule.has_window) {
    find_groups<true>(hits, rule, roots);
  } else {
    find_groups<false>(hits, rule, roots);
  }
  if (runs_.size() > groups_.size()) gather_groups();
}

template <class Hits>
void HitOrder::sort(const Hits& hits, const HitRule& rule, std::span<std::uint32_t> roots,
                    int threads) {
  find_groups<true>(hits, rule, roots);
  deal_into_slabs();
  in_parallel(slab_bits_.size(), threads, [&](std::size_t slab, int) { sort_slab(slab); });
}

template void HitOrder::group(const HitView&, const HitRule&, std::span<std::uint32_t>);
template void HitOrder::group(const Hit* const&, const HitRule&, std::span<std::uint32_t>);
template void HitOrder::sort(const HitView&, const HitRule&, std::span<std::uint32_t>, int);
template void HitOrder::sort(const Hit* const&, const HitRule&, std::span<std::uint32_t>, int);

}  // namespace braggart::cpu
