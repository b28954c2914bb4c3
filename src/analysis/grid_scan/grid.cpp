#include "braggart/grid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analysis/spot_figures.hpp"
#include "analysis/verdicts/ice.hpp"
#include "base/fail.hpp"
#include "braggart/record.hpp"

namespace braggart {
namespace {

std::string describe(const Grid& grid) {
  return fmt::format("{}x{}{}", grid.nx, grid.ny, grid.nz != 0 ? fmt::format("x{}", grid.nz) : "");
}

/// The motors at a place between the centres of one scan's cells, which start at `first_cell`.
/// There are none unless the cells around that place have them, or three of four do.
std::vector<MotorPosition> motors_at(const GridScan& scan, std::size_t first_cell, Vec2 place) {
  const double left = std::floor(place.x - 0.5);
  const double top = std::floor(place.y - 0.5);
  std::array<double, 4> weights{};
  std::array<std::span<const MotorPosition>, 4> corners;
  for (std::size_t k = 0; k < 4; ++k) {
    const double x = left + (k % 2 == 0 ? 0 : 1);
    const double y = top + (k < 2 ? 0 : 1);
    const double weight = (1 - std::abs(x + 0.5 - place.x)) * (1 - std::abs(y + 0.5 - place.y));
    if (weight < 1e-9) continue;
    weights.at(k) = weight;
    corners.at(k) = scan.cell(first_cell + static_cast<std::size_t>(y * scan.grid().nx + x)).motors;
  }
  for (std::size_t k = 0; k < 4; ++k) {
    if (!corners.at(k).empty()) continue;
    // The other three corners make a parallelogram with this one.
    const double weight = std::exchange(weights.at(k), 0);
    weights.at(k ^ 1) += weight;
    weights.at(k ^ 2) += weight;
    weights.at(k ^ 3) -= weight;
  }
  std::vector<MotorPosition> motors;
  for (std::size_t k = 0; k < 4; ++k) {
    const std::span<const MotorPosition> own = corners.at(k);
    if (weights.at(k) == 0) continue;
    if (own.empty() || (!motors.empty() && own.size() != motors.size())) return {};
    motors.resize(own.size());
    for (std::size_t i = 0; i < own.size(); ++i)
      motors[i] = {own[i].name, motors[i].micrometres + weights.at(k) * own[i].micrometres};
  }
  return motors;
}

}  // namespace

std::size_t Grid::cell_of(std::size_t frame) const {
  const std::size_t first_scan = static_cast<std::size_t>(nx) * ny;
  const std::size_t start = frame < first_scan ? 0 : first_scan;
  const std::size_t rows = frame < first_scan ? ny : nz;
  const std::size_t length = vertical ? rows : nx;
  const std::size_t line = (frame - start) / length;
  const std::size_t visited = (frame - start) % length;
  const std::size_t along = snake && line % 2 == 1 ? length - 1 - visited : visited;
  return start + (vertical ? along * nx + line : line * nx + along);
}

void validate(const Grid& grid) {
  if (grid.nx < 1 || grid.ny < 1 || grid.nz < 0)
    fail<SettingError>("{} {} has no cells", option("grid"), describe(grid));
  const double nx = grid.nx;
  if (nx * grid.ny + nx * grid.nz > 1 << 24 || nx * grid.ny * grid.nz > 1 << 26)
    fail<SettingError>("{} {} has over 2^24 frames or 2^26 voxels", option("grid"), describe(grid));
}

void check_frame_count(const Grid& grid, std::size_t frames) {
  if (frames <= grid.frames()) return;
  const bool may_be_two = grid.nz == 0 && frames == 2 * grid.frames();
  fail("{} {} takes {} frames, but there are {}{}", option("grid"), describe(grid), grid.frames(),
       frames,
       may_be_two
           ? fmt::format("; two such scans are {} {}x{}", option("grid"), describe(grid), grid.ny)
           : "");
}

GridScan::GridScan(const Grid& grid) : grid_(grid) {
  validate(grid);
  spots_.resize(grid.frames());
  entries_.resize(grid.frames());
  cells_.emplace_back();
}

const GridCell& GridScan::cell(std::size_t place) const { return cells_[entries_.at(place)]; }

void GridScan::add(const FrameRecord& record) {
  if (record.error.empty()) {
    // The sample's quarter turn starts the second scan, even if the first was cut short.
    const double angle = record.header.oscillation.start;
    const double turn = std::abs(std::remainder(angle - last_angle_.value_or(angle), 360));
    if (grid_.nz > 0 && turn > 45)
      frames_ = std::max(frames_, static_cast<std::size_t>(grid_.nx) * grid_.ny);
    last_angle_ = angle;
  }
  const std::size_t frame = frames_++;
  if (frame >= spots_.size() || !record.error.empty()) return;
  entries_[grid_.cell_of(frame)] = ++sound_frames_;
  GridCell& cell = cells_.emplace_back();
  cell.is_missing = false;
  cell.name = record.name;
  cell.motors = record.header.motors;
  if (record.indexed_spots) {
    indexed_spots_.resize(spots_.size());
    indexed_spots_[grid_.cell_of(frame)] = *record.indexed_spots;
  }
  if (record.kept_spots.empty()) return;
  constexpr double coarsest = 40;  // nearer to the beam is mostly its scatter
  const SpotFigures figures(*record.header.detector);
  CrystalSpots counted;
  std::vector<double> resolutions;
  double intensity = 0;
  for (const Spot& spot : record.kept_spots) {
    const std::optional<double> d = figures.resolution(spot, centroid(spot));
    if (d.value_or(0) > coarsest) continue;
    counted.add(d);
    if (is_ice(d)) continue;
    intensity += figures.intensity(spot);
    if (d) resolutions.push_back(*d);
  }
  spots_[grid_.cell_of(frame)] = counted.count();
  cell.intensity = static_cast<float>(intensity);
  if (resolutions.empty()) return;
  // The finest spot of all is too often a zinger.
  const auto fifth = resolutions.begin() + std::ssize(resolutions) / 5;
  std::ranges::nth_element(resolutions, fifth);
  cell.resolution = static_cast<float>(*fifth);
}

std::vector<Crystal> GridScan::crystals() const {
  check_frame_count(grid_, frames_);
  std::vector<Crystal> crystals = find_crystals(grid_, spots_);
  for (Crystal& crystal : crystals) {
    const auto add_view = [&](std::size_t first_cell, std::int64_t peak_row, double centre_row) {
      CrystalView& view = crystal.views.emplace_back();
      view.best = cell(first_cell + peak_row * grid_.nx + crystal.peak.x).name;
      view.motors = motors_at(*this, first_cell, {crystal.centre.x, centre_row});
    };
    add_view(0, crystal.peak.y, crystal.centre.y);
    if (grid_.nz > 0)
      add_view(static_cast<std::size_t>(grid_.nx) * grid_.ny, crystal.peak.z, crystal.centre.z);
  }
  return crystals;
}

}  // namespace braggart
