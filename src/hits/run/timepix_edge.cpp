#include "hits/run/timepix_edge.hpp"

#include <fmt/ranges.h>

#include <array>

#include "base/fail.hpp"

namespace braggart::timepix {
namespace {

constexpr std::array edges_by_preference{TriggerEdge::rise1, TriggerEdge::rise2, TriggerEdge::fall1,
                                         TriggerEdge::fall2};

/// Counts the triggers until `is_enough(counts)`, or the packets end.
template <class IsEnough>
EdgeCounts count_edges(HitReader& packets, const IsEnough& is_enough) {
  constexpr std::size_t block_words = 1 << 16;
  EdgeCounts counts;
  for (HitBlock block; !block.is_last && !is_enough(counts);) {
    packets.read(block, block_words);
    counts.add(block.packets);
  }
  return counts;
}

}  // namespace

void EdgeCounts::add(const Packets& packets) {
  for (const Chunk& chunk : packets.chunks) {
    for (const std::uint64_t word : packets.words.subspan(chunk.begin, chunk.end - chunk.begin)) {
      const Packet packet{word};
      if (packet.is_hit() || !packet.is_trigger()) continue;
      Edge& edge = edges_.at(static_cast<std::size_t>(packet.edge()));
      if (edge.count++ == 0) edge.first_chip = chunk.chip;
      const auto time = static_cast<double>(packet.trigger_time(packet.wide_clock()));
      if (chunk.chip == edge.first_chip)
        edge.beat.add(time * timepix_tick_ns / trigger_units_per_tick);
    }
  }
}

TriggerEdge EdgeCounts::choice() const {
  for (const int least : {2, 1}) {
    for (const TriggerEdge edge : edges_by_preference) {
      if (on(edge) >= least) return edge;
    }
  }
  return TriggerEdge::rise1;
}

TriggerEdge choose_edge(HitReader& packets) {
  const auto has_train = [](const EdgeCounts& counts) {
    return counts.on(TriggerEdge::rise1) >= 2;
  };
  return count_edges(packets, has_train).choice();
}

std::optional<double> find_trigger_period(HitReader& packets, TriggerEdge edge) {
  const EdgeCounts counts =
      count_edges(packets, [&](const EdgeCounts& seen) { return seen.beat(edge).is_settled(); });
  if (counts.on(edge) == 0)
    fail<SettingError>(
        "the input has no triggers, so its clusters have no times of flight for a spectrum or a "
        "stack");
  return counts.beat(edge).period();
}

void demand_edge(HitReader& packets, TriggerEdge edge) {
  const EdgeCounts counts =
      count_edges(packets, [&](const EdgeCounts& seen) { return seen.on(edge) > 0; });
  if (counts.on(edge) > 0) return;
  std::vector<std::string_view> present;
  for (const TriggerEdge other : all_edges) {
    if (counts.on(other) > 0) present.push_back(name_of(other));
  }
  if (present.empty())
    fail<SettingError>("{} has no use, since the input has no triggers", option("trigger"));
  fail<SettingError>("{} names {}, but the input has triggers only on {}", option("trigger"),
                     name_of(edge), fmt::join(present, " and "));
}

}  // namespace braggart::timepix
