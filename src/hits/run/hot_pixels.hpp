/// Finding the pixels that fire by themselves.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "hits/files/pixel_table.hpp"

namespace braggart {

/// Counts the clusters that lie on one pixel. A Timepix's run is sampled ever more thinly, so that
/// the count costs next to nothing and is the same for any size of batch. A table is counted whole,
/// since a tracker's noisy pixel is one among millions.
class HotPixelCensus {
 public:
  explicit HotPixelCensus(const ClusterRunStart& start);

  void add(std::span<const Cluster> clusters);

  /// The pixels that make far more clusters than those around them, the hottest first.
  [[nodiscard]] std::vector<HotPixel> hot_pixels() const;

 private:
  struct Tally {
    std::uint32_t samples = 0;
    float clusters = 0;  ///< That the samples stand for.
  };

  struct ExactTally {
    std::int64_t samples = 0;
    double clusters = 0;  ///< A cluster's pixels each have their share of it.
  };

  void add_samples(std::span<const Cluster> clusters);
  void add_all(std::span<const Cluster> clusters);
  [[nodiscard]] std::int64_t samples_at(const PixelBlock& pixel) const;
  [[nodiscard]] bool is_hot(const PixelBlock& pixel) const;

  bool is_timepix_;
  int gap_;
  Rect sensor_;  ///< For a table, the box of all clusters.
  std::int64_t clusters_ = 0;
  std::int64_t next_sample_ = 0;
  std::map<std::uint64_t, std::vector<Tally>> chips_;
  std::unordered_map<PixelBlock, ExactTally, PixelBlock::Hash> pixels_;  ///< Of a table.
};

/// A warning that names the hottest, or nothing if together they make under 1% of the clusters.
std::string describe_hot_pixels(std::span<const HotPixel> pixels, const ClusterRunStart& start);

}  // namespace braggart
