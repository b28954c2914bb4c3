#include "cpu/spots/threshold.hpp"

#include "cpu/spots/judge.hpp"
#include "cpu/spots/runs.hpp"
#include "cpu/spots/screen.hpp"

namespace braggart::cpu {
namespace {

void erode_row(BitmapView valid, BitmapView rough, int y, int erosion, BitmapTarget core) {
  std::fill_n(core.row(y), core.pitch, 0);
  for (int i = 0; (i = next_set_word(rough.row(y), i, rough.pitch)) < rough.pitch; ++i) {
    core.row(y)[i] = core_word(valid, rough, i, y, erosion);
  }
}

}  // namespace

PixelCounts Thresholder::mark(const AnyImageView& frame, const Plan& plan, const Supply& supply) {
  if (layout_ != plan.layout()) {
    for (Bitmap* bitmap : {&valid_, &rough_, &tested_, &strong_})
      bitmap->reset(plan.layout().bitmap);
    layout_ = plan.layout();
  }
  PixelCounts counts;
  for (const PanelSlot& panel : layout_.panels) counts += mark_panel(frame, panel, plan, supply);
  return counts;
}

PixelCounts Thresholder::mark_panel(const AnyImageView& frame, const PanelSlot& panel,
                                    const Plan& plan, const Supply& supply) {
  const BitmapTarget valid = panel.part_of(valid_.target());
  const BitmapTarget rough = panel.part_of(rough_.target());
  const BitmapTarget tested = panel.part_of(tested_.target());
  const BitmapTarget strong = panel.part_of(strong_.target());
  const DispersionRule& rule = plan.rule;
  const bool extended = plan.algorithm == Algorithm::dispersion_extended;
  const ScreenJob job{
      .frame = frame,
      .panel = panel,
      .plan = plan,
      .output = {.valid = valid, .saturated = strong, .passed = rough, .doubtful = tested},
      .sieve = sieve_};
  const auto judge_of = [&](Question question, BitmapTarget passed) {
    return Judge({frame, panel.area, rule, Trial{question, tested, valid, passed}}, simd_);
  };
  Judge of_doubtful =
      extended ? judge_of(Question::rough, rough) : judge_of(Question::strong, strong);
  Judge of_core = judge_of(Question::stands_out, strong);

  // Each step keeps as far behind the one before as it looks down, until that one has finished.
  const auto [width, height] = panel.area.shape();
  const auto behind = [&](int done, int reach) { return done == height ? height : done - reach; };
  PixelCounts counts;
  band_.reset(width, rule.kernel);
  sieve_.reset(width, plan);
  for (int top = 0, read = 0, eroded = 0; top < height; top += Band::height) {
    const int screened = std::min(top + Band::height, height);
    for (; read < std::min(screened + rule.kernel.y, height); ++read) {
      for (const BitmapTarget& bitmap : {rough, tested, strong})
        std::fill_n(bitmap.row(read), bitmap.pitch, 0);
    }
    supply(panel.area.y0 + read);
    counts += screen(job, band_, top, simd_);
    of_doubtful.advance_to(screened);
    if (!extended) continue;
    for (; eroded < behind(screened, rule.erosion()); ++eroded)
      erode_row(valid, rough, eroded, rule.erosion(), tested);
    of_core.advance_to(behind(eroded, window_for(Question::stands_out, rule.kernel).y));
  }
  return counts;
}

}  // namespace braggart::cpu
