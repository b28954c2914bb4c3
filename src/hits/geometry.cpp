#include "base/fail.hpp"
#include "braggart/hit_geometry.hpp"

namespace braggart {

LocalPosition TrackerGeometry::position_of(const Cluster& cluster) const {
  const auto own = modules.find(cluster.module);
  const std::optional<ModuleGeometry> found = own == modules.end() ? others : own->second;
  if (!found)
    fail("module {} has hits, but no row in the table of {}; {} serves such modules",
         cluster.module, option("geometry"), option("pitch"));
  const auto& [pitch, origin] = *found;
  constexpr double pixel_variance = 1.0 / 12;
  return {.x = origin.x + (cluster.x + 0.5) * pitch.x,
          .y = origin.y + (cluster.y + 0.5) * pitch.y,
          .x_variance = (cluster.x_variance + pixel_variance) * pitch.x * pitch.x,
          .y_variance = (cluster.y_variance + pixel_variance) * pitch.y * pitch.y,
          .xy_covariance = cluster.xy_covariance * pitch.x * pitch.y};
}

}  // namespace braggart
