/// Puts hits in the order in which the CPU links them: by module and, if need be, by time.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "hits/rule.hpp"

namespace braggart::cpu {

/// The valid hits of one module in one event.
struct HitGroup {
  std::uint32_t first_hit = 0;
  std::uint32_t count = 0;
  std::uint32_t end = 0;  ///< In the order.
  std::int32_t x0 = INT32_MAX;
  std::int32_t x1 = INT32_MIN;  ///< Included.
  std::int32_t y0 = INT32_MAX;
  std::int32_t y1 = INT32_MIN;

  /// For a sort, its time is cut into slabs of 2^slab_bits, which are sorted one by one.
  std::uint64_t earliest = UINT64_MAX;
  std::uint64_t latest = 0;
  std::uint32_t first_slab = 0;
  int slab_bits = 0;
};

struct OrderedHit {
  std::uint64_t time;  ///< From an origin that is the same for the group. It needs a window.
  std::uint32_t index;
  std::uint16_t x;  ///< The low bits.
  std::uint16_t y;
};

class HitOrder {
 public:
  /// Leaves the hits of a group as they came. Gives each hit its first root too.
  template <class Hits>
  void group(const Hits& hits, const HitRule& rule, std::span<std::uint32_t> roots);

  /// The same, but puts each group in order of time. The rule must have a window.
  template <class Hits>
  void sort(const Hits& hits, const HitRule& rule, std::span<std::uint32_t> roots, int threads);

  [[nodiscard]] std::span<const OrderedHit> hits() const { return {ordered_.data(), count_}; }

  /// In the order of their first hits.
  [[nodiscard]] std::span<const HitGroup> groups() const { return groups_; }

 private:
  /// Hits of one group that came in a row.
  struct Run {
    std::uint32_t group;
    std::uint32_t count;
  };
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return key.first * 0x9E3779B97F4A7C15 + key.second;
    }
  };

  template <bool has_window, class Hits>
  void find_groups(const Hits& all, HitRule rule, std::span<std::uint32_t> roots);
  template <class Function>
  void for_each_run(const Function& function);
  template <class Function>
  void for_each_with_slab(const Function& function);
  void gather_groups();
  void deal_into_slabs();
  void sort_slab(std::size_t slab);

  std::unordered_map<Key, std::uint32_t, Hash> group_numbers_;
  std::vector<HitGroup> groups_;
  std::vector<Run> runs_;
  std::vector<std::uint32_t> slab_starts_;
  std::vector<std::uint8_t> slab_bits_;
  std::vector<OrderedHit> ordered_;
  std::vector<OrderedHit> spare_;
  std::size_t count_ = 0;
};

}  // namespace braggart::cpu
