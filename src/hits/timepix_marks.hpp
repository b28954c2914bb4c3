/// What an engine and the host tell each other about a Timepix3's clock, for host and device.
///
/// A reading is a packet that carries the clock: a hit, a trigger or a global time. An engine
/// unwraps the clock in the plainest way, as a running sum of the steps between readings, and marks
/// the few readings that need a closer look. The host judges the marks, and where the plain sum was
/// wrong it has the engine mend the hits before they are clustered. So the host's work follows the
/// marks, and not the hits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "hits/timepix.hpp"

namespace braggart::timepix {

/// A longer step between two readings is a jump: 0.1 s. Real hits are out of order by 1 ms or so.
inline constexpr std::int64_t longest_plain_step = 4'000'000;

BRAGGART_HOST_DEVICE inline bool is_jump(std::int64_t step) {
  return step > longest_plain_step || step < -longest_plain_step;
}

/// What some packets add up to.
struct Progress {
  std::int64_t clock = 0;  ///< The sum of their steps.
  std::uint32_t hits = 0;
  std::uint32_t readings = 0;

  /// That of one reading, which follows one at `clock_before`.
  BRAGGART_INLINE static Progress of(Packet reading, std::int64_t clock_before) {
    return {.clock = clock_step(clock_before, reading.clock()),
            .hits = reading.is_hit() ? 1U : 0U,
            .readings = 1};
  }

  BRAGGART_INLINE Progress operator+(const Progress& more) const {
    return {.clock = clock + more.clock,
            .hits = hits + more.hits,
            .readings = readings + more.readings};
  }
};

struct Mark {
  Packet packet;
  Progress before;  ///< Of the block's packets before it.
  std::uint32_t chip = 0;
};

/// Where the run stands before a block of packets.
struct BlockStart {
  std::int64_t clock = 0;
  std::uint64_t event = 0;
  TriggerEdge edge = TriggerEdge::rise1;
  bool marks_all_edges = true;  ///< Else only the triggers on `edge` are marked.

  /// The block's first reading is marked, as are jumps, global times and triggers.
  [[nodiscard]] BRAGGART_INLINE bool marks(Packet reading, const Progress& before) const {
    if (before.readings == 0 || is_jump(clock_step(clock + before.clock, reading.clock())))
      return true;
    return !reading.is_hit() &&
           (marks_all_edges || reading.is_global_time() || reading.is_trigger(edge));
  }
};

/// What decoding a block gives, besides its hits.
struct Decoded {
  Progress total;
  std::vector<Mark> marks;  ///< In any order.
};

/// What is to be done to the waiting hits from `first_hit` up to that of the next mend.
struct Mend {
  std::int64_t shift = 0;  ///< Steps of the clock to add.
  std::uint64_t event = 0;
  std::uint32_t first_hit = 0;
  bool is_stray = false;  ///< Their times are corrupt, so they are left out.
};

/// `mends` are in the order of their hits, and `index` counts the waiting hits.
BRAGGART_HOST_DEVICE inline void mend_hit(Hit& hit, std::uint32_t index, ListView<Mend> mends) {
  const std::uint32_t past =
      partition_point(0U, mends.size, [&](std::uint32_t i) { return mends[i].first_hit <= index; });
  if (past == 0) return;
  const Mend& mend = mends[past - 1];
  hit.time += mend.shift * ticks_per_step;
  hit.event = mend.event;
  if (mend.is_stray) hit.label = Hit::no_cluster;
}

/// A time in ticks on the clock of an event.
struct Moment {
  std::uint64_t event = 0;
  std::int64_t time = INT64_MIN;
};

/// The host's verdict on the hits that wait in an engine.
struct Admission {
  ListView<Mend> mends;    ///< For all waiting hits.
  std::uint32_t hits = 0;  ///< So many of the first may now be clustered.
  Moment promised;         ///< A hit before this is late: its cluster may have been closed.
};

/// How the admitted hits lie in time.
struct Disorder {
  std::int64_t longest_step_back = 0;
  std::int64_t late_hits = 0;

  BRAGGART_INLINE void add(const Hit& hit, const Hit& before, const Moment& promised) {
    longest_step_back = std::max(longest_step_back, before.time - hit.time);
    if (hit.time < promised.time && hit.event == promised.event && hit.label == Hit::undecided)
      ++late_hits;
  }

  BRAGGART_HOST_DEVICE void merge(const Disorder& other) {
    longest_step_back = std::max(longest_step_back, other.longest_step_back);
    late_hits += other.late_hits;
  }
};

/// How far some hits have got. It takes several hits to move this forward.
BRAGGART_HOST_DEVICE inline std::int64_t end_time(const Hit* hits, std::int64_t count) {
  constexpr std::int64_t witnesses = 4;
  std::int64_t time = INT64_MAX;
  for (std::int64_t i = count - 1; i >= 0 && i >= count - witnesses; --i)
    time = std::min(time, hits[i].time);
  return time;
}

struct Admitted {
  Disorder disorder;
  std::int64_t last_time = INT64_MAX;  ///< As end_time() gives it.
};

}  // namespace braggart::timepix
