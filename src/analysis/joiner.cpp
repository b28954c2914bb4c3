#include "analysis/joiner.hpp"

#include <algorithm>

#include "analysis/spots.hpp"

namespace braggart {
namespace {

/// New spots lie in the cache of another core.
void prefetch(const Spot& spot) {
  __builtin_prefetch(&spot.pixels);
  __builtin_prefetch(&spot.begin);
  __builtin_prefetch(&spot.index);
}

}  // namespace

std::vector<Spot> Joiner::add(std::span<Spot> spots, std::span<const Link> links,
                              SpotCounts& counts) {
  // The members of the sets are the open spots and then the new ones, so a root has the least rank.
  const auto first_new = static_cast<std::uint32_t>(open_.size());
  sets_.reset(first_new + spots.size());
  for (const Link& link : links) sets_.join(open_index_[link.earlier], first_new + link.later);
  carry_on(spots, counts);
  return release();
}

/// Merges each set into one spot, which stays open if it has a new member.
void Joiner::carry_on(std::span<Spot> spots, SpotCounts& counts) {
  constexpr std::uint32_t ended = ~0U;
  const auto first_new = static_cast<std::uint32_t>(open_.size());
  std::vector<std::uint32_t> places(first_new + spots.size(), ended);  // of roots, in `next_open_`
  for (std::uint32_t i = first_new; i < places.size(); ++i) places[sets_.root(i)] = 0;

  next_open_.clear();
  const std::size_t first_finished = finished_.size();
  for (std::uint32_t i = 0; i < first_new; ++i) {
    if (const std::uint32_t root = sets_.root(i); root != i) {
      absorb(next_open_[places[root]], held_[open_[i].slot]);
      free_slots_.push_back(open_[i].slot);
    } else if (places[i] == ended) {
      finish(open_[i], counts);
    } else {
      places[i] = static_cast<std::uint32_t>(next_open_.size());
      next_open_.push_back(open_[i]);
    }
  }
  open_index_.resize(spots.size());
  for (std::uint32_t i = 0; i < spots.size(); ++i, ++next_rank_) {
    prefetch(spots[std::min<std::size_t>(i + 12, spots.size() - 1)]);
    const std::uint32_t root = sets_.root(first_new + i);
    if (root == first_new + i) {
      places[root] = static_cast<std::uint32_t>(next_open_.size());
      next_open_.push_back(hold(spots[i], next_rank_));
    } else {
      absorb(next_open_[places[root]], spots[i]);
    }
    open_index_[i] = places[root];
  }
  std::swap(open_, next_open_);
  sort_in(first_finished);
}

Joiner::Ranked Joiner::hold(Spot& spot, std::uint64_t rank) {
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<std::uint32_t>(held_.size()));
    held_.emplace_back();
  }
  const Ranked held{
      .rank = rank, .slot = free_slots_.back(), .is_too_large = filter_.is_too_large(spot)};
  free_slots_.pop_back();
  held_[held.slot] = std::move(spot);
  return held;
}

void Joiner::absorb(Ranked& whole, const Spot& part) {
  Spot& spot = held_[whole.slot];
  merge(spot, part);
  whole.is_too_large = filter_.is_too_large(spot);
  if (whole.is_too_large) spot.strong_pixels.clear();  // it may grow for ever
}

void Joiner::finish(const Ranked& ended, SpotCounts& counts) {
  if (filter_.keeps(held_[ended.slot], counts)) {
    sort_strong_pixels(held_[ended.slot]);
    finished_.push_back(ended);
  } else {
    free_slots_.push_back(ended.slot);
  }
}

/// Moves the finished spots from `first` on to their places among the earlier ones.
void Joiner::sort_in(std::size_t first) {
  if (first == finished_.size()) return;
  const auto added = finished_.begin() + static_cast<std::ptrdiff_t>(first);
  const auto first_moved =
      std::ranges::upper_bound(finished_.begin(), added, added->rank, {}, &Ranked::rank);
  std::ranges::inplace_merge(first_moved, added, finished_.end(), {}, &Ranked::rank);
}

std::vector<Spot> Joiner::release() {
  const auto oldest = std::ranges::find(open_, false, &Ranked::is_too_large);
  const std::uint64_t limit = oldest == open_.end() ? next_rank_ : oldest->rank;
  const auto held = std::ranges::lower_bound(finished_, limit, {}, &Ranked::rank);
  std::vector<Spot> ready;
  ready.reserve(held - finished_.begin());
  for (auto next = finished_.begin(); next != held; ++next) {
    ready.push_back(std::move(held_[next->slot]));
    free_slots_.push_back(next->slot);
  }
  finished_.erase(finished_.begin(), held);
  return ready;
}

}  // namespace braggart
