/// The one pass over all pixels of a panel: which are valid, and which may be rough or strong.
#pragma once

#include <vector>

#include "braggart/sink.hpp"
#include "core/image.hpp"
#include "core/plan.hpp"
#include "cpu/simd.hpp"

namespace braggart::cpu {

/// The panel's parts of bitmaps that start out empty.
struct ScreenOutput {
  BitmapTarget valid;
  BitmapTarget saturated;
  BitmapTarget passed;    ///< Valid pixels that are surely rough; none for `dispersion`.
  BitmapTarget doubtful;  ///< Those that the exact rule must judge.
};

struct ScreenJob {
  AnyImageView frame;
  const PanelSlot& panel;
  const Plan& plan;
  ScreenOutput output;
  std::vector<float>& work_space;
};

/// Returns the counts of valid and saturated pixels.
PixelCounts screen(const ScreenJob& job, Simd simd);

}  // namespace braggart::cpu
