#include "hits/run/timepix_triggers.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

namespace braggart::timepix {
namespace {

auto order_of(const TriggerTime& trigger) {
  return std::tuple(trigger.event, trigger.time, trigger.is_gap);
}

bool is_same_edge(const Reading& a, const Reading& b) { return a.packet.kind() == b.packet.kind(); }

}  // namespace

/// The next trigger of the same chip, or the one after it, if the clock does not turn before it.
std::optional<Triggers::Pulse> Triggers::next_pulse(const Outlook& outlook, std::int64_t shift,
                                                    int skip) {
  for (const Reading& other : outlook.later) {
    if (other.opens != Opens::nothing || (is_jump(other.step) && other.step < 0)) break;
    if (is_same_edge(other, outlook.reading) && other.chip == outlook.reading.chip && skip-- == 0)
      return Pulse{other.packet.trigger_time(other.clock + shift), other.packet.trigger_count()};
  }
  return std::nullopt;
}

/// Whether its time is out of the order that the TDC's count gives. This finds errors that are too
/// small to be jumps.
bool Triggers::is_out_of_turn(const Pulse& pulse, const Outlook& outlook,
                              std::int64_t shift) const {
  const auto runs_back = [](const Pulse& interval) {
    return interval.time < 0 && interval.count > 0 && interval.count < 2048;
  };
  if (!last_) return false;
  const std::optional<Pulse> next = next_pulse(outlook, shift, 0);
  if (!next || next->time <= last_->time) return false;
  if (runs_back(pulse - *last_)) return true;
  if (!runs_back(*next - pulse)) return false;
  // One of the two is wrong: this one if it is also past the third, or further from its usual
  // place.
  const std::optional<Pulse> third = next_pulse(outlook, shift, 1);
  return third && (third->time <= pulse.time ||
                   (interval_ && (pulse - *last_).time > 3 * interval_->time / 2));
}

/// Triggers were lost if the count and the time have both advanced by one multiple of the last
/// interval. Neither says so alone, since all edges share the count, and a source may skip a pulse.
std::int64_t Triggers::missing_in(const Pulse& interval) const {
  if (!interval_ || interval_->count == 0 || interval.count % interval_->count != 0) return 0;
  const std::int64_t periods = interval.count / interval_->count;
  const bool is_in_time = std::abs(interval.time - periods * interval_->time) < interval_->time / 8;
  return periods > 1 && is_in_time ? periods - 1 : 0;
}

bool Triggers::has_copies(const Outlook& outlook) const {
  return has_other_chips_ || std::ranges::any_of(outlook.later, [&](const Reading& other) {
           return is_same_edge(other, outlook.reading) && other.chip != outlook.reading.chip;
         });
}

void Triggers::keep_time(const Pulse& pulse, const Outlook& outlook, std::uint64_t event,
                         std::int64_t shift) {
  if (last_) {
    const Pulse interval = pulse - *last_;
    const std::int64_t missing = missing_in(interval);
    if (missing > 0 && !has_copies(outlook)) counts_.missing += missing;
    if (missing == 0) interval_ = interval;
  }
  beat_.add(static_cast<double>(pulse.time) * timepix_tick_ns / trigger_units_per_tick);
  last_ = pulse;
  last_packet_ = outlook.reading.packet;
  const std::optional<Pulse> next = next_pulse(outlook, shift, 0);
  if (interval_ && next && missing_in(*next - pulse) > 0 && !has_copies(outlook))
    list_.push_back({.event = event, .time = pulse.time + interval_->time, .is_gap = true});
}

void Triggers::add(const Outlook& outlook, std::uint64_t event, std::int64_t shift,
                   const Moment& promised) {
  const Reading& reading = outlook.reading;
  const Pulse pulse{reading.packet.trigger_time(reading.clock + shift),
                    reading.packet.trigger_count()};
  if (!first_chip_) first_chip_ = reading.chip;
  const bool is_of_first_chip = first_chip_ == reading.chip;
  if (is_of_first_chip && is_out_of_turn(pulse, outlook, shift)) {
    add_corrupt(outlook, event, reading.clock + shift - reading.step);
    return;
  }
  ++counts_.packets;
  has_other_chips_ = has_other_chips_ || !is_of_first_chip;
  if (is_of_first_chip) keep_time(pulse, outlook, event, shift);
  if (event == promised.event && pulse.time / trigger_units_per_tick < promised.time) {
    if (!is_of_first_chip) return;
    ++counts_.late;
  }
  list_.push_back({.event = event, .time = pulse.time, .count = pulse.count});
  ++counts_.sound;
}

void Triggers::add_corrupt(const Outlook& outlook, std::uint64_t event,
                           std::optional<std::int64_t> clock) {
  ++counts_.packets;
  ++counts_.corrupt;
  last_.reset();
  if (!has_copies(outlook)) add_gap(event, clock);
}

bool Triggers::is_untimed(Packet trigger) const {
  return !trigger.has_fine_time() && last_packet_.has_fine_time() &&
         trigger.wide_clock() == last_packet_.wide_clock() &&
         trigger.trigger_count() != last_packet_.trigger_count();
}

void Triggers::add_untimed(const Reading& reading, std::uint64_t event,
                           std::optional<std::int64_t> clock) {
  ++counts_.packets;
  if (first_chip_ != reading.chip) return;
  ++counts_.untimed;
  last_.reset();
  add_gap(event, clock);
}

/// The trigger's time is not known, but it came after the reading at `clock`.
void Triggers::add_gap(std::uint64_t event, std::optional<std::int64_t> clock) {
  if (!clock) return;
  const std::int64_t time = (*clock + 1) * ticks_per_step * trigger_units_per_tick;
  list_.push_back({.event = event, .time = time, .is_gap = true});
}

void Triggers::restart(std::uint64_t event) {
  sort();
  list_.erase(std::ranges::lower_bound(list_, event, {}, &TriggerTime::event), list_.end());
  sorted_ = list_.size();
  first_chip_.reset();
  has_other_chips_ = false;
  last_ = interval_ = std::nullopt;
}

void Triggers::sort() {
  if (sorted_ == list_.size()) return;
  const auto added = list_.begin() + static_cast<std::ptrdiff_t>(sorted_);
  std::ranges::sort(added, list_.end(), {}, order_of);
  const auto first = std::ranges::lower_bound(list_.begin(), added, order_of(*added), {}, order_of);
  const std::size_t first_changed = first - list_.begin();
  std::ranges::inplace_merge(first, added, list_.end(), {}, order_of);
  const auto copies = std::ranges::unique(first, list_.end(), [](const auto& a, const auto& b) {
    return !a.is_gap && order_of(a) == order_of(b);
  });
  counts_.sound -= std::ssize(copies);
  list_.erase(copies.begin(), copies.end());
  sorted_ = list_.size();
  number_from(first_changed);
}

/// A trigger that the sinks have had keeps its number, and so carries the count of those that were
/// dropped before it.
void Triggers::number_from(std::size_t first) {
  for (std::size_t i = first; i < list_.size(); ++i) {
    TriggerTime& trigger = list_[i];
    if (trigger.is_told) continue;
    const bool follows = i > 0 && list_[i - 1].event == trigger.event;
    trigger.number = (follows ? list_[i - 1].number : -1) + (trigger.is_gap ? 0 : 1);
  }
}

std::size_t Triggers::count_before(const Moment& moment) const {
  const auto later = std::ranges::partition_point(list_, [&](const TriggerTime& trigger) {
    return std::pair(trigger.event, trigger.time / trigger_units_per_tick + 1) <
           std::pair(moment.event, moment.time);
  });
  return later - list_.begin();
}

void Triggers::tell_before(const Moment& moment, TriggerEdge edge, std::vector<Trigger>& told) {
  const auto code = static_cast<int>(edge);
  for (TriggerTime& trigger : std::span(list_).first(count_before(moment))) {
    if (std::exchange(trigger.is_told, true) || trigger.is_gap) continue;
    told.push_back({.event = trigger.event,
                    .number = trigger.number,
                    .time = static_cast<double>(trigger.time) / trigger_units_per_tick,
                    .count = static_cast<std::int32_t>(trigger.count),
                    .input = static_cast<std::int16_t>(1 + code / 2),
                    .is_rising = static_cast<std::int16_t>(1 - code % 2)});
  }
}

bool Triggers::drop_before(const Moment& moment) {
  const auto unneeded = static_cast<std::ptrdiff_t>(count_before(moment)) - 1;
  if (unneeded < 1) return false;
  list_.erase(list_.begin(), list_.begin() + unneeded);
  sorted_ = list_.size();
  return true;
}

}  // namespace braggart::timepix
