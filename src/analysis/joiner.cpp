#include "analysis/joiner.hpp"

#include <algorithm>

#include "analysis/spots.hpp"

namespace braggart {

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
  for (std::uint32_t i = 0; i < places.size(); ++i) {
    Spot& spot = i < first_new ? open_[i].spot : spots[i - first_new];
    const std::uint64_t rank = i < first_new ? open_[i].rank : next_rank_++;
    if (const std::uint32_t root = sets_.root(i); root != i) {
      places[i] = places[root];
      Spot& whole = next_open_[places[i]].spot;
      merge(whole, spot);
      if (filter_.is_too_large(whole)) whole.strong_pixels.clear();  // it may grow for ever
    } else if (places[i] != ended) {
      places[i] = static_cast<std::uint32_t>(next_open_.size());
      next_open_.emplace_back(rank, std::move(spot));
    } else if (filter_.keeps(spot, counts)) {
      sort_strong_pixels(spot);
      finished_.emplace_back(rank, std::move(spot));
    }
  }
  std::swap(open_, next_open_);
  open_index_.assign(places.begin() + first_new, places.end());
  sort_in(first_finished);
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
  const auto oldest = std::ranges::find_if(
      open_, [&](const Ranked& open) { return !filter_.is_too_large(open.spot); });
  const std::uint64_t limit = oldest == open_.end() ? next_rank_ : oldest->rank;
  const auto held = std::ranges::lower_bound(finished_, limit, {}, &Ranked::rank);
  std::vector<Spot> ready;
  ready.reserve(held - finished_.begin());
  for (auto next = finished_.begin(); next != held; ++next) ready.push_back(std::move(next->spot));
  finished_.erase(finished_.begin(), held);
  return ready;
}

}  // namespace braggart
