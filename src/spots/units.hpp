/// What a frame's values mean: which are valid, what a photon is worth, and how they are converted.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "braggart/frame.hpp"
#include "braggart/settings.hpp"
#include "spots/conversion.hpp"

namespace braggart {

/// What the units depend on in a frame.
struct FrameForm {
  PixelType type = PixelType::int32;
  float counts_per_photon = 1;
  bool has_mask = false;
  bool operator==(const FrameForm&) const = default;
};

inline FrameForm form_of(const EncodedFrame& frame) {
  return {
      .type = frame.type, .counts_per_photon = frame.counts_per_photon, .has_mask = !!frame.mask};
}

struct Units {
  Conversion conversion;
  std::shared_ptr<const RawMaps> maps;  ///< For the kinds of conversion that have any.
  PixelRange range;                     ///< Of the converted pixels.
  double step = 1;                      ///< The counts in one unit of those, on the first panel.
  bool operator==(const Units&) const = default;

  [[nodiscard]] bool converts() const { return conversion.kind != Conversion::Kind::none; }
  [[nodiscard]] bool is_fixed_point() const {
    return converts() && conversion.kind != Conversion::Kind::whole;
  }

  /// With the maps in host memory.
  [[nodiscard]] Converter converter() const;
};

/// Of the stored values, in whole counts.
PixelRange stored_range(const Detector& detector);

/// The gain of a panel, if the settings or the detector state one.
std::optional<PanelGain> stated_gain(const Detector& detector, const Settings& settings,
                                     std::size_t panel);

/// The counts that a photon then makes.
std::optional<double> photon_gain(const Detector& detector, const Settings& settings,
                                  std::size_t panel = 0);

/// With a threshold, peakfinder8 works in the frame's own units, as it does in CrystFEL.
inline bool counts_photons(const Settings& settings) {
  return settings.algorithm != Algorithm::peakfinder8 || !settings.peakfinder8.threshold;
}

/// Throws if the settings do not suit such frames. `earlier` may lend its map of the panels' gains.
Units units_of(const Detector& detector, const Settings& settings, const FrameForm& form,
               const Units& earlier = {});

/// The detector with each panel's `step`. It comes back as the same pointer if it has them.
std::shared_ptr<const Detector> with_steps(std::shared_ptr<const Detector> detector,
                                           const Settings& settings, const Units& units);

}  // namespace braggart
