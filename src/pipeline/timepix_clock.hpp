/// What a Timepix's run carries from one block of packets to the next.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/hit_engine.hpp"

namespace braggart {

class TimepixClock {
 public:
  explicit TimepixClock(std::int64_t max_delay) : max_delay_(max_delay) {}

  /// Has the engine decode the packets. Late triggers count among the late hits.
  timepix::Decoded decode(HitEngine& engine, int slot, const timepix::Packets& packets);

  /// Later hits are expected no earlier than this.
  [[nodiscard]] const Horizon& horizon() const { return horizon_; }

  /// Those that clusters to come may count from.
  [[nodiscard]] const std::vector<std::int64_t>& triggers() const { return triggers_; }

  void after_round(const Settled& settled);

 private:
  void start(const timepix::Packets& packets);
  void move_horizon(const timepix::Decoded& decoded);
  void add(const std::vector<timepix::Trigger>& triggers);

  std::int64_t max_delay_;
  std::optional<std::int64_t> clock_;
  std::int64_t hits_ = 0;
  std::int64_t last_time_ = 0;
  std::int64_t step_back_ = 0;       ///< The longest of late,
  std::int64_t step_back_seen_ = 0;  ///< and after how many hits.
  Horizon horizon_{.event = 0, .module = 0, .time = INT64_MIN, .has_hits = true};
  std::int64_t promised_ = INT64_MIN;  ///< The furthest horizon at which hits were given out.
  std::vector<timepix::Trigger> early_triggers_;  ///< From before the clock's first reading.
  std::vector<std::int64_t> triggers_;
};

}  // namespace braggart
