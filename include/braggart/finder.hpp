/// \file
/// Finding spots in frames that the caller holds, whole or a stage at a time.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "braggart/execution.hpp"
#include "braggart/sink.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// What a Finder finds in some frames.
struct Findings {
  /// A record for each frame. One that could not be decoded has an `error`.
  std::vector<FrameRecord> frames;
  std::vector<SpotRow> spots;  ///< The spots of all the frames, in order.
};

/// Finds spots in frames that the caller holds. Set it up once, and call it often. It serves one
/// thread at a time, and shares nothing with other finders. A call that is given a GPU's memory
/// starts after the work queued on `stream`, and reads plain pixels where they lie. Every call
/// returns once its results are complete. In a bitmap each pixel has one bit, the first of each
/// eight is a byte's lowest, and each row starts a byte.
class Finder {
 public:
  /// The device "auto" is the GPU that holds the frames. For host memory it is the first GPU if
  /// there is one.
  explicit Finder(const Detector& detector, const Settings& settings = {},
                  const Execution& execution = {});
  /// Takes over another's device and tables.
  Finder(Finder&&) noexcept;
  Finder& operator=(Finder&&) noexcept;
  ~Finder();

  /// Gives the detector, with the changes that the settings ask for.
  [[nodiscard]] const Detector& detector() const;

  /// Takes frames of one pixel type, codec and memory as stills, and shares them among its threads.
  /// If it is stopped, the later frames are missing.
  Findings find(std::span<const EncodedFrame> frames, const Needs& needs = {},
                GpuStream stream = nullptr);

  /// Decodes a frame into the caller's memory.
  void decode(const EncodedFrame& frame, const Rows<void>& pixels, GpuStream stream = nullptr);

  /// Sets the bits of the strong pixels, and clears the others.
  PixelCounts threshold(const EncodedFrame& frame, const Rows<void>& bits,
                        GpuStream stream = nullptr);

  /// Makes spots of these bits, except those of masked pixels, and applies the settings' filters.
  std::vector<SpotRow> label(const EncodedFrame& frame, const Rows<const void>& bits,
                             GpuStream stream = nullptr);

  /// Gives a frame's azimuthal profile.
  Profile profile(const EncodedFrame& frame, GpuStream stream = nullptr);

 private:
  class [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

/// Decodes a frame of any shape on the CPU, from and to host memory. 0 threads are all cores.
void decode(const EncodedFrame& frame, const Rows<void>& pixels, int threads = 1);

}  // namespace braggart
#pragma GCC visibility pop
