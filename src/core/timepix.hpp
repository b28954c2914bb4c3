/// The words of a Timepix3, its clock and its layouts, for host and device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/hit_rule.hpp"

namespace braggart::timepix {

inline constexpr int chip_side = 256;
inline constexpr int max_chips = 256;
inline constexpr int quad_chips = 4;
inline constexpr int tot_values = 1024;

/// The clock counts in steps of 25 ns, and triggers in twelfths of 3.125 ns.
inline constexpr std::int64_t ticks_per_step = 16;
inline constexpr std::int64_t trigger_units_per_tick = 6;

struct Packet {
  std::uint64_t word = 0;

  [[nodiscard]] BRAGGART_HOST_DEVICE std::uint32_t bits(int high, int low) const {
    return static_cast<std::uint32_t>(word << (63 - high) >> (63 - high + low));
  }

  [[nodiscard]] bool is_chunk_header() const { return bits(31, 0) == 0x33585054; }  // "TPX3"
  [[nodiscard]] std::uint32_t chip() const { return bits(39, 32); }
  [[nodiscard]] std::uint32_t payload_bytes() const { return bits(63, 48); }

  [[nodiscard]] BRAGGART_HOST_DEVICE bool is_hit() const { return bits(63, 60) == 0xB; }

  /// Hits do, and the low words of the global time.
  [[nodiscard]] BRAGGART_HOST_DEVICE bool has_clock() const {
    return is_hit() || bits(63, 56) == 0x44;
  }

  /// Its low 30 bits.
  [[nodiscard]] BRAGGART_HOST_DEVICE std::uint32_t clock() const {
    return is_hit() ? bits(15, 0) << 14 | bits(43, 30) : bits(45, 16);
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE bool is_trigger(TriggerEdge edge) const {
    constexpr std::uint32_t kinds = 0x6B6E6A6F;  // a byte for each TriggerEdge
    return bits(63, 56) == (kinds >> (8 * static_cast<int>(edge)) & 0xFF);
  }
};

/// The shorter way round from one reading of the clock to another.
BRAGGART_HOST_DEVICE inline std::int32_t clock_step(std::uint64_t from, std::uint32_t to) {
  return static_cast<std::int32_t>((to - static_cast<std::uint32_t>(from)) << 2) >> 2;
}

/// A trigger's word, and the unwrapped clock where it stands in the data.
struct Trigger {
  Packet packet;
  std::int64_t clock = 0;

  /// In trigger units.
  [[nodiscard]] std::int64_t time() const {
    const std::int64_t step = clock + clock_step(clock, packet.bits(41, 12));
    const std::int64_t fine = packet.bits(8, 5);  // from 1, or 0 if it was not measured
    return (step * ticks_per_step + 2 * packet.bits(11, 9)) * trigger_units_per_tick +
           (fine > 0 ? fine - 1 : 0);
  }
};

BRAGGART_HOST_DEVICE inline double time_of_flight(std::int64_t time,
                                                  ListView<std::int64_t> triggers) {
  if (triggers.size == 0) return std::numeric_limits<double>::quiet_NaN();
  const std::int64_t now = time * trigger_units_per_tick;
  const std::uint32_t past =
      partition_point(0U, triggers.size, [&](std::uint32_t i) { return triggers[i] <= now; });
  if (past == 0) return std::numeric_limits<double>::quiet_NaN();
  return static_cast<double>(now - triggers[past - 1]) * timepix_tick_ns / trigger_units_per_tick;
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

/// Tables of corrections. Each may be empty, or stop before the last chip.
template <template <class> class List>
struct Tables {
  List<std::uint8_t> masked;          ///< By chip, y and x.
  List<std::int32_t> column_offsets;  ///< By chip and x: ticks to add.
  List<std::int32_t> time_walk;       ///< By time over threshold: ticks to take away.
};

template <class Element>
using Owned = std::vector<Element>;

/// How a chip's hit becomes one to cluster.
struct Decoding {
  Tables<ListView> tables;
  ChipLayout layout = ChipLayout::separate;
  TriggerEdge trigger = TriggerEdge::rise1;

  /// The module is the chip, and the charge is the time over threshold.
  [[nodiscard]] BRAGGART_INLINE Hit corrected(Hit hit) const {
    const auto chip = static_cast<std::uint32_t>(hit.module);
    if (const std::uint32_t i = (chip * chip_side + hit.y) * chip_side + hit.x;
        i < tables.masked.size && tables.masked[i] != 0)
      hit.label = Hit::no_cluster;
    if (const std::uint32_t i = chip * chip_side + hit.x; i < tables.column_offsets.size)
      hit.time += tables.column_offsets[i];
    if (const std::uint32_t size = tables.time_walk.size; size > 0)
      hit.time -= tables.time_walk[static_cast<int>(std::clamp(hit.charge, 0.0, size - 1.0))];
    if (layout == ChipLayout::quad) place_in_quad(hit);
    return hit;
  }

  /// `clock` is the packet's own, unwrapped.
  [[nodiscard]] BRAGGART_INLINE Hit hit(Packet packet, std::uint32_t chip,
                                        std::int64_t clock) const {
    return corrected({.module = chip,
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

/// How the hits of a stretch lie in time.
struct Disorder {
  std::int64_t longest_step_back = 0;
  std::int64_t late_hits = 0;

  /// A hit is late if it is before `promised`, which no further hit was expected to be.
  BRAGGART_HOST_DEVICE void add(std::int64_t time, std::int64_t time_before,
                                std::int64_t promised) {
    merge({.longest_step_back = time_before - time, .late_hits = time < promised ? 1 : 0});
  }

  BRAGGART_HOST_DEVICE void merge(const Disorder& other) {
    longest_step_back = std::max(longest_step_back, other.longest_step_back);
    late_hits += other.late_hits;
  }
};

/// How far some hits have got. No stray one from the future can move this.
BRAGGART_HOST_DEVICE inline std::int64_t end_time(const Hit* hits, std::int64_t count) {
  constexpr std::int64_t witnesses = 4;
  std::int64_t time = INT64_MAX;
  for (std::int64_t i = count - 1; i >= 0 && i >= count - witnesses; --i)
    time = std::min(time, hits[i].time);
  return time;
}

/// What decoding a stretch gives, besides its hits.
struct Decoded {
  std::uint32_t hits = 0;
  std::int64_t clock = 0;      ///< At its end.
  std::int64_t last_time = 0;  ///< As end_time() gives it.
  Disorder disorder;
  std::vector<Trigger> triggers;  ///< In any order.
};

}  // namespace braggart::timepix
