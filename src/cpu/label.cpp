#include "cpu/label.hpp"

#include "core/disjoint_sets.hpp"

namespace braggart::cpu {
namespace {

std::vector<Run> list_runs(BitmapView strong) {
  std::vector<Run> runs;
  for (int y = 0; y < strong.shape.height; ++y) {
    for_each_run(strong.row(y), strong.shape.width, [&](int begin, int end) {
      runs.push_back({.row = static_cast<std::uint32_t>(y),
                      .begin = static_cast<std::uint16_t>(begin),
                      .end = static_cast<std::uint16_t>(end)});
    });
  }
  return runs;
}

/// Gives each run its component, and returns how many there are.
std::uint32_t number_components(std::vector<Run>& runs, int reach) {
  DisjointSets sets;
  sets.reset(runs.size());
  for_each_contact(runs, runs, {.rows = 1, .reach = reach},
                   [&](std::uint32_t a, std::uint32_t b) { sets.join(a, b); });
  std::uint32_t count = 0;
  for (std::uint32_t i = 0; i < runs.size(); ++i) {
    const std::uint32_t root = sets.root(i);
    runs[i].component = root == i ? count++ : runs[root].component;
  }
  return count;
}

template <class Pixel>
void measure_runs(ImageView<const Pixel> image, const Plan& plan, FrameResult& result) {
  const std::vector<PanelSlot>& panels = plan.layout().panels;
  std::size_t panel = 0;
  for (const Run& run : result.runs) {
    const int row = static_cast<int>(run.row);
    while (panel + 1 < panels.size() && panels[panel + 1].first_row <= row) ++panel;
    const int y = row - panels[panel].first_row;
    const Pixel* pixels = image.crop(panels[panel].area).row(y);
    merge<PlainUpdate>(result.components[run.component],
                       measure(run, pixels, y, static_cast<int>(panel), plan.range.high));
    result.pixels.strong += run.end - run.begin;
  }
}

}  // namespace

FrameResult label(const AnyImageView& frame, BitmapView strong, const Plan& plan) {
  FrameResult result;
  result.runs = list_runs(strong);
  result.components.resize(number_components(result.runs, diagonal_reach(plan.connectivity)));
  with_pixel_type(frame.type,
                  [&]<class Pixel>(Pixel) { measure_runs(frame.as<Pixel>(), plan, result); });
  return result;
}

}  // namespace braggart::cpu
