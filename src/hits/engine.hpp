/// What a back end does with a stream of hits.
///
/// An engine holds a batch. New hits join its end, and settle() clusters it all and takes away the
/// front, up to the first hit of the first cluster that may still grow. Hits behind that point
/// whose clusters began before it keep their labels, and take no part in later rounds. So clusters
/// come out as from one pass, and in the same order.
///
/// Hits from packets wait behind the batch until admit() lets them in, as their times may still be
/// mended (hits/timepix_marks.hpp).
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory_resource>
#include <span>

#include "hits/rule.hpp"
#include "hits/timepix_marks.hpp"

namespace braggart {

/// What is known of the hits still to come: none has a lower event, and none of this event has a
/// lower module, or a time outside `time` to `last_time`.
struct Horizon {
  std::uint64_t event = UINT64_MAX;
  std::uint64_t module = UINT64_MAX;
  std::int64_t time = INT64_MAX;
  std::int64_t last_time = INT64_MAX;
  bool has_hits = false;

  void merge(const Horizon& other) {
    if (!other.has_hits || other.event > event) return;
    if (!has_hits || other.event < event) *this = other;
    this->module = std::min(module, other.module);
    time = std::min(time, other.time);
    last_time = std::max(last_time, other.last_time);
  }

  /// Whether one of them may link to this hit.
  [[nodiscard]] BRAGGART_HOST_DEVICE bool reaches(const Hit& hit, const HitRule& rule) const {
    if (!has_hits || hit.event != event) return has_hits && hit.event > event;
    return hit.module >= module &&
           (!rule.has_window ||
            (rule.is_within_window(hit.time, time) && rule.is_within_window(last_time, hit.time)));
  }

  /// Whether it reaches this hit, and every hit that is linked to this one.
  [[nodiscard]] bool surrounds(const Hit& hit, const HitRule& rule) const {
    if (!has_hits || hit.event != event) return has_hits && hit.event > event;
    return hit.module >= module &&
           (!rule.has_window || (hit.time >= time && hit.time <= last_time));
  }
};

/// What clustering says of one hit.
struct HitVerdict {
  std::uint32_t root = invalid_root;
  std::int32_t label = -1;  ///< Within the batch.
  bool is_duplicate = false;
};

/// The outcome of a round.
struct Settled {
  std::uint32_t hits = 0;  ///< Taken from the front.
  std::uint32_t clusters = 0;
  std::uint32_t duplicates = 0;
  std::uint32_t unlabelled = 0;
  std::int64_t earliest_left = INT64_MAX;  ///< The least time of an undecided hit.

  /// Gives the hit its label if that is final. `hits` must be set.
  BRAGGART_INLINE void decide(Hit& hit, std::uint32_t index, const HitVerdict& verdict,
                              std::int64_t earlier_clusters) {
    if (is_root_index(verdict.root) && verdict.root >= hits) {
      earliest_left = std::min(earliest_left, hit.time);
    } else if (hit.label == Hit::undecided) {
      hit.label = verdict.label < 0 ? Hit::no_cluster : earlier_clusters + verdict.label;
      clusters = std::max<std::uint32_t>(clusters, verdict.label + 1);
      duplicates += verdict.is_duplicate ? 1 : 0;
    }
    unlabelled += index < hits && hit.label == Hit::no_cluster ? 1 : 0;
  }

  BRAGGART_HOST_DEVICE void merge(const Settled& other) {
    clusters = std::max(clusters, other.clusters);
    duplicates += other.duplicates;
    unlabelled += other.unlabelled;
    earliest_left = std::min(earliest_left, other.earliest_left);
  }
};

struct Round {
  HitRule rule;
  Horizon horizon;
  std::int64_t earlier_clusters = 0;
  bool returns_hits = false;
};

struct RoundResults {
  std::span<const Cluster> clusters;
  std::span<const Hit> hits;
};

/// An engine has two slots for packets and two for results, so that while it works on one round,
/// the next goes up and the last comes down.
class HitEngine {
 public:
  HitEngine() = default;
  HitEngine(const HitEngine&) = delete;
  HitEngine& operator=(const HitEngine&) = delete;
  virtual ~HitEngine() = default;

  /// The memory from which this engine reads packets fastest.
  virtual std::pmr::memory_resource* packet_memory() = 0;

  /// Whether packets that lie here are worth copying into that first.
  [[nodiscard]] virtual bool wants_copy_of(const void* /*packets*/) const { return false; }

  /// Comes before decode(). This alone may be called on another thread, for the slot not in use.
  virtual void upload(int slot, const timepix::Packets& packets) = 0;

  /// Adds the packets' hits to those that wait.
  virtual timepix::Decoded decode(int slot, const timepix::Packets& packets,
                                  const timepix::BlockStart& start) = 0;

  /// Follows each call of decode(). It mends the waiting hits, and moves some into the batch.
  virtual timepix::Admitted admit(const timepix::Admission& admission) = 0;

  /// A round has one call of this or of decode(). Only a run that links by distance has places,
  /// and then one for each hit.
  virtual void add(std::span<const Hit> hits, std::span<const Place> places) = 0;

  virtual Settled settle(int slot, const Round& round) = 0;

  /// They last until that slot's next round.
  virtual RoundResults results(int slot) = 0;
};

/// Clustering a caller's arrays in host memory.
class ArrayClusterer {
 public:
  ArrayClusterer() = default;
  ArrayClusterer(const ArrayClusterer&) = delete;
  ArrayClusterer& operator=(const ArrayClusterer&) = delete;
  virtual ~ArrayClusterer() = default;

  virtual ClusterCounts cluster(const HitArrays& hits, const HitRule& rule,
                                const ClusterTargets& targets) = 0;
};

}  // namespace braggart
