/// What the writers of spot tables share.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "braggart/sink.hpp"
#include "core/scattering.hpp"
#include "write/ordered_jobs.hpp"

namespace braggart {

using SpotLists = std::vector<std::shared_ptr<const SpotList>>;

/// Gathers lists into blocks that are worth a job.
class SpotBlocks {
 public:
  /// True once the block is full.
  bool add(const std::shared_ptr<const SpotList>& list) {
    constexpr std::size_t block_spots = 2048;
    constexpr std::size_t list_weight = 16;  // bounds the lists that a block keeps alive
    lists_.push_back(list);
    weight_ += list->spots.size() + list_weight;
    return weight_ >= block_spots;
  }

  SpotLists take() {
    weight_ = 0;
    return std::exchange(lists_, {});
  }

 private:
  SpotLists lists_;
  std::size_t weight_ = 0;
};

/// The figures of a spot that need its detector.
class SpotFigures {
 public:
  explicit SpotFigures(const Detector& detector);

  /// Over the file's gain.
  [[nodiscard]] double intensity(std::int64_t counts) const {
    return static_cast<double>(counts) / detector_.gain.value_or(1);
  }

  /// Angstrom; NaN without geometry, and in the beam.
  [[nodiscard]] double resolution(const Spot& spot, Vec3 centre) const;

  /// From the panel's pixels to those of the whole frame.
  [[nodiscard]] Vec3 in_frame(const Spot& spot, Vec3 centre) const;

 private:
  const Detector& detector_;
  std::vector<Scattering> panels_;
};

/// A sum of bits: 1 if the spot has a saturated pixel.
inline int flags_of(const Spot& spot) { return spot.saturated ? 1 : 0; }

}  // namespace braggart
