/// What a back end does: encoded frames in, connected components out.
#pragma once

#include <memory_resource>
#include <span>
#include <string>
#include <vector>

#include "braggart/execution.hpp"
#include "braggart/frame.hpp"
#include "braggart/record.hpp"
#include "frame/image.hpp"
#include "spots/component.hpp"
#include "spots/plan.hpp"

namespace braggart {

/// What peakfinder8 makes of a component.
struct PeakVerdict {
  double background = 0;
  bool is_peak = false;
  bool operator==(const PeakVerdict&) const = default;
};

/// Components are in the order of their first pixels, and runs in that of the bitmap.
struct FrameResult {
  std::string error;  ///< Why the frame could not be decoded. If so, the rest is empty.
  PixelCounts pixels;
  std::vector<Component> components;
  std::vector<Run> runs;
  std::vector<std::int64_t> values;   ///< Of the runs' pixels, end to end, if the plan keeps them.
  std::vector<PeakVerdict> verdicts;  ///< For peakfinder8, on each component.
  std::vector<RingSums> rings;        ///< If the plan has a profile.
  bool operator==(const FrameResult&) const = default;
};

/// The most that one call of Engine::find() takes. One frame is always allowed.
struct BatchLimit {
  std::size_t frames = 1;
  std::size_t pixels = max_frame_pixels;
};

/// An engine keeps its work space from call to call. It serves one thread, and shares nothing with
/// other engines.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  [[nodiscard]] virtual BatchLimit batch_limit() const = 0;

  /// The memory from which this engine reads frames fastest.
  virtual std::pmr::memory_resource* frame_memory() = 0;

  /// Decodes, converts, thresholds and labels frames of one shape, pixel type and codec.
  virtual std::vector<FrameResult> find(std::span<const EncodedFrame> frames, const Plan& plan,
                                        StageTimes& times) = 0;

  /// Later work waits for what is queued on the caller's stream.
  virtual void follow(GpuStream /*stream*/) {}

  // The stages alone. They throw if the bytes do not fit the frame. Rows have their pitch.

  virtual void decode(const EncodedFrame& frame, const Rows<void>& pixels) = 0;

  /// The int32 pixels of a plan that converts.
  virtual void convert(const EncodedFrame& frame, const Plan& plan, const Rows<void>& pixels) = 0;

  virtual PixelCounts threshold(const EncodedFrame& frame, const Plan& plan,
                                const Rows<void>& bits) = 0;

  /// The strong pixels are those of `bits` that the plan's mask leaves.
  virtual FrameResult label(const EncodedFrame& frame, const Rows<const void>& bits,
                            const Plan& plan) = 0;

  /// The plan has a profile.
  virtual std::vector<RingSums> profile(const EncodedFrame& frame, const Plan& plan) = 0;
};

}  // namespace braggart
