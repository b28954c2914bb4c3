/// The event numbers that a run's tables have used so far, so that no two files are mixed up.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

#include "braggart/hit_files.hpp"

namespace braggart {

class EventRanges {
 public:
  /// The tables that braggart writes count a Timepix's runs from 0 in each file. If a file
  /// `counts_runs`, and an earlier one has used its numbers, they are moved up past those.
  void start_file(bool counts_runs) {
    for (const auto& [module, range] : present_) earlier_[module].cover(range);
    present_.clear();
    shift_ = counts_runs ? std::nullopt : std::optional(std::uint64_t{0});
  }

  /// False if a hit still falls among the events that earlier files have on its module. The last of
  /// several does not count, since a long table may be cut into files in the middle of an event.
  bool keep_apart(std::span<Hit> hits) {
    bool are_apart = true;
    for (Hit& hit : hits) {
      if (!shift_) shift_ = hit.event < end_ ? end_ : 0;
      hit.event += *shift_;
      end_ = std::max(end_, hit.event + 1);
      present_[hit.module].cover({hit.event, hit.event});
      if (const auto used = earlier_.find(hit.module); used != earlier_.end()) {
        const auto [first, last] = used->second;
        if (hit.event == first || (hit.event > first && hit.event < last)) are_apart = false;
      }
    }
    return are_apart;
  }

 private:
  struct Range {
    std::uint64_t first = UINT64_MAX;
    std::uint64_t last = 0;

    void cover(const Range& other) {
      first = std::min(first, other.first);
      last = std::max(last, other.last);
    }
  };

  std::unordered_map<std::uint64_t, Range> earlier_;  ///< By module.
  std::unordered_map<std::uint64_t, Range> present_;
  std::optional<std::uint64_t> shift_;
  std::uint64_t end_ = 0;  ///< One past the highest event so far.
};

}  // namespace braggart
