/// \file
/// Finished spots, and the rows of the table that they make.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "braggart/frame.hpp"
#include "braggart/spot.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// Finished spots of one sweep that have passed the filters. A still is a sweep of one frame. The
/// members from `frames` on are filled in only if the run indexes, when each still or sweep has one
/// list.
struct SpotList {
  std::size_t sweep = 0;                     ///< The sweep's place in this run, from 0.
  std::size_t first_frame = 0;               ///< The place of its first frame in this run.
  std::int64_t first_image = 1;              ///< The image number of that frame.
  std::shared_ptr<const Detector> detector;  ///< The detector of the sweep.
  /// The source's experiment, or one numbered as by dials.import.
  std::shared_ptr<const Experiment> experiment;
  std::vector<Spot> spots;  ///< The spots.

  std::size_t frames = 1;         ///< The number of frames in the sweep.
  Oscillation oscillation;        ///< The rotation during the first frame.
  Goniometer goniometer;          ///< How the crystal is turned.
  std::vector<Lattice> lattices;  ///< The lattices. Those of a still are in its record too.
  /// The symmetries that a sweep's first lattice nearly has, the highest first.
  std::vector<BravaisLattice> bravais;
  Vec2 detector_shift;  ///< The lattices hold for panels that are moved by these mm along x and y.
};

/// A spot as the tables have it, in the conventions of DIALS.
struct SpotRow {
  double x;              ///< The centroid along a row, in pixels of the panel.
  double y;              ///< The centroid down a column, in pixels of the panel.
  double z;              ///< The centroid along the sweep, in frames.
  double intensity;      ///< The summed intensity.
  double d;              ///< The resolution in Angstrom; NaN without a geometry.
  std::int64_t pixels;   ///< The number of strong pixels.
  std::int64_t z0;       ///< The first frame of the bounding box.
  std::int64_t z1;       ///< One past its last frame.
  std::int64_t sweep;    ///< The sweep's place in the run, from 0.
  std::int64_t frame;    ///< The place in the run of the frame nearest the centroid.
  std::int32_t x0;       ///< The first column of the bounding box.
  std::int32_t x1;       ///< One past its last column.
  std::int32_t y0;       ///< The first row of the bounding box.
  std::int32_t y1;       ///< One past its last row.
  std::int32_t panel;    ///< The panel's number, from 0.
  std::int32_t flags;    ///< 1 if the spot has a saturated pixel, plus 2 if it is on an ice ring.
  std::int32_t lattice;  ///< The lattice's number, or -1 for a spot that is not indexed.
  std::int32_t h;        ///< The Miller index h.
  std::int32_t k;        ///< The Miller index k.
  std::int32_t l;        ///< The Miller index l.
};

/// Appends a row for each spot.
void add_rows(const SpotList& list, std::vector<SpotRow>& rows);

}  // namespace braggart
#pragma GCC visibility pop
