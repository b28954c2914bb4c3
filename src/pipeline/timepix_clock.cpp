#include "pipeline/timepix_clock.hpp"

#include <algorithm>
#include <utility>

namespace braggart {

void TimepixClock::start(const timepix::Packets& packets) {
  for (const timepix::Chunk& chunk : packets.chunks) {
    for (std::uint32_t i = chunk.begin; i < chunk.end; ++i) {
      const timepix::Packet packet{packets.words[i]};
      if (!packet.has_clock()) continue;
      clock_ = packet.clock();
      for (timepix::Trigger& trigger : early_triggers_) trigger.clock = packet.clock();
      add(std::exchange(early_triggers_, {}));
      return;
    }
  }
}

void TimepixClock::add(const std::vector<timepix::Trigger>& triggers) {
  if (!clock_) {
    early_triggers_.insert(early_triggers_.end(), triggers.begin(), triggers.end());
    return;
  }
  const auto known = std::ssize(triggers_);
  for (const timepix::Trigger& trigger : triggers) triggers_.push_back(trigger.time());
  std::sort(triggers_.begin() + known, triggers_.end());
  std::ranges::inplace_merge(triggers_, triggers_.begin() + known);
}

/// Hits that have lately shown more disorder than the options allow for are held back longer. It
/// takes a good many to show it, however small the blocks.
void TimepixClock::move_horizon(const timepix::Decoded& decoded) {
  constexpr std::int64_t telling_hits = 10'000;
  const std::int64_t step_back =
      std::max(decoded.disorder.longest_step_back, hits_ > 0 ? last_time_ - decoded.last_time : 0);
  hits_ += decoded.hits;
  last_time_ = decoded.last_time;
  if (step_back >= step_back_ || hits_ >= step_back_seen_ + telling_hits) {
    step_back_ = step_back;
    step_back_seen_ = hits_;
  }
  if (hits_ >= telling_hits) horizon_.time = last_time_ - std::max(max_delay_, 2 * step_back_);
}

timepix::Decoded TimepixClock::decode(HitEngine& engine, int slot,
                                      const timepix::Packets& packets) {
  if (!clock_) start(packets);
  timepix::Decoded decoded = engine.decode(slot, packets, clock_.value_or(0), promised_);
  if (clock_) clock_ = decoded.clock;
  add(decoded.triggers);
  for (const timepix::Trigger& trigger : decoded.triggers)
    decoded.disorder.late_hits +=
        trigger.time() / timepix::trigger_units_per_tick < promised_ ? 1 : 0;
  if (decoded.hits > 0) move_horizon(decoded);
  return decoded;
}

void TimepixClock::after_round(const Settled& settled) {
  if (settled.hits > 0) promised_ = std::max(promised_, horizon_.time);
  const std::int64_t earliest = std::min(settled.earliest_left, horizon_.time);
  const auto needed = std::ranges::partition_point(triggers_, [&](std::int64_t time) {
    return time / timepix::trigger_units_per_tick + 1 < earliest;
  });
  if (needed != triggers_.begin()) triggers_.erase(triggers_.begin(), needed - 1);
}

}  // namespace braggart
