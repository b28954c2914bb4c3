/// Links hits by distance where so many lie within one window that trying all pairs is too slow.
///
/// The crowd is halved again and again, into a tree of boxes in x, y and time. A box that is
/// smaller than a link is one set. Two boxes need no closer look if they are further apart than a
/// link, or if they are already one set. So the time grows as n log n, however many hits share a
/// place.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/disjoint_sets.hpp"
#include "hits/rule.hpp"

namespace braggart::cpu {

/// A hit, as far as linking by distance goes.
struct Site {
  double x;
  double y;
  std::uint64_t time;  ///< From any origin. It is 0 without a window.
  std::uint32_t index;
};

/// Joins the sets of all sites that are linked. It changes their order.
void link_crowd(std::span<Site> sites, const HitRule& rule, DisjointSets& sets);

}  // namespace braggart::cpu
