#include "cpu/threshold.hpp"

#include "cpu/judge.hpp"
#include "cpu/screen.hpp"

namespace braggart::cpu {
namespace {

template <class Function>
void assign_words(BitmapTarget bitmap, const Function& word_at) {
  for (int y = 0; y < bitmap.shape.height; ++y) {
    for (int index = 0; index < bitmap.pitch; ++index) bitmap.row(y)[index] = word_at(index, y);
  }
}

}  // namespace

PixelCounts Thresholder::mark(const AnyImageView& frame, const Plan& plan) {
  for (Bitmap* bitmap : {&valid_, &saturated_, &marked_, &tested_})
    bitmap->reset(plan.layout().bitmap);
  PixelCounts counts;
  for (const PanelSlot& panel : plan.layout().panels) counts += mark_panel(frame, panel, plan);
  return counts;
}

PixelCounts Thresholder::mark_panel(const AnyImageView& frame, const PanelSlot& panel,
                                    const Plan& plan) {
  const BitmapTarget valid = panel.part_of(valid_.target());
  const BitmapTarget saturated = panel.part_of(saturated_.target());
  const BitmapTarget marked = panel.part_of(marked_.target());
  const BitmapTarget tested = panel.part_of(tested_.target());
  const ScreenOutput output{
      .valid = valid, .saturated = saturated, .passed = marked, .doubtful = tested};
  const PixelCounts counts = screen(
      {.frame = frame, .panel = panel, .plan = plan, .output = output, .work_space = work_space_},
      simd_);

  const auto ask = [&](Question question) {
    judge(frame, panel.area, plan.rule,
          {.question = question, .tested = tested, .valid = valid, .passed = marked});
  };
  if (plan.algorithm == Algorithm::dispersion) {
    ask(Question::strong);
  } else {
    ask(Question::rough);
    const int erosion = plan.rule.erosion();
    assign_words(tested,
                 [&](int index, int y) { return core_word(valid, marked, index, y, erosion); });
    assign_words(marked, [](int /*index*/, int /*y*/) { return Word{0}; });
    ask(Question::stands_out);
  }
  if (plan.keep_saturated) {
    assign_words(marked,
                 [&](int index, int y) { return marked.row(y)[index] | saturated.row(y)[index]; });
  }
  return counts;
}

}  // namespace braggart::cpu
