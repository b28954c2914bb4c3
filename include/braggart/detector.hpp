/// What is known about the detector and the beam. Lengths are in mm and wavelengths in Angstrom.
/// Vectors are in the laboratory frame of DIALS, in which the beam travels along -z.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "braggart/image.hpp"

namespace braggart {

struct Vec2 {
  double x = 0;
  double y = 0;
  bool operator==(const Vec2&) const = default;
};

struct Vec3 {
  double x = 0;
  double y = 0;
  double z = 0;
  bool operator==(const Vec3&) const = default;
};

/// Where a panel stands.
struct Placement {
  Vec3 origin;  ///< The outer corner of the panel's first pixel.
  Vec3 fast;    ///< Unit vector along a row.
  Vec3 slow;    ///< Unit vector down a column.
  bool operator==(const Placement&) const = default;
};

/// A rectangle of the frame with its own geometry. No window or spot crosses a panel's edge.
struct Panel {
  Rect area;
  std::optional<Placement> placement;
  bool operator==(const Panel&) const = default;
};

/// The geometry in the terms of a beamline's log book. Any part may be unknown.
struct Geometry {
  std::optional<double> wavelength;
  std::optional<double> distance;  ///< From the sample to the plane of the first panel.
  std::optional<Vec2> beam;        ///< Where the beam meets that plane, in pixels.
  std::optional<Vec2> pixel_size;
  bool operator==(const Geometry&) const = default;
};

enum class SensorKind : std::uint8_t { unknown, silicon, cadmium_telluride, ccd };

struct Sensor {
  SensorKind kind = SensorKind::unknown;
  double thickness = 0;  ///< 0 where it is unknown, which turns the parallax correction off.
  bool operator==(const Sensor&) const = default;
};

/// Both ends are included. A pixel below the range is masked; one above it is saturated.
struct TrustedRange {
  std::int64_t low = 0;
  std::int64_t high = 0;
  bool operator==(const TrustedRange&) const = default;
};

struct Detector {
  std::string name;
  Shape shape;
  std::vector<Panel> panels;  ///< At least one. Pixels in no panel are masked.
  std::vector<Rect> gaps;     ///< Between modules; masked.
  TrustedRange trusted_range;
  std::optional<std::int64_t> first_marker;  ///< Values from here up mean "not measured".
  std::optional<double> gain;                ///< Counts a photon, where that is not 1.
  Sensor sensor;
  Geometry geometry;
  bool operator==(const Detector&) const = default;
};

/// Replaces the parts of the geometry that `changes` gives, and moves the panels to match. A tilted
/// detector keeps its tilt; one that had no placement is set square to the beam.
void amend_geometry(Detector& detector, const Geometry& changes);

/// Whether the resolution of every pixel is known.
bool has_geometry(const Detector& detector);

}  // namespace braggart
