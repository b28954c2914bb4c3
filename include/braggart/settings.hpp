/// \file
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

/// The rule that decides which pixels are strong.
enum class Algorithm : std::uint8_t {
  dispersion,           ///< DIALS's test of the variance in a window around each pixel.
  dispersion_extended,  ///< DIALS's default, which takes the background from outside the spots.
  adaptive,             ///< A threshold for each resolution ring, from its own noise.
  peakfinder8,          ///< CrystFEL's and Cheetah's peak finder.
};

/// Gives the algorithm's name on the command line.
std::string_view name_of(Algorithm algorithm);

/// Half the size of a window: {3, 3} is 7 x 7 pixels.
struct Radius {
  int x = 3;  ///< The pixels to each side along a row.
  int y = 3;  ///< The pixels above and below.
  bool operator==(const Radius&) const = default;
};

/// The greatest radius of a window.
inline constexpr int max_kernel_radius = 32;

/// The settings of `dispersion` and `dispersion_extended`.
struct Dispersion {
  Radius kernel_size;  ///< The window around each pixel.
  /// The sigmas by which a window must be rougher than Poisson noise.
  double sigma_background = 6;
  double sigma_strong = 3;  ///< The sigmas by which a strong pixel must exceed the window's mean.
  int min_local = 2;        ///< The fewest valid pixels in a window; 0 or less demands all of them.
  double global_threshold = 0;  ///< The value that a strong pixel must exceed.
  /// The counts that a photon makes, in place of the file's gain in the thresholds. The ring
  /// algorithms use it too, and estimate it from each frame if neither is given.
  std::optional<double> gain;
};

/// The entry of a map of rings that leaves a pixel out.
inline constexpr std::uint16_t no_ring = 65535;

/// The rings of `adaptive` and of the profile.
struct Rings {
  /// The width of a ring in q = 4 pi sin(theta) / wavelength, in 1/Angstrom.
  double width = 0.01;
  /// pyFAI's polarisation factor; by default the file's, or else 0.99.
  std::optional<double> polarization;
  /// A ring for each pixel, row by row, in place of those of q. `no_ring` leaves a pixel out.
  std::shared_ptr<const std::vector<std::uint16_t>> map;
  /// A positive factor for each pixel, in place of its solid angle times its polarisation.
  std::shared_ptr<const std::vector<float>> corrections;
  bool profile = true;  ///< Whether sinks that can hold a profile get one, where there are rings.
};

/// The settings of `peakfinder8`, with CrystFEL's meanings.
struct Peakfinder8 {
  /// The value that a strong pixel must exceed; by default the photon noise of its own ring.
  std::optional<double> threshold;
  double min_snr = 5;       ///< The least signal-to-noise ratio of a strong pixel and of a peak.
  int local_bg_radius = 3;  ///< Half the radius of the disc that gives a peak's background.
  double min_res = 0;       ///< The least distance of a peak from the beam, in pixels.
  double max_res = 0;  ///< The greatest distance of a peak from the beam, in pixels; 0 for any.
};

/// The limits that a spot must keep. One that is not given has the default of the algorithm.
struct SpotFilter {
  std::optional<std::int64_t> min_spot_size;  ///< The fewest pixels in a spot.
  std::optional<std::int64_t> max_spot_size;  ///< The most pixels in a spot.
  /// The greatest distance from a spot's brightest pixel to its centroid; 0 for any.
  std::optional<double> max_separation;
  bool exclude_ice = false;  ///< Whether the spots on ice rings are rejected.
};

/// A circle to mask. As in DIALS, it holds the pixels whose indices are less than `radius` from
/// `centre`.
struct Circle {
  Vec2 centre;        ///< The centre, in pixels of the frame.
  double radius = 0;  ///< The radius, in pixels.
};

/// The corners of a polygon to mask. It holds the pixels whose centres are inside, by the even-odd
/// rule.
using Polygon = std::vector<Vec2>;

/// Parts of the frame to mask, in its pixels. They may reach beyond it.
struct MaskShapes {
  std::vector<Circle> circles;    ///< The circles to mask.
  std::vector<Rect> rectangles;   ///< The rectangles to mask.
  std::vector<Polygon> polygons;  ///< The polygons to mask.
};

/// What turns a Jungfrau's raw values into keV. Each map has the three gain stages one after the
/// other, and each stage row by row. A pixel whose gain is zero or not finite is masked.
struct RawMaps {
  static constexpr int stages = 3;  ///< The number of gain stages.
  Shape shape;                      ///< The size of a frame.
  std::vector<float> pedestals;     ///< The pedestals, in ADU.
  std::vector<float> gains;         ///< The gains, in ADU/keV.
  /// The files that the pedestals were read from, if any.
  std::vector<std::string> pedestal_files;
  std::vector<std::string> gain_files;  ///< The files that the gains were read from, if any.
};

/// All that decides the spots and their lattices.
struct Settings {
  /// The rule that decides which pixels are strong.
  Algorithm algorithm = Algorithm::dispersion_extended;
  Dispersion dispersion;      ///< The settings of the dispersion algorithms, and the gain.
  double false_pixels = 100;  ///< The strong pixels that `adaptive` lets noise give each frame.
  Peakfinder8 peakfinder8;    ///< The settings of `peakfinder8`.
  Rings rings;                ///< The rings of `adaptive` and of the profile.
  /// Whether saturated pixels are strong and flag their spot. With the ring algorithms they always
  /// do.
  bool keep_saturated = false;
  /// The neighbours of a pixel within a frame: by default 4, or 8 for the ring algorithms.
  std::optional<int> connectivity;
  /// Whether the spots of a sweep are joined in 3D. peakfinder8 never joins them.
  bool join_frames = true;
  SpotFilter filter;            ///< The limits that a spot must keep.
  std::int64_t min_spots = 16;  ///< The fewest spots that make a frame a hit.

  std::shared_ptr<const Mask> mask;  ///< A mask that adds to the file's own.
  MaskShapes mask_shapes;            ///< Further parts of the frame to mask.
  /// Pixels of a finer resolution than this are masked, in Angstrom.
  std::optional<double> d_min;
  /// Pixels of a coarser resolution than this are masked, in Angstrom.
  std::optional<double> d_max;
  std::optional<TrustedRange> trusted_range;  ///< The valid pixel values, in place of the file's.
  std::shared_ptr<const Calibration> calibration;  ///< A geometry in place of the file's.
  Geometry geometry;  ///< Each part that is given replaces the file's and the calibration's.

  /// How the spots are indexed. Without this, they are not.
  std::optional<IndexSettings> indexing;

  /// The power of two to whose multiples floats are rounded; by default about 1/256 of a photon.
  std::optional<double> float_step;
  std::shared_ptr<const RawMaps> raw_maps;  ///< The maps that convert a Jungfrau's raw frames.
};

/// Throws a SettingError that names the first setting that makes no sense.
void validate(const Settings& settings);

/// Whether the algorithm sets a threshold for each ring, and not for each pixel.
constexpr bool uses_rings(Algorithm algorithm) {
  return algorithm == Algorithm::adaptive || algorithm == Algorithm::peakfinder8;
}

}  // namespace braggart
#pragma GCC visibility pop
