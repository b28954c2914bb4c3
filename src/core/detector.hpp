/// Helpers for the readers that fill in a Detector.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "braggart/detector.hpp"

namespace braggart {

/// As DECTRIS and NeXus name it.
SensorKind sensor_kind_named(std::string_view material);

/// Works out the distance and the beam centre from the first panel's placement.
void derive_distance_and_beam(Detector& detector);

/// What a detector without has_geometry() lacks, and the options that give it, to follow "needs".
std::string missing_geometry(const Detector& detector);

/// A family of detectors tiled from equal modules.
struct ModuleGrid {
  Shape module;
  Shape gap;

  [[nodiscard]] Shape frame(int across, int down) const;

  /// The gaps of a frame, if it is a whole number of modules.
  [[nodiscard]] std::optional<std::vector<Rect>> gaps(Shape frame) const;
};

inline constexpr ModuleGrid pilatus_modules{.module = {487, 195}, .gap = {7, 17}};
inline constexpr ModuleGrid eiger_modules{.module = {1030, 514}, .gap = {10, 37}};
inline constexpr ModuleGrid eiger2_modules{.module = {1028, 512}, .gap = {12, 38}};

}  // namespace braggart
