/// How the sample turns and moves, by NXmx or DECTRIS's older fields.
#pragma once

#include <vector>

#include "braggart/frame.hpp"
#include "formats/nxmx/groups.hpp"

namespace braggart::nexus {

/// The frames fall into wedges, within each of which their angles run on. As in DIALS, the frames
/// of a wedge all have its median width, so that an encoder's jitter does not split a sweep.
class Scan {
 public:
  /// Stills.
  Scan() = default;

  /// Throws if the sample's chain of axes is broken.
  explicit Scan(const Groups& groups);

  [[nodiscard]] Oscillation at(std::size_t frame) const;
  [[nodiscard]] const Goniometer& goniometer_at(std::size_t frame) const;

 private:
  struct Wedge {
    std::size_t first_frame = 0;
    Oscillation oscillation;  ///< Of that frame.
    Goniometer goniometer;
  };

  [[nodiscard]] const Wedge& wedge_of(std::size_t frame) const;

  std::vector<Wedge> wedges_{1};
  std::size_t period_ = SIZE_MAX;  ///< After this many frames the angles start again.
};

/// The translations of the sample, if any of them moves from frame to frame, as in a grid scan.
class Motors {
 public:
  Motors() = default;

  /// A chain of axes that cannot be read has none. A Scan reports it.
  explicit Motors(const Node& sample);

  /// None if any lacks a position for this frame.
  [[nodiscard]] std::vector<MotorPosition> at(std::size_t frame) const;

 private:
  std::vector<std::pair<std::string, PerFrame>> motors_;
};

/// How many frames the sample's axes have values for.
std::size_t scan_length(const Node& sample);

}  // namespace braggart::nexus
