#include "hits/cpu/tally.hpp"

#include <type_traits>

#include "hits/view.hpp"

namespace braggart::cpu {
namespace {

/// Whole sums are exact modulo 2^64, so their origin need not be near.
constexpr Hit corner;

/// Finds the last trigger before each cluster, which is mostly that of the cluster before.
class LastTrigger {
 public:
  explicit LastTrigger(ListView<TriggerTime> all) : all_(all) {}

  /// A list of that trigger alone, or of none.
  ListView<TriggerTime> before(std::uint64_t event, std::int64_t time) {
    if ((past_ > 0 && !timepix::has_come(all_[past_ - 1], event, time)) ||
        (past_ < all_.size && timepix::has_come(all_[past_], event, time)))
      past_ = timepix::count_come(all_, event, time);
    if (past_ == 0) return {};
    return {.data = &all_[past_ - 1], .size = 1};
  }

 private:
  ListView<TriggerTime> all_;
  std::uint32_t past_ = 0;
};

}  // namespace

template <class Hits>
void ClusterTally::measure(const Hits& hits, std::span<const std::int32_t> labels,
                           std::span<const std::uint32_t> roots, const HitRule& rule,
                           std::span<Cluster> table) {
  const Hits source = hits;  // a copy that no store can touch
  const int gap = rule.quad_gap;
  entries_.assign(table.size(), {});
  Sums* const entries = entries_.data();
  const auto add_hits = [&](auto quad_gap) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const auto label = static_cast<std::uint32_t>(labels[i]);
      if (label >= table.size()) continue;
      const Hit hit = source[i];
      entries[label].add(hit, hit.charge, quad_gap, corner);
    }
  };
  if (gap == 0) {
    add_hits(std::integral_constant<int, 0>());
  } else {
    add_hits(gap);
  }
  lacks_.clear();
  LastTrigger trigger(rule.triggers);
  for (std::size_t label = 0; label < table.size(); ++label) {
    Sums& sums = entries[label];
    sums.finish(corner);
    const Hit& any = source[roots[label]];
    set_row(table[label], sums, any, trigger.before(any.event, sums.time));
    if (lacks_moments(table[label])) [[unlikely]] {
      lacks_.resize(table.size());
      lacks_[label] = 1;
      entries[label] = {};
    }
  }
  if (!lacks_.empty()) mend_moments(source, labels, gap, table);
}

template <class Hits>
void ClusterTally::mend_moments(const Hits& hits, std::span<const std::int32_t> labels, int gap,
                                std::span<Cluster> table) {
  for (std::uint32_t i = 0; i < labels.size(); ++i) {
    const auto label = static_cast<std::uint32_t>(labels[i]);
    if (label >= table.size() || lacks_[label] == 0) continue;
    const Hit hit = hits[i];
    entries_[label].add(hit, OneSignedCharge{table[label].charge}(hit.charge), gap, corner);
  }
  for (std::size_t label = 0; label < table.size(); ++label) {
    if (lacks_[label] == 0) continue;
    entries_[label].finish(corner);
    set_moments(table[label], entries_[label]);
  }
}

template void ClusterTally::measure(const HitView&, std::span<const std::int32_t>,
                                    std::span<const std::uint32_t>, const HitRule&,
                                    std::span<Cluster>);
template void ClusterTally::measure(const Hit* const&, std::span<const std::int32_t>,
                                    std::span<const std::uint32_t>, const HitRule&,
                                    std::span<Cluster>);

}  // namespace braggart::cpu
