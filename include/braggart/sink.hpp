/// Where results go, and the files that braggart writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "braggart/frame.hpp"
#include "braggart/spot.hpp"

namespace braggart {

struct PixelCounts {
  std::int64_t valid = 0;
  std::int64_t saturated = 0;
  std::int64_t strong = 0;  ///< Before any filter.

  PixelCounts& operator+=(const PixelCounts& other) {
    valid += other.valid;
    saturated += other.saturated;
    strong += other.strong;
    return *this;
  }
  bool operator==(const PixelCounts&) const = default;
};

/// One frame by itself, as if no frames were joined.
struct FrameRecord {
  std::size_t frame = 0;  ///< From 0, in this run.
  FrameName name;
  std::string error;   ///< Why the frame could not be used. If so, nothing below is filled in.
  FrameHeader header;  ///< With the changes that the settings ask for.
  PixelCounts pixels;
  SpotCounts spots;
};

/// Finished spots of one sweep that have passed the filters. A still is a sweep of one frame.
struct SpotList {
  std::size_t sweep = 0;         ///< From 0, in this run.
  std::size_t first_frame = 0;   ///< Where the sweep starts, in this run,
  std::int64_t first_image = 1;  ///< and in the source.
  std::shared_ptr<const Detector> detector;
  std::vector<Spot> spots;
};

/// The frame of this run that is nearest to a spot's centroid.
std::size_t frame_of(const Spot& spot, const SpotList& list);

/// Receives a run's results, in order, on the thread that called find().
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  virtual void on_frame(const FrameRecord& /*record*/) {}

  /// Spots come in the order of their first pixels. Those of a sweep lag behind its frames.
  virtual void on_spots(const std::shared_ptr<const SpotList>& /*list*/) {}

  /// Each distinct warning comes once.
  virtual void on_warning(const std::string& /*message*/) {}

  /// The run has ended well or was stopped. A sink destroyed before this leaves no file behind.
  virtual void finish() {}
};

/// A writer chosen by the file's name: `.csv` for spots, `.jsonl` for frames.
std::unique_ptr<Sink> open_writer(const std::filesystem::path& path);

/// A frame's record as one line of JSON, without the line break.
std::string to_json(const FrameRecord& record);

}  // namespace braggart
