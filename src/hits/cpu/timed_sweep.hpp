/// Links the hits of one module within a window of time, in the order in which they are given.
///
/// Each pixel has a chain of its hits, from the latest in time back, and bears the stamp of the
/// latest. Of a pixel's hits, a hit need only be linked to the nearest in time on either side: any
/// other that is within its window is within that one's too. A detector sends its hits almost in
/// order, so the head of a chain is nearly always all that is needed. In sorted hits it always is.
///
/// Whether a pixel has a hit is as good as random, so a branch on that would often be mispredicted.
/// Instead, a strip of hits goes through several short loops, which pass on masks and lists.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/disjoint_sets.hpp"
#include "hits/cpu/order.hpp"

namespace braggart::cpu {

class TimedSweep {
 public:
  /// Gives the hits their roots, which must be their first ones before. Returns false if it gave up
  /// because the hits are so far out of order that a sort is quicker.
  template <class Pixels>
  bool link(std::span<const OrderedHit> order, Pixels& pixels, std::uint32_t first_stamp,
            const HitRule& rule, std::span<std::uint32_t> roots) {
    start(order, first_stamp, rule.window);
    for (std::uint32_t begin = 0; begin < order.size(); begin += strip) {
      const std::uint32_t end = std::min<std::size_t>(begin + strip, order.size());
      for (const OrderedHit& hit : order.subspan(begin, end - begin)) pixels.prefetch(hit);
      open_strip(begin, end);
      look_around(pixels, begin, end);
      link_strip(begin, end, rule.links_diagonals);
      if (steps_left_ < 0) return false;
    }
    give_roots(roots);
    return true;
  }

 private:
  static constexpr std::uint32_t strip = 64;
  static constexpr std::uint32_t neighbours = 8;

  /// What follows a hit in its pixel's chain.
  struct Next {
    std::uint64_t time_bound;  ///< Its time is no later than this.
    std::uint32_t stamp;
  };

  /// The times within a hit's window.
  struct Reach {
    std::uint64_t earliest;
    std::uint64_t length;
  };

  /// Two places.
  struct Pair {
    std::uint32_t place;
    std::uint32_t other;
  };

  void start(std::span<const OrderedHit> order, std::uint32_t first_stamp, std::uint64_t window);
  void open_strip(std::uint32_t begin, std::uint32_t end);
  void insert(std::uint32_t place, std::uint32_t& head);
  void link_strip(std::uint32_t begin, std::uint32_t end, bool has_diagonals);
  std::span<const Pair> find_links(std::uint32_t begin, std::uint32_t end, bool has_diagonals);
  void join_leaders(std::span<const Pair> links);
  void link_to_chain(std::uint32_t place, std::uint32_t head);
  void give_roots(std::span<std::uint32_t> roots);

  /// Notes the heads around each hit, and adds it to its own pixel's chain.
  template <class Pixels>
  void look_around(Pixels& pixels, std::uint32_t begin, std::uint32_t end) {
    const std::uint32_t first_stamp = first_stamp_;
    const std::uint32_t recent = recent_;
    const std::uint64_t old_time = old_time_;
    const OrderedHit* const order = order_.data();
    for (std::uint32_t place = begin; place < end; ++place) {
      const auto at = pixels.around(order[place]);
      const std::array heads{at(0, -1),  at(-1, 0), at(1, 0),  at(0, 1),
                             at(-1, -1), at(1, -1), at(-1, 1), at(1, 1)};
      std::ranges::copy(heads, &heads_[(place - begin) * neighbours]);
      std::uint32_t& own = at(0, 0);
      if (own >= recent) [[unlikely]] {
        insert(place, own);
      } else {
        next_[place] = {.time_bound = old_time, .stamp = std::exchange(own, first_stamp + place)};
      }
    }
  }

  std::span<const OrderedHit> order_;
  std::uint64_t window_ = 0;
  std::uint32_t first_stamp_ = 0;
  std::uint32_t recent_ = 0;     ///< A hit with a lower stamp is too early for all of this strip.
  std::uint64_t old_time_ = 0;   ///< No such hit is later than this.
  std::int64_t steps_left_ = 0;  ///< Down the chains. The limit keeps the time linear.

  std::vector<std::uint64_t> latest_;  ///< The greatest time up to the end of each strip.
  std::vector<Next> next_;             ///< By place.

  /// By place. A hit takes the leader of one that it is linked to, so only leaders need be joined.
  std::vector<std::uint32_t> leaders_;
  DisjointSets sets_;

  // These are for one strip. A hit's heads are those beside it, and then those at its corners.
  std::array<std::uint32_t, std::size_t{strip} * neighbours> heads_{};
  std::array<Reach, strip> reaches_{};
  std::array<Pair, std::size_t{strip} * neighbours> links_{};
  std::vector<Pair> walks_;  ///< Hits, and the heads of the chains that they must walk down.
};

}  // namespace braggart::cpu
