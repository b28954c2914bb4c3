/// \file
/// Grid scans, and where they put the crystals. Cell (0, 0) covers [0, 1) on both axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "braggart/frame.hpp"
#include "braggart/spot.hpp"

#pragma GCC visibility push(default)
namespace braggart {

struct FrameRecord;

/// One scan over x and y. With `nz`, a second follows it over x and z, after a turn of 90° about x.
struct Grid {
  int nx = 1;                   ///< The number of cells along x.
  int ny = 1;                   ///< The number of cells along y.
  int nz = 0;                   ///< The number of cells along z, or 0 for one scan.
  bool snake = false;           ///< Whether every other line is taken backwards.
  bool vertical = false;        ///< Whether the lines are columns.
  bool multi_sample = false;    ///< Whether each sample is judged by its own best cell.
  std::int64_t min_spots = 16;  ///< A crystal has a cell with at least this many spots.
  std::optional<Vec3> step;     ///< The size of a cell along x, y and z, in micrometres.

  /// Gives the number of frames that fill the grid.
  [[nodiscard]] std::size_t frames() const { return static_cast<std::size_t>(nx) * (ny + nz); }

  /// Gives a frame's place among the cells, which lie row by row, and scan after scan.
  [[nodiscard]] std::size_t cell_of(std::size_t frame) const;
};

/// Throws a SettingError for an empty grid, or one of over 2^24 frames or 2^26 voxels.
void validate(const Grid& grid);

/// Throws if the grid has no room for so many frames. An aborted scan has fewer than fill it.
void check_frame_count(const Grid& grid, std::size_t frames);

/// How one scan saw a crystal.
struct CrystalView {
  FrameName best;  ///< The frame with the crystal's most spots.
  /// Where the sample's motors put the crystal's centre in the beam, if the file has them.
  std::vector<MotorPosition> motors;
};

/// A crystal that a grid scan has found. Lengths are in cells. For one scan, z spans [0, 1).
struct Crystal {
  Vec3 centre;                     ///< Its centre.
  Voxel begin;                     ///< The first corner of its bounding box.
  Voxel end;                       ///< One past the last corner of its bounding box.
  Voxel peak;                      ///< Its best cell.
  std::int64_t cells = 0;          ///< The number of its cells.
  double total = 0;                ///< The sum of its cells' spots, or of two scans' products.
  std::vector<CrystalView> views;  ///< One for each scan. Only a GridScan fills this in.
};

/// Finds the crystals, the best first. `spots` has a count for each cell.
std::vector<Crystal> find_crystals(const Grid& grid, std::span<const std::int64_t> spots);

/// What is known of one cell of a grid, besides its count of spots.
struct GridCell {
  bool is_missing = true;  ///< Whether its frame was damaged, or did not come.
  float intensity = 0;     ///< The summed intensity of its spots outside the ice rings.
  float resolution = 0;    ///< The d in Angstrom that a fifth of those spots reach; 0 if unknown.
  FrameName name;          ///< The file and image number of its frame.
  std::vector<MotorPosition> motors;  ///< Where the sample's motors stood.

  /// Gives the intensity over the resolution, or the intensity alone without a geometry.
  [[nodiscard]] double quality() const {
    return resolution > 0 ? intensity / resolution : intensity;
  }
};

/// Lays a run's frames on a grid.
class GridScan {
 public:
  /// Starts with every cell missing. Throws if the grid makes no sense.
  explicit GridScan(const Grid& grid);

  /// Takes the next frame, which needs its `kept_spots`.
  void add(const FrameRecord& record);

  /// Gives the grid.
  [[nodiscard]] const Grid& grid() const { return grid_; }

  /// Gives each cell's count of spots at 40 Angstrom or finer, without those of plain ice. A
  /// missing cell has none.
  [[nodiscard]] std::span<const std::int64_t> spots() const { return spots_; }

  /// Gives each cell's count of indexed spots. It is empty unless the run indexes stills.
  [[nodiscard]] std::span<const std::int64_t> indexed_spots() const { return indexed_spots_; }

  /// Gives all else that is known of the cell with this place among the cells.
  [[nodiscard]] const GridCell& cell(std::size_t place) const;

  /// Gives the number of cells whose frames were damaged, or did not come.
  [[nodiscard]] std::size_t lost_frames() const { return spots_.size() - sound_frames_; }

  /// Finds the crystals, with missing cells taken as empty. Throws if there were too many frames.
  [[nodiscard]] std::vector<Crystal> crystals() const;

 private:
  Grid grid_;
  std::vector<std::int64_t> spots_;
  std::vector<std::int64_t> indexed_spots_;
  std::vector<GridCell> cells_;         ///< A missing cell, and then those of the sound frames.
  std::vector<std::uint32_t> entries_;  ///< For each cell, its place in that list.
  std::size_t frames_ = 0;
  std::size_t sound_frames_ = 0;
  std::optional<double> last_angle_;
};

}  // namespace braggart
#pragma GCC visibility pop
