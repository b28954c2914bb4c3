// X-ray centring, by the rules of Diamond's service, except that a crystal needs a hit. One scan is
// a volume that is one voxel deep.

#include <algorithm>
#include <functional>

#include "base/fail.hpp"
#include "braggart/grid.hpp"
#include "geometry/vector.hpp"

namespace braggart {
namespace {

/// Voxels are numbered row by row.
using Region = std::vector<std::uint32_t>;

class Volume {
 public:
  Volume(const Grid& grid, std::span<const std::int64_t> spots)
      : grid_(grid), depth_(std::max(grid.nz, 1)), spots_(spots) {}

  [[nodiscard]] std::uint32_t size() const { return grid_.nx * grid_.ny * depth_; }

  [[nodiscard]] Voxel place_of(std::uint32_t voxel) const {
    const int row = static_cast<int>(voxel) / grid_.nx;
    return {.x = static_cast<int>(voxel) % grid_.nx, .y = row % grid_.ny, .z = row / grid_.ny};
  }

  [[nodiscard]] double value_of(std::uint32_t voxel) const {
    const auto [x, y, z] = place_of(voxel);
    return cell(x, y) * (grid_.nz > 0 ? cell(x, grid_.ny + z) : 1);
  }

  /// Whether a frame that sees the voxel is a hit. Of two scans, the other must have half as many
  /// spots: a plate diffracts less from one side, but a zinger must not place it.
  [[nodiscard]] bool is_hit(std::uint32_t voxel) const {
    const auto [x, y, z] = place_of(voxel);
    const double first = cell(x, y);
    const double second = grid_.nz > 0 ? cell(x, grid_.ny + z) : first;
    const auto least = static_cast<double>(grid_.min_spots);
    return std::max(first, second) >= least && 2 * std::min(first, second) >= least;
  }

  /// Those of the members that touch, if only at a corner, in the order of their first voxels.
  [[nodiscard]] std::vector<Region> regions_of(std::vector<bool> members) const {
    std::vector<Region> regions;
    for (std::uint32_t seed = 0; seed < size(); ++seed) {
      if (!members[seed]) continue;
      members[seed] = false;
      Region& region = regions.emplace_back(1, seed);
      for (std::size_t next = 0; next < region.size(); ++next) {
        for_each_around(place_of(region[next]), [&](std::uint32_t voxel) {
          if (members[voxel]) region.push_back(voxel);
          members[voxel] = false;
        });
      }
      std::ranges::sort(region);
    }
    return regions;
  }

  [[nodiscard]] std::uint32_t peak_of(const Region& region) const {
    return std::ranges::max(region, {}, [&](std::uint32_t voxel) { return value_of(voxel); });
  }

 private:
  [[nodiscard]] double cell(int x, std::int64_t row) const {
    constexpr std::int64_t least_in_a_sample = 3;
    const std::int64_t spots = spots_[row * grid_.nx + x];
    return grid_.multi_sample && spots < least_in_a_sample ? 0 : static_cast<double>(spots);
  }

  template <class Function>
  void for_each_around(Voxel place, const Function& function) const {
    const int layer = static_cast<int>(place.z);
    for (int z = std::max(layer - 1, 0); z < std::min(layer + 2, depth_); ++z) {
      for (int y = std::max(place.y - 1, 0); y < std::min(place.y + 2, grid_.ny); ++y) {
        for (int x = std::max(place.x - 1, 0); x < std::min(place.x + 2, grid_.nx); ++x)
          function((z * grid_.ny + y) * grid_.nx + x);
      }
    }
  }

  Grid grid_;
  int depth_;
  std::span<const std::int64_t> spots_;
};

/// The voxels whose value is at least this share of the best: that of their sample, or of all.
std::vector<bool> bright_voxels(const Volume& volume, double share, bool by_sample) {
  std::vector<bool> lit(volume.size());
  double best = 0;
  for (std::uint32_t voxel = 0; voxel < volume.size(); ++voxel) {
    lit[voxel] = volume.value_of(voxel) > 0;
    best = std::max(best, volume.value_of(voxel));
  }
  for (const Region& sample : volume.regions_of(lit)) {
    const double least = share * (by_sample ? volume.value_of(volume.peak_of(sample)) : best);
    for (const std::uint32_t voxel : sample) lit[voxel] = volume.value_of(voxel) >= least;
  }
  return lit;
}

Crystal measure(const Volume& volume, const Region& region, bool is_weighted) {
  const Voxel peak = volume.place_of(volume.peak_of(region));
  Crystal crystal{.begin = peak, .peak = peak, .cells = std::ssize(region)};
  Vec3 moment;
  for (const std::uint32_t voxel : region) {
    const auto [x, y, z] = volume.place_of(voxel);
    const Voxel begin = crystal.begin;
    const Voxel end = crystal.end;
    crystal.begin = {std::min(begin.x, x), std::min(begin.y, y), std::min(begin.z, z)};
    crystal.end = {std::max(end.x, x + 1), std::max(end.y, y + 1), std::max(end.z, z + 1)};
    const double value = volume.value_of(voxel);
    crystal.total += value;
    moment =
        moment + (is_weighted ? value : 1) * Vec3{x + 0.5, y + 0.5, static_cast<double>(z) + 0.5};
  }
  const double weight = is_weighted ? crystal.total : static_cast<double>(crystal.cells);
  crystal.centre = {moment.x / weight, moment.y / weight, moment.z / weight};
  return crystal;
}

}  // namespace

std::vector<Crystal> find_crystals(const Grid& grid, std::span<const std::int64_t> spots) {
  validate(grid);
  if (spots.size() != grid.frames())
    fail("the grid has {} cells, but there are {} counts of spots", grid.frames(), spots.size());
  const Volume volume(grid, spots);
  const bool is_3d = grid.nz > 0;
  std::vector<Crystal> crystals;
  for (const Region& region :
       volume.regions_of(bright_voxels(volume, is_3d ? 0.25 : 0.5, grid.multi_sample))) {
    if (std::ranges::any_of(region, [&](std::uint32_t voxel) { return volume.is_hit(voxel); }))
      crystals.push_back(measure(volume, region, is_3d));
  }
  std::ranges::stable_sort(crystals, std::greater(), [&](const Crystal& crystal) {
    return is_3d ? crystal.total : static_cast<double>(crystal.cells);
  });
  return crystals;
}

}  // namespace braggart
