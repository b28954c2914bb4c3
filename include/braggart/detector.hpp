/// \file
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

/// A point or a size in a plane.
struct Vec2 {
  double x = 0;  ///< The first component.
  double y = 0;  ///< The second component.
  bool operator==(const Vec2&) const = default;
};

/// A vector in space.
struct Vec3 {
  double x = 0;  ///< The first component.
  double y = 0;  ///< The second component.
  double z = 0;  ///< The third component.
  bool operator==(const Vec3&) const = default;
};

/// Where a panel stands.
struct Placement {
  Vec3 origin;  ///< The outer corner of the panel's first pixel.
  Vec3 fast;    ///< The unit vector along a row.
  Vec3 slow;    ///< The unit vector down a column.
  bool operator==(const Placement&) const = default;
};

/// The counts that a photon makes on one panel. This serves the thresholds, and scales no
/// intensity.
struct PanelGain {
  double counts = 1;                 ///< The counts for one photon, or for one eV.
  bool is_per_electronvolt = false;  ///< Whether the photon's energy in eV multiplies the counts.
  bool operator==(const PanelGain&) const = default;
};

/// A rectangle of the frame with its own geometry. No window or spot crosses a panel's edge.
struct Panel {
  Rect area;                           ///< The panel's pixels in the frame.
  std::optional<Placement> placement;  ///< Where the panel stands, if that is known.
  std::optional<Vec2> pixel_size;      ///< The panel's own pixel size, in place of the detector's.
  std::optional<PanelGain> gain;       ///< The panel's own gain, in place of the detector's.
  /// The counts in one unit of a Spot's sums. A run sets this for frames in fixed point.
  double step = 1;
  bool operator==(const Panel&) const = default;
};

/// The geometry in the terms of a beamline's log book. Any part may be unknown.
struct Geometry {
  std::optional<double> wavelength;  ///< The wavelength of the beam.
  /// The distance from the sample to the plane of the first panel.
  std::optional<double> distance;
  std::optional<Vec2> beam;        ///< Where the beam meets that plane, in pixels.
  std::optional<Vec2> pixel_size;  ///< The width and height of a pixel.
  bool operator==(const Geometry&) const = default;
};

/// The material of a sensor.
enum class SensorKind : std::uint8_t {
  unknown,            ///< The file does not say.
  silicon,            ///< A silicon pixel array.
  cadmium_telluride,  ///< A cadmium telluride pixel array.
  ccd,                ///< Any sensor that DIALS does not take for a pixel array.
};

/// The layer that absorbs the photons, which decides the parallax correction.
struct Sensor {
  SensorKind kind = SensorKind::unknown;  ///< The sensor's material.
  /// The thickness; 0 if it is unknown, which turns the parallax correction off.
  double thickness = 0;
  /// The attenuation in 1/mm, in place of that of the material.
  std::optional<double> attenuation;
  bool operator==(const Sensor&) const = default;
};

/// The valid pixel values. A pixel below the range is masked, and one above it is saturated.
struct TrustedRange {
  std::int64_t low = 0;   ///< The least valid value.
  std::int64_t high = 0;  ///< The greatest valid value.
  double below = 0;       ///< For floats, the range reaches this fraction of a count below `low`.
  double above = 0;       ///< For floats, the range reaches this fraction of a count above `high`.
  bool operator==(const TrustedRange&) const = default;
};

/// Makes a range of two floats, as DIALS writes its ranges.
TrustedRange trusted_range_between(double low, double high);

/// The most values that Detector::flagged may hold.
inline constexpr std::size_t max_flagged_values = 4;

/// All that is known about the frames of one detector, apart from their pixels.
struct Detector {
  std::string name;                          ///< The detector's name in the file.
  Shape shape;                               ///< The size of a frame.
  std::vector<Panel> panels;                 ///< At least one panel. Pixels in no panel are masked.
  std::vector<Rect> gaps;                    ///< The gaps between modules, which are masked.
  std::shared_ptr<const Mask> mask;          ///< The file's own mask, if it has one.
  TrustedRange trusted_range;                ///< The valid pixel values.
  std::optional<std::int64_t> first_marker;  ///< Values from this one up mean "not measured".
  std::optional<std::int64_t> low_marker;    ///< Values from this one down mean "not measured".
  /// The value that is taken off each pixel. The trusted range and the markers are of the values as
  /// they are stored.
  std::int32_t pedestal = 0;
  std::optional<double> gain;  ///< The counts that a photon makes, if that is not 1.
  Sensor sensor;               ///< The sensor, for the parallax correction.
  Geometry geometry;           ///< The wavelength, distance, beam centre and pixel size.
  /// The beam's polarisation factor, as in pyFAI: 1 along x, and 0 for none.
  std::optional<double> polarization;
  std::string geometry_fault;  ///< Why the geometry that the file states is not used, as a clause.
  /// Whether the detector is swung or curved, so that a distance and a beam centre cannot place it.
  bool needs_calibration = false;
  /// Whether the file leaves it open if negative pixels are markers.
  bool sign_is_unstated = false;
  std::vector<double> flagged;  ///< A pixel that rounds to one of these values is masked.
  bool is_raw = false;          ///< Whether the frames mean nothing without `Settings::raw_maps`.
  /// Whether a CrystFEL `.geom` describes the frames, which are then stills.
  bool is_from_geom = false;
  std::optional<double> camera_length;  ///< The `clen` of that `.geom`, without any `coffset`.
  bool changes_by_event = false;        ///< Whether each event has its own wavelength or distance.
  bool operator==(const Detector&) const = default;
};

/// Makes a detector of one panel, trusted from 0 to the largest value that is not a marker. The two
/// largest values of an unsigned type are markers, and the largest of a signed type is saturated.
Detector plain_detector(Shape shape, PixelType type);

/// Throws a SettingError if the detector's parts do not fit its shape, or if two panels share a
/// pixel.
void validate(const Detector& detector);

/// Replaces the parts of the geometry that `changes` gives, and moves the panels to match. A tilted
/// detector keeps its tilt; one that had no placement is set square to the beam. Throws if a
/// distance or beam centre is given for a detector that needs a calibration.
void amend_geometry(Detector& detector, const Geometry& changes);

/// All that a CrystFEL `.geom` file says. Only the library looks inside.
struct Geom;

/// A geometry that was refined elsewhere.
struct Calibration {
  std::string file;  ///< The file that the geometry was read from, if any.
  /// The panels. A lone panel with an empty area is the whole frame. If all of several start at (0,
  /// 0), they are the detector's own panels, or else lie one below the other in the frame.
  std::vector<Panel> panels;
  std::optional<Vec2> pixel_size;    ///< The width and height of a pixel, if the file gives them.
  std::optional<double> wavelength;  ///< The wavelength, if the file gives it.
  std::optional<Sensor> sensor;      ///< The sensor, if the file gives it.
  bool may_be_binned = false;  ///< Whether a lone panel may be a multiple of the frame in size.
  bool reversed_x = false;     ///< Whether the frame's columns run against the panels' fast axes.
  bool reversed_y = false;     ///< Whether the frame's rows run against the panels' slow axes.
  /// The contents of a `.geom` file, which also gives the gains, the masks and the valid values.
  std::shared_ptr<const Geom> geom;
};

/// Gives the detector the calibration's panels, and all else that the calibration knows. Throws if
/// the panels do not fit the frame.
void calibrate(Detector& detector, const Calibration& calibration);

/// Whether the resolution of every pixel is known.
bool has_geometry(const Detector& detector);

}  // namespace braggart
#pragma GCC visibility pop
