#include "cpu/rings.hpp"

#include <algorithm>
#include <array>

#include "core/peak_judge.hpp"
#include "core/ring_pixels.hpp"

namespace braggart::cpu {
namespace {

template <bool has_corrections, class Pixel>
SlotReader<Pixel>::State sum_slot(const SlotReader<Pixel>& reader, const Pixel* tile,
                                  const RingView& table, int slot) {
  const std::size_t first = static_cast<std::size_t>(slot) * table.slot_pitch;
  typename SlotReader<Pixel>::State state;
  for (std::size_t i = first; i < first + table.slots[slot].count; ++i) {
    const Correction correction = has_corrections ? table.corrections[i] : Correction{};
    reader.template add<has_corrections>(state, tile[table.offsets[i]], true, correction.weight,
                                         correction.inverse);
  }
  return state;
}

template <class Pixel>
void judge_peaks(const PeakJudge<Pixel>& judge, FrameResult& result) {
  std::vector<PeakCentre> centres(result.components.size());
  for (const Run& run : result.runs)
    judge.template add_run<PlainUpdate>(run, result.components[run.component],
                                        centres[run.component]);
  for (std::size_t i = 0; i < centres.size(); ++i)
    result.verdicts.push_back(judge.judge(result.components[i], centres[i]));
}

}  // namespace

template <class Pixel>
void RingFinder::sum(ImageView<const Pixel> frame, const RingView& table, const PixelRange& range) {
  sums_.assign(table.rings, {});
  extremes_.resize(table.slot_count);
  const SlotReader<Pixel> reader(range);
  std::array<Pixel, tile_pitch * tile_shape.height> pixels{};
  for (int slot = 0; slot < table.slot_count;) {
    const Tile& tile = table.tiles[table.slots[slot].tile];
    const ImageView<const Pixel> part = frame.crop(tile.area);
    for (int y = 0; y < part.shape.height; ++y)
      std::copy_n(part.row(y), part.shape.width, &pixels[y * tile_pitch]);
    for (const int end = slot + static_cast<int>(tile.slots); slot < end; ++slot) {
      const auto state = table.corrections != nullptr
                             ? sum_slot<true>(reader, pixels.data(), table, slot)
                             : sum_slot<false>(reader, pixels.data(), table, slot);
      state.sums.template add_to<PlainUpdate>(sums_[table.slots[slot].ring]);
      extremes_[slot] = {state.least, state.greatest};
    }
  }
}

template <class Pixel, class Pass>
void RingFinder::revisit(ImageView<const Pixel> frame, const RingView& table,
                         const Pass& pass) const {
  for (int index = 0; index < table.slot_count; ++index) {
    const Slot slot = table.slots[index];
    const RingState& state = states_[slot.ring];
    if (!pass.concerns(extremes_[index].first, extremes_[index].second, state)) continue;
    const Tile& tile = table.tiles[slot.tile];
    for (int i = 0; i < slot.count; ++i) {
      const auto [x, y] = TilePlace(table, index, i);
      pass(frame.row(tile.area.y0 + y)[tile.area.x0 + x], slot.ring, state, tile.column + x,
           tile.row + y);
    }
  }
}

void RingFinder::set_thresholds(const RingRule& rule) {
  SharedTally all;
  for (std::size_t i = 0; i < states_.size(); ++i)
    all.add<PlainUpdate>(sums_[i].raw.less(clipped_[i]));
  const FrameOdds odds = rule.odds(all.less({}));
  for (std::size_t i = 0; i < states_.size(); ++i)
    RingRule::settle(states_[i], sums_[i].raw.less(clipped_[i]).count, odds);
}

PixelCounts RingFinder::mark(const AnyImageView& frame, const Plan& plan) {
  const RingView& table = plan.rings->view();
  const RingRule& rule = plan.ring_rule;
  std::uint32_t saturated = 0;
  with_pixel_type(frame.type, [&]<class Pixel>(Pixel) {
    sum(frame.as<Pixel>(), table, plan.range);
    states_.assign(table.rings, {});
    clipped_.assign(table.rings, {});
    for (int pass = 0;; ++pass) {
      for (int i = 0; i < table.rings; ++i) rule.narrow(states_[i], sums_[i].raw.less(clipped_[i]));
      if (pass == rule.clips()) break;
      clipped_.assign(table.rings, {});
      revisit(frame.as<Pixel>(), table, Clip<PlainUpdate>{plan.range, clipped_.data()});
    }
    if (rule.is_adaptive) set_thresholds(rule);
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
    if (plan.profile != plan.rings) sum(frame.as<Pixel>(), plan.profile->view(), plan.range);
    result.rings = sums_;
    for (const Run& run : result.runs)
      note_strong<PlainUpdate>(run, panels[result.components[run.component].panel],
                               frame.as<Pixel>(), plan.profile->view(), plan.range,
                               result.rings.data());
  });
}

}  // namespace braggart::cpu
