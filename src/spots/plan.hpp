/// Everything that an engine needs to know besides a frame's bytes.
#pragma once

#include <memory>

#include "braggart/record.hpp"
#include "braggart/settings.hpp"
#include "frame/bitmap.hpp"
#include "frame/layout.hpp"
#include "frame/pixel_range.hpp"
#include "spots/dispersion.hpp"
#include "spots/rings/rule.hpp"
#include "spots/units.hpp"

namespace braggart {

/// The pixels that no static mask excludes, in a Layout.
struct StaticMask {
  Layout layout;
  Bitmap usable;
};

class RingMaps;
class RingTable;

struct Plan {
  std::shared_ptr<const StaticMask> mask;  ///< Engines keep their copy until this pointer changes.
  Units units;
  PixelRange range;  ///< That of the units.
  Algorithm algorithm = Algorithm::dispersion_extended;
  DispersionRule rule;
  RingRule ring_rule;
  std::shared_ptr<const RingTable> rings;    ///< For a ring algorithm.
  std::shared_ptr<const RingTable> profile;  ///< If one is wanted. It may be `rings`.
  bool keep_saturated = false;
  int connectivity = 4;
  bool keep_runs = true;     ///< They take time on the bus, and only joining and values need them.
  bool keep_values = false;  ///< Those of the strong pixels.

  [[nodiscard]] const Layout& layout() const { return mask->layout; }

  /// For stages that run where no ring algorithm has.
  [[nodiscard]] Plan without_rings() const {
    Plan plan = *this;
    plan.algorithm = Algorithm::dispersion;
    plan.rings = nullptr;
    return plan;
  }

  bool operator==(const Plan&) const = default;
};

/// Makes the plans of one run. The static mask is built anew only when it would differ.
class Planner {
 public:
  /// The planners of one run can share their `maps`.
  explicit Planner(Settings settings, std::shared_ptr<RingMaps> maps = nullptr);

  /// The detector as the settings change it.
  [[nodiscard]] std::shared_ptr<const Detector> amend(std::shared_ptr<const Detector> stated) const;

  /// Throws if the settings do not suit this detector and such frames. Rings are mapped for
  /// `ring_wavelength`, if that is given, in place of the detector's own.
  Plan plan(const std::shared_ptr<const Detector>& detector, const FrameForm& form = {},
            Need profile = Need::never, std::optional<double> ring_wavelength = {});

 private:
  Settings settings_;
  std::shared_ptr<RingMaps> maps_;
  std::shared_ptr<const Detector> masked_detector_;
  std::shared_ptr<const StaticMask> mask_;
  Units units_;
};

}  // namespace braggart
