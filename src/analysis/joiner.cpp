#include "analysis/joiner.hpp"

#include <algorithm>

#include "analysis/spots.hpp"

namespace braggart {

std::vector<Spot> Joiner::add(std::span<const Spot> spots, std::vector<Run> runs,
                              SpotCounts& counts) {
  // The new spots follow the open ones, so each set's root is its member of least rank.
  const auto first_new = static_cast<std::uint32_t>(open_.size());
  for (const Spot& spot : spots) open_.push_back({.rank = next_rank_++, .spot = spot});
  sets_.reset(open_.size());
  for_each_contact(last_runs_, runs, {.rows = 0, .reach = 0},
                   [&](std::uint32_t before, std::uint32_t now) {
                     sets_.join(last_runs_[before].component, first_new + runs[now].component);
                   });

  std::vector<bool> goes_on(open_.size());
  for (std::uint32_t i = 0; i < open_.size(); ++i) {
    const std::uint32_t root = sets_.root(i);
    if (root != i) merge(open_[root].spot, open_[i].spot);
    if (i >= first_new) goes_on[root] = true;
  }

  std::vector<Ranked> ended;
  std::vector<std::uint32_t> new_index(open_.size());
  std::uint32_t still_open = 0;
  for (std::uint32_t i = 0; i < open_.size(); ++i) {
    if (goes_on[i]) {
      new_index[i] = still_open;
      open_[still_open++] = open_[i];
    } else if (sets_.root(i) == i && filter_.keeps(open_[i].spot, counts)) {
      ended.push_back(open_[i]);
    }
  }
  open_.resize(still_open);
  for (Run& run : runs) run.component = new_index[sets_.root(first_new + run.component)];
  last_runs_ = std::move(runs);

  finish(ended);
  return release();
}

void Joiner::finish(std::span<const Ranked> spots) {
  if (spots.empty()) return;
  const auto added = finished_.insert(finished_.end(), spots.begin(), spots.end());
  const auto first_moved =
      std::ranges::upper_bound(finished_.begin(), added, added->rank, {}, &Ranked::rank);
  std::ranges::inplace_merge(first_moved, added, finished_.end(), {}, &Ranked::rank);
}

std::vector<Spot> Joiner::release() {
  const auto oldest = std::ranges::find_if(
      open_, [&](const Ranked& open) { return !filter_.is_too_large(open.spot); });
  const std::uint64_t limit = oldest == open_.end() ? next_rank_ : oldest->rank;
  std::vector<Spot> ready;
  for (; !finished_.empty() && finished_.front().rank < limit; finished_.pop_front()) {
    ready.push_back(finished_.front().spot);
  }
  return ready;
}

}  // namespace braggart
