/// \file
/// What a run says about each frame, and about itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "braggart/frame.hpp"
#include "braggart/metrics.hpp"
#include "braggart/spot.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// The pixels of a frame or of a run, by what the threshold made of them.
struct PixelCounts {
  std::int64_t valid = 0;  ///< The pixels that are neither masked nor outside the trusted range.
  std::int64_t saturated = 0;  ///< The pixels above the trusted range.
  std::int64_t strong = 0;     ///< The pixels above the threshold, before any filter.

  /// Adds another frame's counts.
  PixelCounts& operator+=(const PixelCounts& other) {
    valid += other.valid;
    saturated += other.saturated;
    strong += other.strong;
    return *this;
  }
  bool operator==(const PixelCounts&) const = default;
};

/// The results of one frame by itself, as if no frames were joined. The members from `metrics` on
/// are filled in only if a sink needs them, and the first four of those also need the geometry.
struct FrameRecord {
  std::size_t frame = 0;  ///< The frame's place in this run, from 0.
  /// Its sweep's place in this run, from 0. A still is a sweep of one frame.
  std::size_t sweep = 0;
  FrameName name;  ///< The frame's file and image number.
  /// Why the frame could not be used. If it is set, no later member is filled in.
  std::string error;
  FrameHeader header;  ///< The frame's header, with the changes that the settings ask for.
  PixelType pixel_type = PixelType::int32;  ///< The type of the stored pixels.
  PixelCounts pixels;  ///< The counts of pixels; all -1 for stored spots whose table lacks them.
  SpotCounts spots;    ///< The counts of the spots that were kept and rejected.
  /// Whether it has `min_spots` spots or more, not counting those of plain ice.
  bool hit = false;

  /// The spots that belong to a lattice. Only a still of a run that indexes has this count.
  std::optional<std::int64_t> indexed_spots;
  /// The lattices of a still. Those of a sweep come with its spots.
  std::vector<Lattice> lattices;

  std::optional<SpotMetrics> metrics;  ///< DIALS's per-image analysis.
  /// The ice score, which is about 1 without ice but noisy at low counts.
  std::optional<double> ice_score;
  bool iced = false;  ///< Whether there are ice rings beyond doubt. It comes with the score.
  std::shared_ptr<const Profile> profile;  ///< The azimuthal profile.
  std::vector<Spot> kept_spots;            ///< The spots that passed the filters.
  /// The runs of strong pixels before any filter, in the frame's pixels.
  std::vector<Rect> strong_runs;
  bool has_strong_runs = false;  ///< Whether `strong_runs` was filled in, as there may be none.
  /// A copy of the frame, for a sink that wants it. It comes with `kept_spots`.
  std::shared_ptr<const OwnedFrame> data;
  std::vector<RejectedSpot> rejected_spots;  ///< The groups of strong pixels that failed a filter.
};

/// Gives a frame's record as one line of JSON, without the line break.
std::string to_json(const FrameRecord& record);

/// Gives as JSON a lattice of this frame, or of the sweep that starts with it.
std::string to_json(const Lattice& lattice, std::size_t frame);

/// How much a sink needs a result.
enum class Need : std::uint8_t {
  never,        ///< The result is not made.
  if_possible,  ///< The result is made for each frame that allows it.
  always,       ///< A frame that does not allow the result fails.
};

/// Results that take time, and are made only on demand.
struct Needs {
  bool strong_pixels = false;  ///< Whether each Spot lists its strong pixels.
  bool kept_spots = false;     ///< Whether each record has its `kept_spots`.
  bool strong_runs = false;    ///< Whether each record has its `strong_runs`.
  bool metrics = false;        ///< Whether each record has its `metrics`.
  Need profile = Need::never;  ///< Whether each record has its profile and its ice score.
  /// Whether a run gives `metrics` for at least one frame in 8, and a profile and `strong_runs` for
  /// one in 32.
  bool samples = false;
  bool rejected_spots = false;  ///< Whether each record has its `rejected_spots`.
};

/// Seconds spent in each stage, summed over threads and GPU streams.
struct StageTimes {
  double read = 0;       ///< Reading the files.
  double upload = 0;     ///< Copying frames to a GPU.
  double decode = 0;     ///< Decompressing the frames.
  double threshold = 0;  ///< Finding the strong pixels.
  double label = 0;      ///< Grouping them into spots.
  double download = 0;   ///< Copying the results from a GPU.
  double join = 0;       ///< Joining the spots of a sweep in 3D.
  double write = 0;      ///< The work of the sinks.
  double index = 0;      ///< Searching for lattices.

  StageTimes& operator+=(const StageTimes& other);  ///< Adds another thread's times.
};

/// What a whole run has done.
struct Summary {
  /// The frames that were done, which are fewer than the source has if the run was stopped.
  std::size_t frames = 0;
  std::size_t failed_frames = 0;  ///< The frames among those that could not be used.
  PixelCounts pixels;             ///< The counts of pixels, summed over the frames.
  SpotCounts spots;               ///< The counts of spots, after they were joined in 3D.
  std::string device;             ///< The device that did the work.
  int threads = 0;                ///< The threads that the run used.
  double seconds = 0;             ///< The time that the run took.
  StageTimes times;               ///< The time spent in each stage.
};

}  // namespace braggart
#pragma GCC visibility pop
