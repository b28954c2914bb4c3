/// What decides the spots. Names and defaults are those of DIALS.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "braggart/detector.hpp"
#include "braggart/image.hpp"

namespace braggart {

enum class Algorithm : std::uint8_t { dispersion, dispersion_extended };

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
  std::optional<double> gain;  ///< Counts a photon. Replaces the file's gain in the thresholds.
};

struct SpotFilter {
  std::optional<std::int64_t> min_spot_size;  ///< Pixels; by default 3, or 6 for a CCD.
  std::int64_t max_spot_size = 1000;
  double max_separation = 2;  ///< From the brightest pixel to the centroid; 0 turns the test off.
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

struct Settings {
  Algorithm algorithm = Algorithm::dispersion_extended;
  Dispersion dispersion;
  bool keep_saturated = false;  ///< Saturated pixels are strong, and flag their spot.
  int connectivity = 4;         ///< 4 or 8 neighbours within a frame.
  bool join_frames = true;      ///< Join the spots of a sweep in 3D.
  SpotFilter filter;

  std::shared_ptr<const Mask> mask;
  MaskShapes mask_shapes;
  std::optional<double> d_min;  ///< Angstrom. Pixels outside the two limits are masked.
  std::optional<double> d_max;
  std::optional<TrustedRange> trusted_range;       ///< Replaces the file's.
  std::shared_ptr<const Calibration> calibration;  ///< Replaces the file's geometry.
  Geometry geometry;  ///< Each part that is given replaces the file's and the calibration's.
};

/// Throws a SettingError that names the first setting that makes no sense.
void validate(const Settings& settings);

/// The smallest spot that `filter` keeps on this detector.
std::int64_t min_spot_size(const SpotFilter& filter, const Detector& detector);

}  // namespace braggart
