/// Clusters one batch of hits on the CPU: links, cuts, numbers and measures.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hits/cpu/link.hpp"
#include "hits/cpu/tally.hpp"
#include "hits/engine.hpp"
#include "hits/view.hpp"

namespace braggart::cpu {

class HitClusterer final : public ArrayClusterer {
 public:
  explicit HitClusterer(int threads) : most_threads_(threads) {}

  ClusterCounts cluster(const HitArrays& hits, const HitRule& rule,
                        const ClusterTargets& targets) override;

  /// Finds the verdict on each hit. measure() may follow if `will_measure` is set. Unless `places`
  /// is null, it has the hits' positions.
  template <class Hits>
  ClusterCounts label(const Hits& hits, const Place* places, std::uint32_t count,
                      const HitRule& rule, bool will_measure);

  /// As many of the clusters as `table` holds.
  template <class Hits>
  void measure(const Hits& hits, const HitRule& rule, std::span<Cluster> table);

  [[nodiscard]] HitVerdict verdict(std::uint32_t hit) const {
    return {.root = roots_[hit], .label = labels_[hit], .is_duplicate = duplicates_[hit] != 0};
  }

 private:
  template <class Hits>
  void list_members(const Hits& hits, const HitRule& rule);
  template <class Hits>
  void apply_cuts(const Hits& hits, const HitRule& rule);
  template <class Hits>
  [[nodiscard]] Cluster measure_one(const Hits& hits, std::uint32_t root,
                                    const HitRule& rule) const;
  ClusterCounts number(const HitRule& rule);
  void fill(const ModuleTables& tables, const HitView& hits, const HitRule& rule) const;

  [[nodiscard]] bool uses_tally(const HitRule& rule) const {
    return threads_ == 1 && !rule.sums_in_order() && places_ == nullptr;
  }

  [[nodiscard]] ListView<std::uint32_t> members_of(std::uint32_t root) const {
    return {.data = &members_[starts_[root]], .size = starts_[root + 1] - starts_[root]};
  }

  int most_threads_;
  int threads_ = 1;
  const Place* places_ = nullptr;
  std::vector<Place> own_places_;  ///< For a caller's arrays.
  HitLinker linker_;
  ClusterTally tally_;
  std::vector<std::uint32_t> roots_;
  std::vector<std::uint8_t> duplicates_;
  std::vector<std::uint8_t> is_cut_;   ///< By root.
  std::vector<std::uint32_t> starts_;  ///< Of each root's members.
  std::vector<std::uint32_t> members_;
  std::vector<std::int32_t> labels_;
  std::vector<std::uint32_t> kept_roots_;  ///< By label.
};

}  // namespace braggart::cpu
