/// \file
/// From a cluster's pixels to its position on a tracker's module, as in ACTS. Lengths are in mm.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "braggart/detector.hpp"
#include "braggart/hits.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// Where a module's pixels lie. The centre of pixel x is at `origin.x + (x + 0.5) * pitch.x`.
struct ModuleGeometry {
  Vec2 pitch;   ///< The size of a pixel.
  Vec2 origin;  ///< The outer corner of pixel (0, 0).
};

/// A cluster's position on its module. The variances include that of one pixel, which is a twelfth
/// of the pitch squared.
struct LocalPosition {
  double x;              ///< The centroid along x.
  double y;              ///< The centroid along y.
  double x_variance;     ///< The variance along x.
  double y_variance;     ///< The variance along y.
  double xy_covariance;  ///< The covariance of x and y.
};

/// Calls `function(name, member)` for each column that local positions add to a table of clusters.
template <class Function>
void for_each_local_column(Function function) {
  function("local_x", &LocalPosition::x);
  function("local_y", &LocalPosition::y);
  function("local_x_variance", &LocalPosition::x_variance);
  function("local_y_variance", &LocalPosition::y_variance);
  function("local_xy_covariance", &LocalPosition::xy_covariance);
}

/// The pitch and origin of every module of a tracker.
struct TrackerGeometry {
  std::unordered_map<std::uint64_t, ModuleGeometry> modules;  ///< The modules that have their own.
  std::optional<ModuleGeometry> others;                       ///< That of all other modules.

  /// Gives a cluster's local position. Throws if its module has no geometry.
  [[nodiscard]] LocalPosition position_of(const Cluster& cluster) const;
};

}  // namespace braggart
#pragma GCC visibility pop
