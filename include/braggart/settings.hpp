/// What decides the spots. Names and defaults are those of DIALS, and for peakfinder8 of CrystFEL.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "braggart/detector.hpp"
#include "braggart/image.hpp"
#include "braggart/lattice.hpp"

#pragma GCC visibility push(default)
namespace braggart {

enum class Algorithm : std::uint8_t { dispersion, dispersion_extended, adaptive, peakfinder8 };

std::string_view name_of(Algorithm algorithm);

/// Half the size of a window: {3, 3} is 7 x 7 pixels.
struct Radius {
  int x = 3;
  int y = 3;
  bool operator==(const Radius&) const = default;
};

inline constexpr int max_kernel_radius = 32;

struct Dispersion {
  Radius kernel_size;
  double sigma_background = 6;
  double sigma_strong = 3;
  int min_local = 2;  ///< Fewest valid pixels in a window; 0 or less demands all of them.
  double global_threshold = 0;
  /// The counts that a photon makes, in place of the file's gain in the thresholds. The ring
  /// algorithms use it too, and estimate it from each frame if neither is given.
  std::optional<double> gain;
};

inline constexpr std::uint16_t no_ring = 65535;

/// The rings of `adaptive` and of the profile.
struct Rings {
  double width = 0.01;                 ///< In q = 4 pi sin(theta) / wavelength, in 1/Angstrom.
  std::optional<double> polarization;  ///< pyFAI's factor; by default the file's, else 0.99.
  /// A ring for each pixel, row by row, in place of those of q. `no_ring` leaves a pixel out.
  std::shared_ptr<const std::vector<std::uint16_t>> map;
  /// A positive factor for each pixel, in place of its solid angle times its polarisation.
  std::shared_ptr<const std::vector<float>> corrections;
  bool profile = true;  ///< Whether sinks that can hold a profile get one, where there are rings.
};

struct Peakfinder8 {
  /// A strong pixel is above this. By default it is above the photon noise of its own ring.
  std::optional<double> threshold;
  double min_snr = 5;
  int local_bg_radius = 3;
  double min_res = 0;  ///< Pixels from the beam.
  double max_res = 0;  ///< 0 for no limit.
};

/// The limits that a spot must keep. One that is not given has the default of the algorithm.
struct SpotFilter {
  std::optional<std::int64_t> min_spot_size;  ///< Pixels.
  std::optional<std::int64_t> max_spot_size;
  std::optional<double> max_separation;  ///< From the brightest pixel to the centroid; 0 for any.
  bool exclude_ice = false;
};

/// As in DIALS, it holds the pixels whose indices are less than `radius` from `centre`.
struct Circle {
  Vec2 centre;
  double radius = 0;
};

/// Its corners. It holds the pixels whose centres are inside, by the even-odd rule.
using Polygon = std::vector<Vec2>;

/// Parts of the frame to mask, in its pixels. They may reach beyond it.
struct MaskShapes {
  std::vector<Circle> circles;
  std::vector<Rect> rectangles;
  std::vector<Polygon> polygons;
};

/// What turns a Jungfrau's raw values into keV. Each map has the three gain stages one after the
/// other, and each stage row by row. A pixel whose gain is zero or not finite is masked.
struct RawMaps {
  static constexpr int stages = 3;
  Shape shape;
  std::vector<float> pedestals;             ///< In ADU.
  std::vector<float> gains;                 ///< In ADU/keV.
  std::vector<std::string> pedestal_files;  ///< Where the maps were read from, if anywhere.
  std::vector<std::string> gain_files;
};

struct Settings {
  Algorithm algorithm = Algorithm::dispersion_extended;
  Dispersion dispersion;
  double false_pixels = 100;  ///< The strong pixels that `adaptive` lets noise give a frame.
  Peakfinder8 peakfinder8;
  Rings rings;
  bool keep_saturated =
      false;  ///< Saturated pixels are strong, and flag their spot. For rings, always.
  std::optional<int> connectivity;  ///< Neighbours within a frame: 4, or for rings 8, by default.
  bool join_frames = true;          ///< Join the spots of a sweep in 3D. peakfinder8 never does.
  SpotFilter filter;
  std::int64_t min_spots = 16;  ///< The fewest spots that make a frame a hit.

  std::shared_ptr<const Mask> mask;
  MaskShapes mask_shapes;
  std::optional<double> d_min;  ///< Angstrom. Pixels outside the two limits are masked.
  std::optional<double> d_max;
  std::optional<TrustedRange> trusted_range;       ///< Replaces the file's.
  std::shared_ptr<const Calibration> calibration;  ///< Replaces the file's geometry.
  Geometry geometry;  ///< Each part that is given replaces the file's and the calibration's.

  std::optional<IndexSettings> indexing;  ///< Without it, the spots are not indexed.

  /// The power of two to whose multiples floats are rounded; by default about 1/256 of a photon.
  std::optional<double> float_step;
  std::shared_ptr<const RawMaps> raw_maps;  ///< With these, the frames are a Jungfrau's raw ones.
};

/// Throws a SettingError that names the first setting that makes no sense.
void validate(const Settings& settings);

/// Whether it sets a threshold for each ring, and not for each pixel.
constexpr bool uses_rings(Algorithm algorithm) {
  return algorithm == Algorithm::adaptive || algorithm == Algorithm::peakfinder8;
}

}  // namespace braggart
#pragma GCC visibility pop
