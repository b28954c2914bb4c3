/// Links the hits of one module by a radius or a reach.
///
/// The hits are taken in order of time, or of y if there is no window. Each is compared with those
/// before it that are near enough in that order. Where those are many, link_crowd() takes over.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hits/cpu/crowd.hpp"
#include "hits/cpu/room.hpp"

namespace braggart::cpu {

class DistanceSweep {
 public:
  /// The caller fills this with the hits to link. Given a window, they are in order of time.
  std::span<Site> room_for(std::size_t count) { return sites_ = room_in(room_, count); }

  /// Flags the duplicates too. If those are to be dropped, each place's copies are a set apart.
  void link(const HitRule& rule, DisjointSets& sets, std::span<std::uint8_t> duplicates);

 private:
  void find_duplicates(DisjointSets& sets, std::span<std::uint8_t> duplicates);

  template <class IsBehind>
  void sweep(const HitRule& rule, DisjointSets& sets, const IsBehind& is_behind);

  std::span<Site> sites_;
  std::vector<Site> room_;
  std::vector<Site> crowd_;
};

}  // namespace braggart::cpu
