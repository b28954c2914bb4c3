/// What is known about the detector and the beam. Lengths are in mm and wavelengths in Angstrom.
/// Vectors are in the laboratory frame of DIALS, in which the beam travels along -z.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "braggart/image.hpp"

#pragma GCC visibility push(default)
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

/// The counts that a photon makes on one panel. This serves the thresholds, and scales no
/// intensity.
struct PanelGain {
  double counts = 1;
  bool is_per_electronvolt = false;  ///< If so, the photon's energy multiplies the counts.
  bool operator==(const PanelGain&) const = default;
};

/// A rectangle of the frame with its own geometry. No window or spot crosses a panel's edge.
struct Panel {
  Rect area;
  std::optional<Placement> placement;
  std::optional<Vec2> pixel_size;  ///< It replaces the detector's pixel size for this panel.
  std::optional<PanelGain> gain;
  /// The counts in one unit of a Spot's sums. A run sets this for frames in fixed point.
  double step = 1;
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

/// `ccd` stands for every sensor that DIALS does not take for a pixel array.
enum class SensorKind : std::uint8_t { unknown, silicon, cadmium_telluride, ccd };

struct Sensor {
  SensorKind kind = SensorKind::unknown;
  double thickness = 0;  ///< 0 where it is unknown, which turns the parallax correction off.
  std::optional<double> attenuation;  ///< 1/mm, in place of that of the kind.
  bool operator==(const Sensor&) const = default;
};

/// Both ends are included. A pixel below the range is masked; one above it is saturated.
struct TrustedRange {
  std::int64_t low = 0;
  std::int64_t high = 0;
  double below = 0;  ///< For floats, the range reaches this fraction of a count below `low`,
  double above = 0;  ///< and this fraction above `high`.
  bool operator==(const TrustedRange&) const = default;
};

/// The values from one number to another. DIALS writes its ranges as floats, so users copy them so.
TrustedRange trusted_range_between(double low, double high);

inline constexpr std::size_t max_flagged_values = 4;

struct Detector {
  std::string name;
  Shape shape;
  std::vector<Panel> panels;         ///< At least one. Pixels in no panel are masked.
  std::vector<Rect> gaps;            ///< Between modules; masked.
  std::shared_ptr<const Mask> mask;  ///< The file's own.
  TrustedRange trusted_range;
  std::optional<std::int64_t> first_marker;  ///< Values from here up mean "not measured",
  std::optional<std::int64_t> low_marker;    ///< and so do those from here down.
  std::int32_t pedestal = 0;  ///< Taken off each pixel. The range and markers are of stored values.
  std::optional<double> gain;  ///< Counts a photon, where that is not 1.
  Sensor sensor;
  Geometry geometry;
  std::optional<double> polarization;  ///< Of the beam: 1 along x, 0 for none, as in pyFAI.
  std::string geometry_fault;  ///< Why geometry that the file states is not used, as a clause.
  bool needs_calibration =
      false;  ///< It is swung or curved, so a distance and beam cannot place it.
  bool sign_is_unstated = false;  ///< The file leaves open whether negative pixels are markers.
  std::vector<double> flagged;    ///< A pixel that rounds to one of these values is masked.
  bool is_raw = false;            ///< Its frames mean nothing without `Settings::raw_maps`.
  bool is_from_geom = false;      ///< A CrystFEL `.geom` describes it, so its frames are stills.
  std::optional<double> camera_length;  ///< The `clen` of that `.geom`, without any `coffset`.
  bool changes_by_event = false;        ///< Each event has its own wavelength or distance.
  bool operator==(const Detector&) const = default;
};

/// One panel, trusted from 0 to the largest value that is not a marker. The two largest values of
/// an unsigned type are markers, and the largest of a signed type is saturated.
Detector plain_detector(Shape shape, PixelType type);

/// Throws a SettingError if its parts do not fit its shape, or if two panels share a pixel.
void validate(const Detector& detector);

/// Replaces the parts of the geometry that `changes` gives, and moves the panels to match. A tilted
/// detector keeps its tilt; one that had no placement is set square to the beam. Throws if a
/// distance or beam centre is given for a detector that needs a calibration.
void amend_geometry(Detector& detector, const Geometry& changes);

/// All that a CrystFEL `.geom` file says. Only the library looks inside.
struct Geom;

/// A geometry that was refined elsewhere.
struct Calibration {
  std::string file;  ///< Where it was read from, if anywhere.
  /// A lone panel with an empty area is the whole frame. If all of several start at (0, 0), they
  /// are the detector's own panels, or else lie one below the other in the frame.
  std::vector<Panel> panels;
  std::optional<Vec2> pixel_size;
  std::optional<double> wavelength;
  std::optional<Sensor> sensor;
  bool may_be_binned = false;  ///< A lone panel may be a multiple of the frame in size.
  bool reversed_x = false;     ///< The frame's columns run against the panels' fast axes,
  bool reversed_y = false;     ///< and its rows against their slow axes.
  /// Of a `.geom` file, which also gives the gains, the masks and the valid values.
  std::shared_ptr<const Geom> geom;
};

/// Gives the detector the calibration's panels, and what else that knows. Throws if they do not
/// fit the frame.
void calibrate(Detector& detector, const Calibration& calibration);

/// Whether the resolution of every pixel is known.
bool has_geometry(const Detector& detector);

}  // namespace braggart
#pragma GCC visibility pop
