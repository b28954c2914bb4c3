#include "cpu/spots/rings.hpp"

#include "spots/rings/peak_judge.hpp"
#include "spots/rings/photon_gain.hpp"
#include "spots/rings/pixels.hpp"

namespace braggart::cpu {
namespace {

template <class Pixel>
void judge_peaks(const PeakJudge<Pixel>& judge, FrameResult& result) {
  std::vector<PeakCentre> centres(result.components.size());
  for (const Run& run : result.runs)
    judge.template add_run<PlainUpdate>(run, result.components[run.component],
                                        centres[run.component]);
  result.verdicts.resize(centres.size());
  for (std::size_t i = 0; i < centres.size(); ++i) {
    const PeakSite site = PeakJudge<Pixel>::site_of(result.components[i], centres[i]);
    if (site.panel >= 0)
      result.verdicts[i] = judge.judge(result.components[i], site, judge.surroundings(site));
  }
}

template <class Pixel>
double estimate_gain(const GainPoll<Pixel>& poll) {
  GainVotes votes{};
  for (int voter = 0; voter < early_voters; ++voter) votes[voter] = poll.vote_of(voter);
  if (is_settled_early(votes)) return 1;
  for (int voter = early_voters; voter < gain_voters; ++voter) votes[voter] = poll.vote_of(voter);
  for (const double vote : votes) {
    if (vote > 1 && is_elected(vote, votes)) return vote;
  }
  return 1;
}

}  // namespace

void RingFinder::sum(const AnyImageView& frame, const RingView& table, const PixelRange& range,
                     std::span<SlotRange> ranges) {
  sums_.assign(table.rings, {});
  sum_rings({.frame = frame, .table = table, .range = range, .sums = sums_, .ranges = ranges},
            simd_);
}

template <class Pixel, class Pass>
void RingFinder::revisit(ImageView<const Pixel> frame, const RingView& table,
                         const Pass& pass) const {
  for (int index = 0; index < table.slot_count; ++index) {
    const Slot slot = table.slots[index];
    const RingState& state = states_[slot.ring];
    if (!pass.concerns(ranges_[index].least, ranges_[index].greatest, state)) continue;
    const Tile& tile = table.tiles[slot.tile];
    for (int i = 0; i < slot.count; ++i) {
      const auto [x, y] = TilePlace(table, index, i);
      pass(frame.row(tile.area.y0 + y)[tile.area.x0 + x], slot.ring, state, tile.column + x,
           tile.row + y);
    }
  }
}

void RingFinder::set_thresholds(const RingRule& rule) {
  if (!rule.is_adaptive) {
    for (RingState& state : states_) rule.raise_floor(state);
    return;
  }
  SharedTally all;
  for (std::size_t i = 0; i < states_.size(); ++i)
    all.add<PlainUpdate>(sums_[i].raw.less(clipped_[i]));
  const FrameOdds odds = rule.odds(all.less({}));
  for (std::size_t i = 0; i < states_.size(); ++i)
    rule.settle(states_[i], sums_[i].raw.less(clipped_[i]).count, odds);
}

PixelCounts RingFinder::mark(const AnyImageView& frame, const Plan& plan) {
  const RingView& table = plan.rings->view();
  RingRule rule = plan.ring_rule;
  ranges_.resize(table.slot_count);
  sum(frame, table, plan.range, ranges_);
  std::uint32_t saturated = 0;
  with_pixel_type(frame.type, [&]<class Pixel>(Pixel) {
    if (rule.estimates_gain)
      rule.gain = estimate_gain(GainPoll<Pixel>{frame.as<Pixel>(), table, plan.range, rule.step}) /
                  rule.step;
    states_.assign(table.rings, {});
    clipped_.assign(table.rings, {});
    for (int pass = 0;; ++pass) {
      for (int i = 0; i < table.rings; ++i) rule.narrow(states_[i], sums_[i].raw.less(clipped_[i]));
      if (pass == rule.clips()) break;
      clipped_.assign(table.rings, {});
      revisit(frame.as<Pixel>(), table, Clip<PlainUpdate>{plan.range, clipped_.data()});
    }
    set_thresholds(rule);
    revisit(frame.as<Pixel>(), table,
            Mark<PlainUpdate>{plan.range, strong_.reset(plan.layout().bitmap), &saturated});
  });
  PixelCounts counts{.saturated = saturated};
  for (const RingSums& ring : sums_) counts.valid += static_cast<std::int64_t>(ring.raw.count);
  return counts;
}

void RingFinder::complete(const AnyImageView& frame, const Plan& plan, FrameResult& result) {
  const PanelSlot* panels = plan.layout().panels.data();
  with_pixel_type(frame.type, [&]<class Pixel>(Pixel) {
    if (plan.algorithm == Algorithm::peakfinder8)
      judge_peaks(PeakJudge<Pixel>{frame.as<Pixel>(), panels, plan.rings->view(), states_.data(),
                                   plan.range, plan.ring_rule},
                  result);
    if (!plan.profile) return;
    if (plan.profile != plan.rings) sum(frame, plan.profile->view(), plan.range, {});
    result.rings = sums_;
    for (const Run& run : result.runs)
      note_strong<PlainUpdate>(run, panels[result.components[run.component].panel],
                               frame.as<Pixel>(), plan.profile->view(), plan.range,
                               result.rings.data());
  });
}

}  // namespace braggart::cpu
