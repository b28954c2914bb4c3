/// The triggers from which a Timepix's times of flight count.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hits/run/timepix_strays.hpp"
#include "hits/run/trigger_beat.hpp"

namespace braggart::timepix {

/// Holds each trigger of one edge once, however many chips repeat it. Where a trigger is known to
/// be corrupt or missing it holds a gap, so that no time of flight counts from the trigger before.
class Triggers {
 public:
  struct Counts {
    std::int64_t sound = 0;    ///< Each counted once.
    std::int64_t packets = 0;  ///< With the copies and the corrupt ones.
    std::int64_t corrupt = 0;
    std::int64_t untimed = 0;
    std::int64_t missing = 0;
    std::int64_t late = 0;
  };

  /// Adds the outlook's reading. `shift` makes its clock the true one.
  void add(const Outlook& outlook, std::uint64_t event, std::int64_t shift, const Moment& promised);

  /// Notes a trigger with a corrupt time, which came after a sound reading at `clock`.
  void add_corrupt(const Outlook& outlook, std::uint64_t event, std::optional<std::int64_t> clock);

  /// A TDC sometimes fails to time an edge, and then repeats the last trigger's time without a fine
  /// time. This says whether the packet is such a one.
  [[nodiscard]] bool is_untimed(Packet trigger) const;

  /// Notes such a trigger, which came after a sound reading at `clock`.
  void add_untimed(const Reading& reading, std::uint64_t event, std::optional<std::int64_t> clock);

  /// Forgets this event's triggers, which were on a clock that has since been reset.
  void restart(std::uint64_t event);

  /// Brings list() and counts() up to date.
  void sort();

  /// Appends those before this moment that it has not yet given. They are on this edge.
  void tell_before(const Moment& moment, TriggerEdge edge, std::vector<Trigger>& told);

  /// Drops those that no cluster from this moment on can count from. Returns whether any went.
  bool drop_before(const Moment& moment);

  [[nodiscard]] const std::vector<TriggerTime>& list() const { return list_; }
  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] const TriggerBeat& beat() const { return beat_; }

 private:
  /// A trigger's time in trigger units, and the TDC's count of 12 bits; or the differences of two.
  struct Pulse {
    std::int64_t time = 0;
    std::uint32_t count = 0;

    Pulse operator-(const Pulse& earlier) const {
      return {.time = time - earlier.time, .count = (count - earlier.count) % 4096};
    }
  };

  static std::optional<Pulse> next_pulse(const Outlook& outlook, std::int64_t shift, int skip);
  [[nodiscard]] bool is_out_of_turn(const Pulse& pulse, const Outlook& outlook,
                                    std::int64_t shift) const;
  [[nodiscard]] std::int64_t missing_in(const Pulse& interval) const;
  void keep_time(const Pulse& pulse, const Outlook& outlook, std::uint64_t event,
                 std::int64_t shift);
  void add_gap(std::uint64_t event, std::optional<std::int64_t> clock);
  void number_from(std::size_t first);
  [[nodiscard]] std::size_t count_before(const Moment& moment) const;
  [[nodiscard]] bool has_copies(const Outlook& outlook) const;

  std::vector<TriggerTime> list_;
  std::size_t sorted_ = 0;
  Counts counts_;
  TriggerBeat beat_;
  std::optional<std::uint32_t> first_chip_;  ///< Other chips' triggers are most likely copies.
  bool has_other_chips_ = false;
  Packet last_packet_;
  std::optional<Pulse> last_;      ///< On the first chip.
  std::optional<Pulse> interval_;  ///< Between the last two on it.
};

}  // namespace braggart::timepix
