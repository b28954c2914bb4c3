/// Frames as a source hands them on: still compressed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "braggart/detector.hpp"
#include "braggart/image.hpp"

namespace braggart {

enum class Codec : std::uint8_t {
  none,         ///< Little-endian pixels, row by row.
  byte_offset,  ///< The usual compression of CBF.
};

std::string_view name_of(Codec codec);

struct EncodedFrame {
  std::span<const std::byte> bytes;
  Codec codec = Codec::none;
  Shape shape;
  PixelType type = PixelType::int32;
};

/// The rotation during one frame, in degrees. A still has a width of 0.
struct Oscillation {
  double start = 0;
  double width = 0;
};

struct FrameHeader {
  std::string format;
  std::shared_ptr<const Detector> detector;
  Oscillation oscillation;
  std::vector<std::string> warnings;
};

struct Frame {
  FrameHeader header;
  EncodedFrame data;
};

/// Where a frame comes from. This is known even if the frame cannot be read.
struct FrameName {
  std::string file;
  std::int64_t image = 1;  ///< The number that the source gives the frame.
  std::size_t series = 0;  ///< Only frames of one series, such as one template, can form a sweep.
};

/// Reusable room for a frame's bytes. An engine lends its own memory, which a GPU can read
/// directly, so that a frame is copied once.
class FrameBuffer {
 public:
  explicit FrameBuffer(std::pmr::memory_resource* memory = std::pmr::get_default_resource())
      : block_(nullptr, Release{.memory = memory, .size = 0}) {}

  /// Room for `size` bytes. What the buffer held is lost.
  std::span<std::byte> take(std::size_t size);

 private:
  struct Release {
    std::pmr::memory_resource* memory;
    std::size_t size;
    void operator()(std::byte* block) const;
  };
  std::unique_ptr<std::byte, Release> block_;
};

}  // namespace braggart
