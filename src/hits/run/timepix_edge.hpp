/// Which edge of a Timepix's TDC inputs has the triggers. The functions here read packets on the
/// host, and only as far as they must.
#pragma once

#include <array>

#include "hits/files/reader.hpp"
#include "hits/run/trigger_beat.hpp"

namespace braggart::timepix {

/// The triggers on each edge among the packets so far.
class EdgeCounts {
 public:
  void add(const Packets& packets);

  [[nodiscard]] std::int64_t on(TriggerEdge edge) const { return of(edge).count; }
  [[nodiscard]] const TriggerBeat& beat(TriggerEdge edge) const { return of(edge).beat; }

  /// The first of rise1, rise2, fall1 and fall2 that the packets have at least twice, since one
  /// could be a corrupt word. Failing that, the first that they have at all.
  [[nodiscard]] TriggerEdge choice() const;

 private:
  struct Edge {
    std::int64_t count = 0;
    std::uint32_t first_chip = 0;
    TriggerBeat beat;
  };

  [[nodiscard]] const Edge& of(TriggerEdge edge) const {
    return edges_.at(static_cast<std::size_t>(edge));
  }

  std::array<Edge, all_edges.size()> edges_;
};

/// EdgeCounts::choice() for all the packets.
TriggerEdge choose_edge(HitReader& packets);

/// The usual time between the triggers on this edge, in ns. Throws a SettingError if there is no
/// trigger, and so no time of flight.
std::optional<double> find_trigger_period(HitReader& packets, TriggerEdge edge);

/// Throws a SettingError if the packets have no trigger on this edge.
void demand_edge(HitReader& packets, TriggerEdge edge);

}  // namespace braggart::timepix
