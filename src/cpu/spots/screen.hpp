/// The one pass over all pixels of a panel: which are valid, and which may be rough or strong.
#pragma once

#include "braggart/record.hpp"
#include "cpu/simd/band.hpp"
#include "cpu/simd/simd.hpp"
#include "cpu/spots/sieve.hpp"
#include "frame/image.hpp"
#include "spots/plan.hpp"

namespace braggart::cpu {

/// The panel's parts of bitmaps whose rows start out empty.
struct ScreenOutput {
  BitmapTarget valid;
  BitmapTarget saturated;  ///< Only where the plan keeps such pixels.
  BitmapTarget passed;     ///< Valid pixels that are surely rough; none for `dispersion`.
  BitmapTarget doubtful;   ///< Those that the exact rule must judge.
};

struct ScreenJob {
  AnyImageView frame;
  const PanelSlot& panel;
  const Plan& plan;
  ScreenOutput output;
  Sieve& sieve;  ///< A pixel that it does not want is neither passed nor doubtful.
};

/// Screens the band that starts at row `top`, and moves it down. Marks the valid and saturated
/// pixels of the rows that its windows are the first to reach, and returns their counts.
PixelCounts screen(const ScreenJob& job, Band& band, int top, Simd simd);

}  // namespace braggart::cpu
