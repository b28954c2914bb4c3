/// The words of a Timepix3, its clock and its layouts, for host and device.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "hits/rule.hpp"

namespace braggart::timepix {

inline constexpr int chip_side = 256;
inline constexpr int chip_pixels = chip_side * chip_side;
inline constexpr int max_chips = 256;
inline constexpr int quad_chips = 4;
inline constexpr int tot_values = 1024;

/// The clock counts in steps of 25 ns, and triggers in twelfths of 3.125 ns.
inline constexpr std::int64_t ticks_per_step = 16;
inline constexpr std::int64_t trigger_units_per_tick = 6;

inline constexpr std::array all_edges{TriggerEdge::rise1, TriggerEdge::fall1, TriggerEdge::rise2,
                                      TriggerEdge::fall2};

struct Packet {
  std::uint64_t word = 0;

  [[nodiscard]] BRAGGART_HOST_DEVICE std::uint32_t bits(int high, int low) const {
    return static_cast<std::uint32_t>(word << (63 - high) >> (63 - high + low));
  }

  [[nodiscard]] bool is_chunk_header() const { return bits(31, 0) == 0x33585054; }  // "TPX3"
  [[nodiscard]] std::uint32_t chip() const { return bits(39, 32); }
  [[nodiscard]] std::uint32_t payload_bytes() const { return bits(63, 48); }

  [[nodiscard]] BRAGGART_HOST_DEVICE std::uint32_t kind() const { return bits(63, 56); }
  [[nodiscard]] BRAGGART_HOST_DEVICE bool is_hit() const { return bits(63, 60) == 0xB; }

  /// The low word of the global time. The high word adds nothing to the clock.
  [[nodiscard]] BRAGGART_HOST_DEVICE bool is_global_time() const { return kind() == 0x44; }

  /// pymepix takes 0x4F for the rising edge of input 1, as well as 0x6F.
  [[nodiscard]] BRAGGART_HOST_DEVICE bool is_trigger(TriggerEdge edge) const {
    constexpr std::uint32_t kinds = 0x6B6E6A6F;  // a byte for each TriggerEdge
    return kind() == (kinds >> (8 * static_cast<int>(edge)) & 0xFF) ||
           (kind() == 0x4F && edge == TriggerEdge::rise1);
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE bool is_trigger() const {
    return is_trigger(TriggerEdge::rise1) || is_trigger(TriggerEdge::fall1) ||
           is_trigger(TriggerEdge::rise2) || is_trigger(TriggerEdge::fall2);
  }

  /// The packet is a trigger.
  [[nodiscard]] TriggerEdge edge() const {
    return std::ranges::max(all_edges, {}, [&](TriggerEdge own) { return is_trigger(own); });
  }

  [[nodiscard]] BRAGGART_INLINE bool has_clock() const {
    return is_hit() || is_global_time() || is_trigger();
  }

  /// The others are the global time's high word, control words, and pixels in counting mode.
  [[nodiscard]] bool is_known() const {
    const std::uint32_t type = bits(63, 60);
    return has_clock() || kind() == 0x45 || type == 0x5 || type == 0x7 || type == 0xA;
  }

  /// The 32 bits of the clock that a trigger or a global time has.
  [[nodiscard]] BRAGGART_HOST_DEVICE std::uint32_t wide_clock() const {
    return is_global_time() ? bits(47, 16) : bits(43, 12);
  }

  /// The clock's low 30 bits, which are all that a hit has.
  [[nodiscard]] BRAGGART_INLINE std::uint32_t clock() const {
    return is_hit() ? bits(15, 0) << 14 | bits(43, 30) : wide_clock() & 0x3FFFFFFF;
  }

  [[nodiscard]] std::uint32_t trigger_count() const { return bits(55, 44); }

  /// It is from 1 to 12, if the TDC measured it.
  [[nodiscard]] bool has_fine_time() const { return bits(8, 5) >= 1 && bits(8, 5) <= 12; }

  /// In trigger units, from the trigger's own unwrapped clock.
  [[nodiscard]] std::int64_t trigger_time(std::int64_t unwrapped) const {
    return (unwrapped * ticks_per_step + 2 * bits(11, 9)) * trigger_units_per_tick +
           (has_fine_time() ? bits(8, 5) - 1 : 0);
  }
};

/// The shorter way round from one reading of the clock to another.
BRAGGART_HOST_DEVICE inline std::int32_t clock_step(std::uint64_t from, std::uint32_t to) {
  return static_cast<std::int32_t>((to - static_cast<std::uint32_t>(from)) << 2) >> 2;
}

/// Whether the trigger is no later than this time in ticks.
BRAGGART_INLINE bool has_come(const TriggerTime& trigger, std::uint64_t event, std::int64_t time) {
  return trigger.event == event ? trigger.time <= time * trigger_units_per_tick
                                : trigger.event < event;
}

/// How many of the triggers have come.
BRAGGART_INLINE std::uint32_t count_come(ListView<TriggerTime> triggers, std::uint64_t event,
                                         std::int64_t time) {
  return partition_point(0U, triggers.size,
                         [&](std::uint32_t i) { return has_come(triggers[i], event, time); });
}

/// Sets the cluster's `time_of_flight` and `trigger`, from its `event` and `time`.
BRAGGART_INLINE void set_flight(Cluster& cluster, ListView<TriggerTime> triggers) {
  cluster.time_of_flight = std::numeric_limits<double>::quiet_NaN();
  cluster.trigger = -1;
  const std::uint32_t past = count_come(triggers, cluster.event, cluster.time);
  if (past == 0) return;
  const TriggerTime& last = triggers[past - 1];
  if (last.event != cluster.event || last.is_gap) return;
  const std::int64_t now = cluster.time * trigger_units_per_tick;
  cluster.time_of_flight =
      static_cast<double>(now - last.time) * timepix_tick_ns / trigger_units_per_tick;
  cluster.trigger = last.number;
}

/// A coordinate of a quad, with the gap between its chips put in.
BRAGGART_HOST_DEVICE inline std::int32_t with_gap(std::int32_t coordinate, int gap) {
  return gap != 0 && coordinate >= chip_side ? coordinate + gap : coordinate;
}

/// Moves a hit from its chip to its place in a quad.
BRAGGART_HOST_DEVICE inline void place_in_quad(Hit& hit) {
  if (hit.module == 1 || hit.module == 2) {
    hit.x = chip_side - 1 - hit.x;
    hit.y = 2 * chip_side - 1 - hit.y;
  }
  if (hit.module <= 1) hit.x += chip_side;
  hit.module = 0;
}

/// A pixel's time over threshold is a E + b - c / (E - t) steps, for an energy of E keV.
struct EnergyCurve {
  double a = 0;  ///< 0 for a pixel without a calibration.
  double b = 0;
  double c = 0;
  double t = 0;

  /// The greater root. Like Advacam's own tools, it gives 0 where there is no positive one.
  [[nodiscard]] BRAGGART_INLINE double energy_of(double tot) const {
    const double linear = b - a * t - tot;
    const double discriminant = linear * linear - 4 * a * (t * tot - b * t - c);
    if (a == 0 || discriminant < 0) return 0;
    return std::max((std::sqrt(discriminant) - linear) / (2 * a), 0.0);
  }
};

/// Tables of corrections. Each may be empty, or stop before the last chip.
template <template <class> class List>
struct Tables {
  List<std::uint8_t> masked;          ///< By chip, y and x.
  List<std::int32_t> column_offsets;  ///< By chip and x: ticks to add.
  List<std::int32_t> time_walk;       ///< By chip and time over threshold: ticks to take away.
  List<EnergyCurve> energy;           ///< By chip, y and x.
};

template <class Element>
using Owned = std::vector<Element>;

/// How a chip's hit becomes one to cluster.
struct Decoding {
  Tables<ListView> tables;
  ChipLayout layout = ChipLayout::separate;

  /// Throws if there is an energy calibration, and it stops before this chip.
  void demand_energy(std::uint32_t chip) const;

  /// The module is the chip, and the charge is the time over threshold.
  [[nodiscard]] BRAGGART_INLINE Hit corrected(Hit hit) const {
    const auto chip = static_cast<std::uint32_t>(hit.module);
    const std::uint32_t pixel = (chip * chip_side + hit.y) * chip_side + hit.x;
    if (pixel < tables.masked.size && tables.masked[pixel] != 0) hit.label = Hit::no_cluster;
    if (const std::uint32_t i = chip * chip_side + hit.x; i < tables.column_offsets.size)
      hit.time += tables.column_offsets[i];
    if (const std::uint32_t i = chip * tot_values; i < tables.time_walk.size)
      hit.time -=
          tables.time_walk[i + static_cast<int>(std::clamp(hit.charge, 0.0, tot_values - 1.0))];
    if (pixel < tables.energy.size) hit.charge = tables.energy[pixel].energy_of(hit.charge);
    if (layout == ChipLayout::quad) place_in_quad(hit);
    return hit;
  }

  /// `clock` is the packet's own, unwrapped.
  [[nodiscard]] BRAGGART_INLINE Hit hit(Packet packet, std::uint32_t chip, std::uint64_t event,
                                        std::int64_t clock) const {
    return corrected({.event = event,
                      .module = chip,
                      .time = clock * ticks_per_step - packet.bits(19, 16),
                      .charge = static_cast<double>(packet.bits(29, 20)),
                      .x = static_cast<int>(2 * packet.bits(59, 53) + packet.bits(46, 46)),
                      .y = static_cast<int>(4 * packet.bits(52, 47) + packet.bits(45, 44))});
  }
};

/// The words from `begin` to `end` are packets of one chip.
struct Chunk {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint32_t chip = 0;
};

/// A stretch of data. Words outside its chunks are headers, or damaged.
struct Packets {
  std::span<const std::uint64_t> words;
  std::vector<Chunk> chunks;
};

}  // namespace braggart::timepix
