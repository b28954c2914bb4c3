/// Whether a frame shows ice: in its background, or among its spots.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "spots/rings/sums.hpp"

namespace braggart {

struct IceVerdict {
  double score = 1;
  bool is_iced = false;  ///< Whether the rings of ice stand out by more than noise can explain.
};

/// Nothing if no ring of ice is on the detector, with counts beside it. `ring_width` is in
/// 1/Angstrom; 0 for a caller's rings.
std::optional<IceVerdict> judge_ice(std::span<const RingSums> rings, double ring_width,
                                    double step = 1);

/// Counts the spots of a frame that speak for a crystal. That is all of them, unless so many lie
/// on the rings of ice that they must come from ice.
class CrystalSpots {
 public:
  /// `d` is the spot's resolution, if that is known.
  void add(std::optional<double> d);

  [[nodiscard]] std::int64_t count() const;
  [[nodiscard]] std::int64_t off_ice() const { return off_ice_; }

 private:
  std::int64_t on_ice_ = 0;
  std::int64_t off_ice_ = 0;
};

}  // namespace braggart
