#include "hits/run/timepix_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/option.hpp"
#include "io/file_list.hpp"

namespace braggart::timepix {
namespace {

/// How far the clock looks past a mark, in readings and in marks.
constexpr std::int64_t readings_in_sight = 4096;
constexpr std::size_t marks_in_sight = 64;

/// It takes so many hits to show how far out of order they come, however small the blocks.
constexpr std::int64_t telling_hits = 10'000;

/// So many triggers are not held for hits that may never come.
constexpr std::size_t most_idle_triggers = 1 << 16;

constexpr int most_turns_told = 10;

}  // namespace

PacketRun::PacketRun(const TimepixOptions& options, std::vector<std::string> names,
                     std::function<TriggerEdge()> choose_edge, bool keeps_all_edges)
    : max_delay_(options.max_delay.value_or(timepix_max_delay)),
      names_(std::move(names)),
      choose_edge_(std::move(choose_edge)),
      clock_(max_delay_),
      keeps_all_edges_(keeps_all_edges),
      has_edge_(options.trigger.has_value()),
      start_{.edge = options.trigger.value_or(TriggerEdge::rise1)} {}

std::size_t PacketRun::add(HitEngine& engine, int slot, HitBlock& block) {
  start_.marks_all_edges = keeps_all_edges_ || !has_edge_;
  Decoded decoded = engine.decode(slot, block.packets, start_);
  note_marks(std::move(decoded.marks), block);
  for (const Chunk& chunk : block.packets.chunks) packets_ += chunk.end - chunk.begin;
  start_.clock += decoded.total.clock;
  readings_ += decoded.total.readings;
  hits_ += decoded.total.hits;

  std::size_t judged = 0;
  for (; judged < pending_.size(); ++judged) {
    if (!block.is_last && pending_[judged].index + readings_in_sight > readings_) break;
    add_other_triggers(pending_[judged].index);
    judge(outlook_of(judged), block);
  }
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(judged));
  add_other_triggers(pending_.empty() ? readings_ : pending_[0].index);
  for (Triggers& triggers : triggers_) triggers.sort();
  admit(engine);
  return decoded.total.hits;
}

/// Keeps only the marks that any division into blocks would give.
void PacketRun::note_marks(std::vector<Mark> marks, HitBlock& block) {
  std::ranges::sort(marks, {}, [](const Mark& mark) { return mark.before.readings; });
  for (const Mark& mark : marks) {
    const std::int64_t clock_before = start_.clock + mark.before.clock;
    const std::int64_t step = clock_step(clock_before, mark.packet.clock());
    Reading reading{.packet = mark.packet,
                    .clock = clock_before + step,
                    .step = step,
                    .index = readings_ + mark.before.readings,
                    .hits_before = hits_ + mark.before.hits,
                    .file = block.file,
                    .chip = mark.chip};
    if (const auto last = std::exchange(file_, block.file); last != block.file) {
      const bool is_in_series =
          last && without_number(names_[*last]) == without_number(names_[block.file]);
      reading.opens = is_in_series ? Opens::file : Opens::series;
    }
    if (!has_edge_ && mark.packet.is_trigger()) choose_edge(mark.packet, block);
    if (reading.starts_stretch() || mark.packet.is_global_time() || is_chosen_trigger(mark.packet))
      pending_.push_back(reading);
    if (keeps_all_edges_ && mark.packet.is_trigger() && !is_chosen_trigger(mark.packet))
      others_.push_back(reading);
  }
}

void PacketRun::choose_edge(Packet trigger, HitBlock& block) {
  has_edge_ = true;
  if (!trigger.is_trigger(TriggerEdge::rise1)) start_.edge = choose_edge_();
  if (start_.edge != TriggerEdge::rise1)
    block.warnings.push_back(
        fmt::format("times of flight count from the triggers on {}, since there is no train of "
                    "them on rise1; {} chooses the edge",
                    name_of(start_.edge), option("trigger")));
}

bool PacketRun::is_chosen_trigger(Packet packet) const {
  return has_edge_ && packet.is_trigger(start_.edge);
}

Outlook PacketRun::outlook_of(std::size_t pending) const {
  const Reading& reading = pending_[pending];
  const std::span all = std::span(pending_).subspan(pending + 1);
  std::int64_t end = std::min(readings_, reading.index + readings_in_sight);
  if (all.size() > marks_in_sight) end = std::min(end, all[marks_in_sight].index);
  const std::span near = all.first(std::min(all.size(), marks_in_sight));
  return {.reading = reading,
          .later = {near.begin(), std::ranges::lower_bound(near, end, {}, &Reading::index)},
          .end = end};
}

void PacketRun::judge(const Outlook& outlook, HitBlock& block) {
  const Reading& reading = outlook.reading;
  count_strays(reading.hits_before);
  const auto state = [&] { return std::tuple(clock_.shift(), clock_.event(), clock_.is_stray()); };
  const auto before = state();
  const Clock::Turn turn = clock_.follow(outlook);
  if (state() != before)
    mends_.push_back({.shift = clock_.shift(),
                      .event = clock_.event(),
                      .first_hit = static_cast<std::uint32_t>(reading.hits_before - admitted_hits_),
                      .is_stray = clock_.is_stray()});
  if (turn == Clock::Turn::new_run || turn == Clock::Turn::restart) {
    for (Triggers& triggers : triggers_) triggers.restart(clock_.event());
    if (turn == Clock::Turn::new_run) steps_are_misleading_ = true;
    horizon_ = promised_ = {.event = clock_.event()};
  }
  tell(turn, reading, block);
  if (is_chosen_trigger(reading.packet)) add_trigger(outlook, block);
}

void PacketRun::add_trigger(const Outlook& outlook, HitBlock& block) {
  const Reading& reading = outlook.reading;
  const std::optional<std::int64_t> clock_before = clock_.now(reading.clock - reading.step);
  if (chosen().is_untimed(reading.packet)) {
    if (!std::exchange(has_told_untimed_, true))
      block.warnings.push_back(fmt::format(
          "{}: the TDC failed to time a trigger, so times of flight are empty up to the next one",
          names_[reading.file]));
    chosen().add_untimed(reading, clock_.event(), clock_before);
  } else if (clock_.is_stray()) {
    chosen().add_corrupt(outlook, clock_.event(), clock_before);
  } else {
    chosen().add(outlook, clock_.event(), clock_.shift(), promised_);
  }
}

/// Takes those before the reading with this index, as the clock now stands.
void PacketRun::add_other_triggers(std::int64_t end) {
  for (; !others_.empty() && others_.front().index < end; others_.pop_front()) {
    const Reading& reading = others_.front();
    Triggers& triggers = triggers_.at(static_cast<std::size_t>(reading.packet.edge()));
    if (!clock_.is_stray() && !triggers.is_untimed(reading.packet))
      triggers.add({.reading = reading}, clock_.event(), clock_.shift(), promised_);
  }
}

void PacketRun::tell(Clock::Turn turn, const Reading& reading, HitBlock& block) {
  if (turn == Clock::Turn::none || turn == Clock::Turn::restart) return;
  const bool is_damage = turn == Clock::Turn::step_back;
  if (is_damage ? ++steps_back_told_ > most_turns_told : ++turns_told_ > most_turns_told) return;
  const std::string place =
      fmt::format("{}: at hit {} of the input", names_[reading.file], reading.hits_before);
  const double seconds = static_cast<double>(reading.step) * 25e-9;
  if (turn == Clock::Turn::new_run) {
    block.warnings.push_back(
        fmt::format("{}, a run with a clock of its own starts. Its clusters have the event {}",
                    place, clock_.event()));
  } else if (is_damage) {
    block.damage.push_back(fmt::format(
        "{}, time goes back by {:.1f} s, and the hits are mixed with earlier ones. If they only "
        "came late, raise {}; if they are of another run, give it a file of its own",
        place, -seconds, option("max_delay")));
  } else {
    block.warnings.push_back(fmt::format(
        "{}, a silence of {:.1f} s ends. No trigger or global time confirms its length, which may "
        "be greater by a multiple of 26.8 s",
        place, seconds + clock_period * 25e-9));
  }
}

void PacketRun::count_strays(std::int64_t hits_so_far) {
  if (clock_.is_stray()) {
    stray_hits_ += hits_so_far - judged_hits_;
    steps_are_misleading_ = true;
  }
  judged_hits_ = hits_so_far;
}

/// Admits the hits before the first mark that is still to be judged.
void PacketRun::admit(HitEngine& engine) {
  count_strays(pending_.empty() ? hits_ : pending_[0].hits_before);
  const Admitted admitted =
      engine.admit({.mends = view_of(mends_),
                    .hits = static_cast<std::uint32_t>(judged_hits_ - admitted_hits_),
                    .promised = round_promise_});
  admitted_hits_ = judged_hits_;
  late_hits_ += admitted.disorder.late_hits;

  // The waiting hits are now shifted, and so must be the marks and the blocks to come.
  const std::int64_t shift = clock_.take_shift();
  for (Reading& reading : pending_) reading.clock += shift;
  for (Reading& reading : others_) reading.clock += shift;
  start_.clock += shift;
  start_.event = clock_.event();
  mends_.clear();
  if (clock_.is_stray()) mends_.push_back({.event = clock_.event(), .is_stray = true});

  const std::optional<std::int64_t> now =
      clock_.now(pending_.empty() ? start_.clock : pending_[0].clock - pending_[0].step);
  if (now) move_horizon(admitted, std::min(admitted.last_time, *now * ticks_per_step));
}

/// Hits that have lately shown more disorder than the options allow for are held back longer.
void PacketRun::move_horizon(const Admitted& admitted, std::int64_t time) {
  const bool has_hits = admitted.last_time != INT64_MAX;
  const bool has_idle_triggers = std::ranges::any_of(
      triggers_, [](const Triggers& one) { return one.list().size() > most_idle_triggers; });
  if (!has_hits && !has_idle_triggers) return;
  const std::int64_t step_back =
      std::max(admitted.disorder.longest_step_back, std::exchange(last_time_, time) - time);
  const bool is_news = step_back >= step_back_ || admitted_hits_ >= step_back_seen_ + telling_hits;
  if (!std::exchange(steps_are_misleading_, false) && is_news) {
    step_back_ = step_back;
    step_back_seen_ = admitted_hits_;
  }
  if (admitted_hits_ >= telling_hits || has_idle_triggers)
    horizon_.time = time - std::max(max_delay_, 2 * step_back_);
}

Horizon PacketRun::horizon() const {
  return {.event = horizon_.event, .module = 0, .time = horizon_.time, .has_hits = true};
}

std::span<const Trigger> PacketRun::after_round(const Settled& settled, bool is_last) {
  const Moment closed{.event = is_last ? UINT64_MAX : horizon_.event,
                      .time = std::min(settled.earliest_left, horizon_.time)};
  told_.clear();
  for (const TriggerEdge edge : all_edges)
    triggers_.at(static_cast<std::size_t>(edge)).tell_before(closed, edge, told_);
  std::ranges::stable_sort(told_, {},
                           [](const Trigger& one) { return std::pair(one.event, one.time); });
  bool has_dropped = false;
  for (Triggers& triggers : triggers_) has_dropped = triggers.drop_before(closed) || has_dropped;
  if (settled.hits > 0 || has_dropped) promised_.time = std::max(promised_.time, horizon_.time);
  round_promise_ = promised_;
  return told_;
}

std::vector<std::string> PacketRun::finish(ClusterSummary& summary) const {
  const Triggers::Counts& triggers = chosen().counts();
  summary.triggers = triggers.sound + triggers.untimed;
  if (summary.triggers > 0) summary.trigger_edge = start_.edge;
  summary.trigger_period = chosen().beat().period();
  summary.other_packets = packets_ - hits_ - triggers.packets;
  std::vector<std::string> damage;
  if (stray_hits_ > 0)
    damage.push_back(fmt::format(
        "{} of the hits had a time far from those of the packets around it, and had to be left "
        "out. Such a time is corrupt, unless hits can come that late; then raise {}",
        stray_hits_, option("max_delay")));
  if (triggers.corrupt > 0)
    damage.push_back(fmt::format(
        "{} of the triggers had a corrupt time. No time of flight counts from such a trigger",
        triggers.corrupt));
  if (triggers.missing > 0)
    damage.push_back(fmt::format(
        "the data lack {} of the triggers that the TDC counted. A time of flight after such a "
        "trigger is empty, or longer than the triggers' period",
        triggers.missing));
  if (const std::int64_t late = late_hits_ + triggers.late; late > 0)
    damage.push_back(
        fmt::format("{} of the hits and triggers came after the clusters of their time were "
                    "closed, and may be cut off from them. Raise {}",
                    late, option("max_delay")));
  return damage;
}

}  // namespace braggart::timepix
