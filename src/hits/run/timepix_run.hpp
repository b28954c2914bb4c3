/// What a Timepix's run carries from one block of packets to the next.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hits/files/reader.hpp"
#include "hits/run/timepix_clock.hpp"
#include "hits/run/timepix_triggers.hpp"

namespace braggart::timepix {

/// Has an engine decode the packets, and admits their hits once the clock is sure of them. Each
/// mark is judged by a fixed number of readings after it, so the size of the blocks plays no part.
class PacketRun {
 public:
  /// `names` are those of the files. Unless the options name the triggers' edge, `choose_edge` is
  /// called if the first trigger is not on the usual one. The triggers on other edges are followed
  /// only if `keeps_all_edges`.
  PacketRun(const TimepixOptions& options, std::vector<std::string> names,
            std::function<TriggerEdge()> choose_edge, bool keeps_all_edges);

  /// Adds the block's hits to the engine and returns how many. Messages go into the block.
  std::size_t add(HitEngine& engine, int slot, HitBlock& block);

  /// Hits that are admitted later are expected no earlier than this.
  [[nodiscard]] Horizon horizon() const;

  /// Those that clusters to come may count from.
  [[nodiscard]] const std::vector<TriggerTime>& triggers() const { return chosen().list(); }

  /// Returns the triggers that no later one can come before, in order of time.
  std::span<const Trigger> after_round(const Settled& settled, bool is_last);

  /// Fills in the counts of packets, and returns a message for each kind of damage.
  std::vector<std::string> finish(ClusterSummary& summary) const;

 private:
  [[nodiscard]] Triggers& chosen() { return triggers_.at(static_cast<std::size_t>(start_.edge)); }
  [[nodiscard]] const Triggers& chosen() const {
    return triggers_.at(static_cast<std::size_t>(start_.edge));
  }

  void note_marks(std::vector<Mark> marks, HitBlock& block);
  void choose_edge(Packet trigger, HitBlock& block);
  [[nodiscard]] bool is_chosen_trigger(Packet packet) const;
  [[nodiscard]] Outlook outlook_of(std::size_t pending) const;
  void judge(const Outlook& outlook, HitBlock& block);
  void add_trigger(const Outlook& outlook, HitBlock& block);
  void add_other_triggers(std::int64_t end);
  void tell(Clock::Turn turn, const Reading& reading, HitBlock& block);
  void count_strays(std::int64_t hits_so_far);
  void admit(HitEngine& engine);
  void move_horizon(const Admitted& admitted, std::int64_t time);

  std::int64_t max_delay_;
  std::vector<std::string> names_;
  std::function<TriggerEdge()> choose_edge_;
  Clock clock_;
  bool keeps_all_edges_;
  bool has_edge_;
  std::array<Triggers, all_edges.size()> triggers_;
  std::vector<Trigger> told_;

  BlockStart start_;
  std::int64_t packets_ = 0;
  std::int64_t readings_ = 0;
  std::int64_t hits_ = 0;
  std::optional<std::size_t> file_;  ///< Of the last reading.
  std::vector<Reading> pending_;     ///< The marks that are still to be judged.
  std::deque<Reading> others_;       ///< Triggers on other edges, which play no part in judging.
  std::vector<Mend> mends_;
  std::int64_t judged_hits_ = 0;
  std::int64_t admitted_hits_ = 0;

  std::int64_t last_time_ = INT64_MIN / 2;
  std::int64_t step_back_ = 0;         ///< The longest recent one.
  std::int64_t step_back_seen_ = 0;    ///< How many hits had been admitted when it was seen.
  bool steps_are_misleading_ = false;  ///< The round has a stray, or the start of a run.
  Moment horizon_;
  Moment promised_;       ///< The furthest horizon at which hits or triggers were given up.
  Moment round_promise_;  ///< The same before this round, in which a new run may have started.

  std::int64_t stray_hits_ = 0;
  std::int64_t late_hits_ = 0;
  bool has_told_untimed_ = false;
  int turns_told_ = 0;
  int steps_back_told_ = 0;
};

}  // namespace braggart::timepix
