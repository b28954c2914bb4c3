/// Where results go, and the files that braggart writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "braggart/frame.hpp"
#include "braggart/settings.hpp"
#include "braggart/source.hpp"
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
  PixelType pixel_type = PixelType::int32;
  PixelCounts pixels;
  SpotCounts spots;
  std::vector<Spot> kept_spots;            ///< If a sink needs them.
  std::shared_ptr<const OwnedFrame> data;  ///< If a sink wants it.
};

/// Finished spots of one sweep that have passed the filters. A still is a sweep of one frame.
struct SpotList {
  std::size_t sweep = 0;         ///< From 0, in this run.
  std::size_t first_frame = 0;   ///< Where the sweep starts, in this run,
  std::int64_t first_image = 1;  ///< and in the source.
  std::shared_ptr<const Detector> detector;
  std::shared_ptr<const Experiment> experiment;  ///< The source's, or as dials.import would count.
  std::vector<Spot> spots;
};

/// The frame of this run that is nearest to a spot's centroid.
std::size_t frame_of(const Spot& spot, const SpotList& list);

/// Results that take time, and are made only on demand.
struct Needs {
  bool strong_pixels = false;  ///< Of each Spot.
  bool kept_spots = false;     ///< Of each FrameRecord.
};

struct RunStart {
  Settings settings;
  SourceOptions source;
  /// Passes a warning to all sinks. For use inside their own calls, while the run lasts.
  std::function<void(const std::string&)> warn = [](const std::string& /*message*/) {};
};

/// Receives a run's results, in order, on the thread that called find().
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  [[nodiscard]] virtual Needs needs() const { return {}; }

  /// Whether the record should carry a copy of its frame. This alone is called on other threads.
  [[nodiscard]] virtual bool wants_data(const FrameRecord& /*record*/) const { return false; }

  virtual void on_start(const RunStart& /*start*/) {}

  virtual void on_frame(const FrameRecord& /*record*/) {}

  /// Spots come in the order of their first pixels. Those of a sweep lag behind its frames.
  virtual void on_spots(const std::shared_ptr<const SpotList>& /*list*/) {}

  /// Each distinct warning comes once.
  virtual void on_warning(const std::string& /*message*/) {}

  /// The run has ended well or was stopped. A sink destroyed before this leaves no file behind.
  virtual void finish() {}
};

struct WriterOptions {
  bool shoeboxes = true;  ///< In a `.refl` file, of which they are three quarters.
};

/// A writer chosen by the end of the file's name: `.csv`, `.jsonl`, `.h5`, `.refl`, `.cxi` or
/// `.xds`.
std::unique_ptr<Sink> open_writer(const std::filesystem::path& path,
                                  const WriterOptions& options = {});

/// A frame's record as one line of JSON, without the line break.
std::string to_json(const FrameRecord& record);

}  // namespace braggart
