/// Frames as a source hands them on: still compressed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "braggart/detector.hpp"
#include "braggart/execution.hpp"
#include "braggart/image.hpp"
#include "braggart/lattice.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// What an engine decodes. A source unpacks anything else by itself.
enum class Codec : std::uint8_t {
  none,            ///< Little-endian pixels, row by row.
  byte_offset,     ///< The usual compression of CBF.
  bitshuffle_lz4,  ///< A chunk of HDF5's filter 32008, with its header.
};

std::string_view name_of(Codec codec);

/// An MD5 digest in Base64, as a CBF's Content-MD5 has it.
using Checksum = std::array<char, 24>;

/// The pixels that are masked in one frame alone. It has a bit a pixel, the first of each eight in
/// a byte's lowest bit, and each row starts a byte.
using FrameMask = std::vector<std::uint8_t>;

struct EncodedFrame {
  std::span<const std::byte> bytes;
  Codec codec = Codec::none;
  Shape shape;
  PixelType type = PixelType::int32;
  std::ptrdiff_t pitch = 0;  ///< Bytes from one plain row to the next; 0 if they lie end to end.
  Memory memory = Memory::host;
  /// Of byte-offset data. A decoder consults it unless the pixels themselves vouch for the frame.
  std::optional<Checksum> checksum;
  float counts_per_photon = 1;  ///< Float pixels are divided by this before anything else.
  std::shared_ptr<const FrameMask> mask;
};

/// Pixels that are not compressed. `pitch` is as above.
template <class Pixel>
EncodedFrame plain_frame(const Pixel* pixels, Shape shape, Memory memory = Memory::host,
                         std::ptrdiff_t pitch = 0) {
  const std::size_t row = shape.width * sizeof(Pixel);
  return {.bytes = {reinterpret_cast<const std::byte*>(pixels),
                    (shape.height - 1) * (pitch == 0 ? row : pitch) + row},
          .shape = shape,
          .type = pixel_type_of<Pixel>(),
          .pitch = pitch,
          .memory = memory};
}

/// The pixels or bits of a frame, in the caller's memory.
template <class Void>
struct Rows {
  Void* data = nullptr;
  Memory memory = Memory::host;
  std::ptrdiff_t pitch = 0;  ///< Bytes from one to the next; 0 if they lie end to end.
};

/// An encoded frame with its bytes.
struct OwnedFrame {
  std::vector<std::byte> bytes;
  Codec codec = Codec::none;
  Shape shape;
  PixelType type = PixelType::int32;
  float counts_per_photon = 1;
  std::shared_ptr<const FrameMask> mask;

  [[nodiscard]] EncodedFrame view() const {
    return {.bytes = bytes,
            .codec = codec,
            .shape = shape,
            .type = type,
            .counts_per_photon = counts_per_photon,
            .mask = mask};
  }
};

/// The rotation during one frame, in degrees. A still has a width of 0.
struct Oscillation {
  double start = 0;
  double width = 0;
};

/// A vector v of the crystal lies along R `mounting` v, where R turns by the frame's angle about
/// `axis`. In the terms of DIALS, `mounting` is the setting rotation times the fixed rotation.
struct Goniometer {
  Vec3 axis{.x = 1};  ///< A unit vector in the laboratory, after any setting rotation.
  Matrix3 mounting = identity_matrix;
  bool operator==(const Goniometer&) const = default;
};

/// An entry of a DIALS experiment list.
struct Experiment {
  int id = 0;                   ///< Its place in the list.
  std::string identifier;       ///< Empty if there is no list at hand.
  bool starts_at_zero = false;  ///< DIALS gives its one image z = 0, whatever the image's number.
  std::string list;             ///< The file of the list, whose models an indexed list copies.
};

/// A 2D part of an HDF5 data set.
struct Hdf5Place {
  std::string file;
  std::string data_set;
  std::vector<std::uint64_t> index;  ///< On the axes before the last two.
  std::uint64_t planes = 1;  ///< So many, along the last of those axes, lie one below the other.
};

struct FrameHeader {
  std::string format;
  std::string stored_codec;        ///< If the source has unpacked the frame,
  std::string stored_type;         ///< or converted its pixels.
  std::optional<Hdf5Place> place;  ///< Where HDF5 itself would read these very pixels.
  std::shared_ptr<const Experiment> experiment;
  std::shared_ptr<const Detector> detector;
  Oscillation oscillation;
  Goniometer goniometer;
  std::vector<std::string> warnings;
  std::vector<std::string> geometry_warnings;  ///< Those that another geometry makes void.
  std::optional<std::int64_t> train;           ///< A free-electron laser's number for the train,
  std::optional<std::int64_t> pulse;           ///< and for the pulse.
  bool has_own_mask = false;                   ///< Whether the frame's data come with a FrameMask.
  bool is_high_gain = false;                   ///< Whether a Jungfrau took it in high-gain mode.
};

struct Frame {
  FrameHeader header;
  EncodedFrame data;
};

/// Where a frame comes from. This is known even if the frame cannot be read.
struct FrameName {
  std::string file;
  std::int64_t image = 1;    ///< The number that the source gives the frame.
  std::size_t series = 0;    ///< Only frames of one series, such as one template, can form a sweep.
  bool is_streamed = false;  ///< If so, `series` is the detector's own number for it.
  std::string event;  ///< As CrystFEL names it, such as "//17". Only a `.geom` or list gives it.
};

/// Reusable room for a frame's bytes. An engine lends its own memory, which a GPU can read
/// directly, so that a frame is copied once.
class FrameBuffer {
 public:
  explicit FrameBuffer(std::pmr::memory_resource* memory = std::pmr::get_default_resource())
      : block_(nullptr, Release{.memory = memory, .size = 0}) {}

  /// Room for `size` bytes. What the buffer held is lost.
  std::span<std::byte> take(std::size_t size);

  /// Likewise, filled with bytes from elsewhere.
  std::span<std::byte> take_copy(std::span<const std::byte> bytes);

 private:
  struct Release {
    std::pmr::memory_resource* memory;
    std::size_t size;
    void operator()(std::byte* block) const;
  };
  std::unique_ptr<std::byte, Release> block_;
};

}  // namespace braggart
#pragma GCC visibility pop
