/// Helpers for the readers that fill in a Detector.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "braggart/detector.hpp"

namespace braggart {

/// A photon's energy times its wavelength.
inline constexpr double electronvolt_angstroms = 12398.419843320026;

/// In mm, or zero where it is unknown.
inline Vec2 pixel_size_of(const Detector& detector, std::size_t panel) {
  return detector.panels[panel].pixel_size.value_or(detector.geometry.pixel_size.value_or(Vec2()));
}

/// The power of `base` that is nearest to a positive value.
inline double nearest_power(double base, double value) {
  return std::pow(base, std::round(std::log(value) / std::log(base)));
}

/// As DECTRIS and NeXus name it.
SensorKind sensor_kind_named(std::string_view material);

/// Works out the distance and the beam centre from the first panel's placement.
void derive_distance_and_beam(Detector& detector);

/// Takes the panels' placements away from a detector that is swung, curved or otherwise beyond its
/// header. Only a calibration gives them back. `cause` is a clause: "the detector is curved".
void withhold_geometry(Detector& detector, std::string cause);

/// Withholds the geometry if a header states a two-theta, in degrees, but no axis for it.
void withhold_if_swung(Detector& detector, double two_theta);

/// The degrees that were read from this text. If it has a figure that could not be read, NaN.
double stated_two_theta(std::optional<double> degrees, std::string_view text);

/// Moves the panels that have a place, by this many mm.
void shift_panels(Detector& detector, Vec3 shift);

/// The one move that takes each panel of `from` to its place in `to`, if there is such a move.
std::optional<Vec3> shift_between(const Detector& from, const Detector& to);

/// Turns a placed detector about the sample, right-handedly about a unit vector.
void swing(Detector& detector, Vec3 axis, double degrees);

/// Makes the negative pixels of a signed type valid, but for its lowest value, which is a marker.
void trust_negative_pixels(Detector& detector, PixelType type);

/// Takes away the trusted range, the markers, the pedestal and the gain.
void trust_every_value(Detector& detector);

/// A mask that is given panel by panel, as one of the whole frame. Throws if the panels differ.
Mask in_frame_of(const Detector& detector, const Mask& mask);

/// The detector without those parts of its geometry that no experiment can have. Every run passes
/// its detectors through this. A sound detector comes back as the same pointer.
std::shared_ptr<const Detector> with_sound_geometry(std::shared_ptr<const Detector> detector);

/// Why there are no resolutions although some geometry was stated, and the options that would give
/// them. Empty if the geometry is whole, or if there never was any.
std::string geometry_warning(const Detector& detector);

/// What a detector without has_geometry() lacks, and the options that give it, to follow "needs".
std::string missing_geometry(const Detector& detector);

}  // namespace braggart
