/// The ring algorithms and the profile on the CPU.
#pragma once

#include <vector>

#include "core/engine.hpp"
#include "core/ring_table.hpp"

namespace braggart::cpu {

class RingFinder {
 public:
  /// Marks the strong pixels by the plan's ring algorithm. Returns the other two counts.
  PixelCounts mark(const AnyImageView& frame, const Plan& plan);

  [[nodiscard]] const Bitmap& strong() const { return strong_; }

  /// Adds to a labelled frame the profile and peakfinder8's verdicts, as far as the plan has them.
  void complete(const AnyImageView& frame, const Plan& plan, FrameResult& result);

 private:
  template <class Pixel>
  void sum(ImageView<const Pixel> frame, const RingView& table, const PixelRange& range);

  template <class Pixel, class Pass>
  void revisit(ImageView<const Pixel> frame, const RingView& table, const Pass& pass) const;

  void set_thresholds(const RingRule& rule);

  std::vector<RingSums> sums_;
  std::vector<SharedTally> clipped_;
  std::vector<RingState> states_;
  std::vector<std::pair<std::int64_t, std::int64_t>> extremes_;  ///< Of each slot.
  Bitmap strong_;
};

}  // namespace braggart::cpu
