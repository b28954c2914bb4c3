/// A tracker's mask, gains and geometry, from the user's files. Tables are read on the host, so
/// these serve every back end.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "hits/files/pixel_table.hpp"

namespace braggart {

class TrackerCorrections {
 public:
  TrackerCorrections() = default;
  explicit TrackerCorrections(const HitInputOptions& options);

  /// Leaves out the hits on masked, dead and noisy pixels, and calibrates the others. Throws for a
  /// hit that the gains, or a mask that is an image, do not reach.
  void apply(std::span<Hit> hits, const ClusterSettings& settings) const;

  [[nodiscard]] bool gives_float_charges() const {
    return !gains_.empty() && rule_ == GainRule::plain;
  }

 private:
  struct PixelGain {
    double gain = 1;
    double pedestal = 0;
    bool is_bad = false;
  };

  void read_masked_pixels(const HitInputOptions& options);
  void read_gains(const HitInputOptions& options);
  [[nodiscard]] bool is_masked(const Hit& hit) const;
  void calibrate(Hit& hit) const;

  Mask image_;  ///< It holds for every module.
  BlockGrid mask_grid_;
  std::unordered_set<PixelBlock, PixelBlock::Hash> masked_;
  GainRule rule_ = GainRule::plain;
  BlockGrid gain_grid_;
  std::unordered_map<PixelBlock, PixelGain, PixelBlock::Hash> gains_;
};

/// Null if the options give neither a pitch nor a table.
std::shared_ptr<const TrackerGeometry> read_tracker_geometry(const HitInputOptions& options);

}  // namespace braggart
