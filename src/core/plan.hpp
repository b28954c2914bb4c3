/// Everything that an engine needs to know besides a frame's bytes.
#pragma once

#include <memory>

#include "braggart/settings.hpp"
#include "core/bitmap.hpp"
#include "core/dispersion.hpp"
#include "core/layout.hpp"
#include "core/pixel_range.hpp"

namespace braggart {

/// The pixels that no static mask excludes, in a Layout.
struct StaticMask {
  Layout layout;
  Bitmap usable;
};

struct Plan {
  std::shared_ptr<const StaticMask> mask;  ///< Engines keep their copy until this pointer changes.
  PixelRange range;
  Algorithm algorithm = Algorithm::dispersion_extended;
  DispersionRule rule;
  bool keep_saturated = false;
  int connectivity = 4;
  bool keep_runs = true;     ///< They take time on the bus, and only joining and values need them.
  bool keep_values = false;  ///< Those of the strong pixels.

  [[nodiscard]] const Layout& layout() const { return mask->layout; }
  bool operator==(const Plan&) const = default;
};

/// Makes the plans of one run. The static mask is built anew only when it would differ.
class Planner {
 public:
  explicit Planner(Settings settings) : settings_(std::move(settings)) {}

  /// The detector as the settings change it.
  [[nodiscard]] std::shared_ptr<const Detector> amend(std::shared_ptr<const Detector> stated) const;

  /// Throws if the settings do not suit this detector.
  Plan plan(const std::shared_ptr<const Detector>& detector);

 private:
  Settings settings_;
  std::shared_ptr<const Detector> masked_detector_;
  std::shared_ptr<const StaticMask> mask_;
};

}  // namespace braggart
