#include "hits/cpu/timed_sweep.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

#include "hits/cpu/room.hpp"

namespace braggart::cpu {
namespace {

std::uint64_t time_between(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t sign = -static_cast<std::uint64_t>(a < b);
  return ((a - b) ^ sign) - sign;
}

/// A bit for each of 32 stamps that is no less than `least`. With the bits in a table, and stamps
/// that can be compared as signed, the compiler makes this a few vector instructions.
std::uint64_t mask_of_recent(const std::uint32_t* stamps, std::uint32_t least) {
  static constexpr auto bits = [] {
    std::array<std::uint32_t, 32> table{};
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = 1U << i;
    return table;
  }();
  std::uint32_t mask = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < bits.size(); ++i)
    mask |= bits[i] & -static_cast<std::uint32_t>(static_cast<std::int32_t>(stamps[i]) >
                                                  static_cast<std::int32_t>(least - 1));
  return mask;
}

/// Calls `function(index)` for the indices below `count` that have a bit. `mask_at(first, size)`
/// gives the bits of up to 64.
template <class Mask, class Function>
void for_each_bit(std::size_t count, const Mask& mask_at, const Function& function) {
  for (std::size_t first = 0; first < count; first += 64) {
    const std::size_t size = std::min<std::size_t>(count - first, 64);
    for (std::uint64_t mask = mask_at(first, size) & UINT64_MAX >> (64 - size); mask != 0;
         mask &= mask - 1)
      function(first + static_cast<unsigned>(std::countr_zero(mask)));
  }
}

}  // namespace

void TimedSweep::start(std::span<const OrderedHit> order, std::uint32_t first_stamp,
                       std::uint64_t window) {
  order_ = order;
  window_ = window;
  first_stamp_ = first_stamp;
  steps_left_ = 16 * strip;
  latest_.clear();
  room_in(next_, order.size());
  room_in(leaders_, order.size());
  sets_.reset(order.size());
}

void TimedSweep::open_strip(std::uint32_t begin, std::uint32_t end) {
  std::uint64_t earliest = UINT64_MAX;
  std::uint64_t latest = latest_.empty() ? 0 : latest_.back();
  const std::uint64_t window = window_;
  for (std::size_t i = 0; const OrderedHit& hit : order_.subspan(begin, end - begin)) {
    const std::uint64_t back = std::min(hit.time, window);
    earliest = std::min(earliest, hit.time - back);
    latest = std::max(latest, hit.time);
    reaches_[i++] = {.earliest = hit.time - back, .length = back + std::min(~hit.time, window)};
  }
  const auto first = std::ranges::lower_bound(latest_, earliest);
  recent_ = first_stamp_ + strip * (first - latest_.begin());
  old_time_ = first == latest_.begin() ? 0 : first[-1];
  latest_.push_back(latest);
  steps_left_ += 2 * strip;
}

/// Puts a hit into a chain whose head is recent.
void TimedSweep::insert(std::uint32_t place, std::uint32_t& head) {
  const std::uint64_t time = order_[place].time;
  const auto time_of = [&](std::uint32_t stamp) {
    return stamp >= recent_ ? order_[stamp - first_stamp_].time : old_time_;
  };
  if (time_of(head) > time || time - time_of(head) <= window_)
    walks_.push_back({place, head - first_stamp_});
  Next* above = nullptr;
  std::uint32_t below = head;
  for (; time_of(below) > time; --steps_left_) {
    above = &next_[below - first_stamp_];
    below = above->stamp;
  }
  next_[place] = {.time_bound = time_of(below), .stamp = below};
  if (above == nullptr) {
    head = first_stamp_ + place;
  } else {
    *above = {.time_bound = time, .stamp = first_stamp_ + place};
  }
}

void TimedSweep::link_strip(std::uint32_t begin, std::uint32_t end, bool has_diagonals) {
  std::iota(leaders_.begin() + begin, leaders_.begin() + end, begin);
  const std::span links = find_links(begin, end, has_diagonals);
  for (std::uint32_t place = begin; place < end; ++place)
    leaders_[place] = leaders_[leaders_[place]];
  join_leaders(links);
  for (const Pair& walk : walks_) link_to_chain(walk.place, walk.other);
  walks_.clear();
}

/// Pairs each hit with the recent heads around it, but with itself in place of one that is out of
/// its window. The first of those places stands as its leader for now.
std::span<const TimedSweep::Pair> TimedSweep::find_links(std::uint32_t begin, std::uint32_t end,
                                                         bool has_diagonals) {
  const OrderedHit* const order = order_.data();
  const Next* const next = next_.data();
  std::uint32_t* const leaders = leaders_.data();
  const std::uint32_t first_stamp = first_stamp_;
  const std::uint64_t directions = has_diagonals ? UINT64_MAX : 0x0F0F0F0F0F0F0F0F;
  const auto recent_heads = [&](std::size_t first, std::size_t /*size*/) {
    return directions & (mask_of_recent(&heads_[first], recent_) |
                         mask_of_recent(&heads_[first + 32], recent_) << 32);
  };
  Pair* link = links_.data();
  std::uint64_t longest = 0;
  for_each_bit(std::size_t{end - begin} * neighbours, recent_heads, [&](std::size_t i) {
    const std::uint32_t place = begin + i / neighbours;
    const std::uint32_t head = heads_[i] - first_stamp;
    const Reach reach = reaches_[i / neighbours];
    const std::uint64_t head_time = order[head].time;
    const std::uint32_t is_linked = head_time - reach.earliest <= reach.length ? 1 : 0;
    const std::uint32_t back = (place - head) & -is_linked;
    *link++ = {place, place - back};
    // Places only rise, so this holds the longest step back from the present one.
    longest = std::max(longest, std::uint64_t{place} << 32 | back);
    leaders[place] = place - static_cast<std::uint32_t>(longest);
    if (next[head].time_bound >= reach.earliest && head_time > order[place].time) [[unlikely]]
      walks_.push_back({place, head});
  });
  return {links_.data(), link};
}

void TimedSweep::join_leaders(std::span<const Pair> links) {
  const std::uint32_t* const leaders = leaders_.data();
  const auto differ = [&](std::size_t first, std::size_t size) {
    std::uint64_t mask = 0;
    for (const Pair& link : links.subspan(first, size) | std::views::reverse)
      mask = 2 * mask + (leaders[link.place] != leaders[link.other] ? 1 : 0);
    return mask;
  };
  // Two steps up nearly always reach the root, so that the search for it is well predicted.
  const auto near_root = [&](std::uint32_t place) {
    return sets_.parent(sets_.parent(leaders[place]));
  };
  for_each_bit(links.size(), differ, [&](std::size_t i) {
    const std::uint32_t a = near_root(links[i].place);
    const std::uint32_t b = near_root(links[i].other);
    const std::uint32_t first = std::min(a, b);
    sets_.join(first, a ^ b ^ first);
  });
}

/// Hits that were put into the chain since the pair was found do not end the walk.
void TimedSweep::link_to_chain(std::uint32_t place, std::uint32_t head) {
  const std::uint64_t time = order_[place].time;
  for (std::uint32_t other = head;; other = next_[other].stamp - first_stamp_) {
    if (time_between(time, order_[other].time) <= window_)
      sets_.join(leaders_[place], leaders_[other]);
    if ((other < place && order_[other].time <= time) || next_[other].stamp < recent_) return;
    --steps_left_;
  }
}

/// A set's first place is that of its first hit too, unless the hits were sorted.
void TimedSweep::give_roots(std::span<std::uint32_t> roots) {
  const std::span firsts(leaders_.data(), order_.size());
  // Only a leader has a parent, and either comes before the place itself.
  for (std::uint32_t place = 0; place < firsts.size(); ++place)
    firsts[place] = firsts[std::min(firsts[place], sets_.parent(place))];
  bool are_least = true;
  for (std::uint32_t place = 0; place < firsts.size(); ++place) {
    const std::uint32_t index = order_[place].index;
    const std::uint32_t root = order_[firsts[place]].index;
    are_least &= root <= index;
    roots[index] = root;
  }
  if (are_least) return;
  const auto root_of = [&](std::uint32_t place) -> auto& { return roots[order_[place].index]; };
  for (std::uint32_t place = 0; place < firsts.size(); ++place)
    root_of(firsts[place]) = std::min(root_of(firsts[place]), order_[place].index);
  for (std::uint32_t place = 0; place < firsts.size(); ++place)
    root_of(place) = root_of(firsts[place]);
}

}  // namespace braggart::cpu
