/// Measures clusters of whole charges on one thread. These add up in any order, so each hit is
/// added to its cluster's sums as it comes. That needs no lists of members, and no loop of random
/// length.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hits/measure.hpp"

namespace braggart::cpu {

class ClusterTally {
 public:
  /// `labels` are by hit, and `roots` by label. Labels that `table` has no row for are left out.
  template <class Hits>
  void measure(const Hits& hits, std::span<const std::int32_t> labels,
               std::span<const std::uint32_t> roots, const HitRule& rule, std::span<Cluster> table);

 private:
  using Sums = ClusterSums<std::uint64_t>;

  template <class Hits>
  void mend_moments(const Hits& hits, std::span<const std::int32_t> labels, int gap,
                    std::span<Cluster> table);

  std::vector<Sums> entries_;        ///< By label.
  std::vector<std::uint8_t> lacks_;  ///< By label: whether the row lacks its moments.
};

}  // namespace braggart::cpu
