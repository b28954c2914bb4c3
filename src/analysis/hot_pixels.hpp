/// Pixels that are strong on most frames.
#pragma once

#include <string>
#include <vector>

#include "braggart/sink.hpp"

namespace braggart {

class HotPixels {
 public:
  /// On fewer, a Bragg spot of a sweep is often strong on most.
  static constexpr std::size_t least_frames = 10;

  /// Counts a sound frame by its `strong_runs`, unless its size differs from that of the first.
  bool add(const FrameRecord& record);

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] std::size_t frames() const { return frames_; }

  /// By their places in the frame, row by row.
  [[nodiscard]] std::vector<std::size_t> list() const;

  /// Those that cannot be a Bragg spot even if the crystal stood still: they are strong on nearly
  /// all frames, and their neighbours are seldom so.
  [[nodiscard]] std::vector<std::size_t> lone() const;

  /// A clause on such a list, which names the first few.
  [[nodiscard]] std::string describe(std::span<const std::size_t> hot) const;

 private:
  Shape shape_;
  std::size_t frames_ = 0;
  std::vector<std::uint32_t> counts_;
};

}  // namespace braggart
