/// Links hits on the CPU.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/disjoint_sets.hpp"
#include "hits/cpu/distance_sweep.hpp"
#include "hits/cpu/order.hpp"
#include "hits/cpu/pixel_map.hpp"
#include "hits/cpu/timed_sweep.hpp"

namespace braggart::cpu {

class HitLinker {
 public:
  /// Gives each hit its root, and flags the duplicates. If those are to be dropped, the copies on a
  /// pixel make a cluster by themselves. Unless `places` is null, it has the hits' positions.
  template <class Hits>
  void link(const Hits& hits, const Place* places, const HitRule& rule,
            std::span<std::uint32_t> roots, std::span<std::uint8_t> duplicates, int threads);

  [[nodiscard]] std::span<const HitGroup> groups() const { return order_.groups(); }

 private:
  struct Worker {
    Stamps stamps;
    TimedSweep timed;
    DistanceSweep by_distance;
  };

  template <class Hits>
  void link_in_time(const Hits& hits, const HitRule& rule, std::span<std::uint32_t> roots,
                    int threads);
  template <class Hits>
  void link_by_distance(const Hits& hits, const Place* places, const HitRule& rule,
                        std::span<std::uint8_t> duplicates, int threads);
  template <class Function>
  void for_each_run(const HitRule& rule, int threads, const Function& function);
  template <class Hits, class Link>
  bool sweep(const Hits& hits, const HitRule& rule, int threads, const Link& link);

  HitOrder order_;
  DisjointSets sets_;  ///< Of all hits, unless a TimedSweep links them.
  std::vector<Worker> workers_;
};

}  // namespace braggart::cpu
