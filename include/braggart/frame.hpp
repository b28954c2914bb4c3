/// \file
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

/// A compression that the engines decode. A source decompresses any other by itself.
enum class Codec : std::uint8_t {
  none,            ///< Little-endian pixels, row by row.
  byte_offset,     ///< The usual compression of CBF.
  bitshuffle_lz4,  ///< A chunk of HDF5's filter 32008, with its header.
};

/// Gives the codec's name, as `braggart info` prints it.
std::string_view name_of(Codec codec);

/// An MD5 digest in Base64, as a CBF's Content-MD5 has it.
using Checksum = std::array<char, 24>;

/// The pixels that are masked in one frame alone. Each pixel has one bit, the first of each eight
/// is a byte's lowest, and each row starts a byte.
using FrameMask = std::vector<std::uint8_t>;

/// A view of a frame's pixels, which may be compressed.
struct EncodedFrame {
  std::span<const std::byte> bytes;   ///< The frame's bytes, which the caller keeps alive.
  Codec codec = Codec::none;          ///< How the bytes are compressed.
  Shape shape;                        ///< The size of the frame.
  PixelType type = PixelType::int32;  ///< The type of the pixels once they are decoded.
  /// The bytes from one uncompressed row to the next; 0 if the rows lie end to end.
  std::ptrdiff_t pitch = 0;
  Memory memory = Memory::host;  ///< Where the bytes lie.
  /// The digest of byte-offset data. A decoder consults it unless the pixels themselves vouch for
  /// the frame.
  std::optional<Checksum> checksum;
  float counts_per_photon = 1;  ///< Float pixels are divided by this before anything else.
  std::shared_ptr<const FrameMask> mask;  ///< The frame's own mask, if it has one.
};

/// Makes a view of pixels that are not compressed. `pitch` is as in EncodedFrame.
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
  Void* data = nullptr;          ///< The start of the first row.
  Memory memory = Memory::host;  ///< Where the rows lie.
  std::ptrdiff_t pitch = 0;  ///< The bytes from one row to the next; 0 if the rows lie end to end.
};

/// An encoded frame that owns its bytes.
struct OwnedFrame {
  std::vector<std::byte> bytes;       ///< The frame's bytes.
  Codec codec = Codec::none;          ///< How the bytes are compressed.
  Shape shape;                        ///< The size of the frame.
  PixelType type = PixelType::int32;  ///< The type of the pixels once they are decoded.
  float counts_per_photon = 1;        ///< Float pixels are divided by this before anything else.
  std::shared_ptr<const FrameMask> mask;  ///< The frame's own mask, if it has one.

  /// Gives a view that lasts as long as this frame.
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
  double start = 0;  ///< The angle at the start of the exposure.
  double width = 0;  ///< The angle through which the sample turns.
};

/// How the crystal is turned. A vector v of the crystal lies along R `mounting` v, where R turns by
/// the frame's angle about `axis`.
struct Goniometer {
  /// The rotation axis, as a unit vector in the laboratory after any setting rotation.
  Vec3 axis{.x = 1};
  /// In the terms of DIALS, the setting rotation times the fixed rotation.
  Matrix3 mounting = identity_matrix;
  bool operator==(const Goniometer&) const = default;
};

/// An entry of a DIALS experiment list.
struct Experiment {
  int id = 0;              ///< The experiment's place in the list.
  std::string identifier;  ///< Its identifier, which is empty if there is no list at hand.
  /// Whether DIALS gives its one image z = 0, whatever the image's number.
  bool starts_at_zero = false;
  std::string list;  ///< The file of the list, whose models an indexed list copies.
};

/// A 2D part of an HDF5 data set.
struct Hdf5Place {
  std::string file;                  ///< The name of the HDF5 file.
  std::string data_set;              ///< The path of the data set in that file.
  std::vector<std::uint64_t> index;  ///< The part's place on the axes before the last two.
  /// The number of planes along the last of those axes, which lie one below the other.
  std::uint64_t planes = 1;
};

/// Where one of the motors that move the sample stood during a frame.
struct MotorPosition {
  std::string name;        ///< The motor's name in the file.
  double micrometres = 0;  ///< Its position.
};

/// All that a file says about a frame, apart from its pixels.
struct FrameHeader {
  std::string format;        ///< The name of the file's format, such as "NXmx".
  std::string stored_codec;  ///< The file's compression, if the source has decompressed the frame.
  std::string stored_type;   ///< The file's type of pixel, if the source has converted the pixels.
  std::optional<Hdf5Place> place;  ///< Where HDF5 itself would read these very pixels.
  /// The frame's entry in a DIALS experiment list, if any.
  std::shared_ptr<const Experiment> experiment;
  std::shared_ptr<const Detector> detector;  ///< The detector and the beam.
  Oscillation oscillation;                   ///< The rotation during the frame.
  Goniometer goniometer;                     ///< How the crystal is turned.
  std::vector<std::string> warnings;         ///< What was odd about the header.
  /// Warnings that are void if another geometry is given.
  std::vector<std::string> geometry_warnings;
  std::optional<std::int64_t> train;  ///< A free-electron laser's number for the pulse train.
  std::optional<std::int64_t> pulse;  ///< A free-electron laser's number for the pulse.
  bool has_own_mask = false;          ///< Whether the frame's data come with a FrameMask.
  bool is_high_gain = false;          ///< Whether a Jungfrau took it in high-gain mode.
  /// The translations of the sample, if any of them moves during the file's frames.
  std::vector<MotorPosition> motors;
};

/// A frame as a source reads it.
struct Frame {
  FrameHeader header;  ///< What the file says about the frame.
  EncodedFrame data;   ///< The frame's pixels.
};

/// Where a frame comes from. This is known even if the frame cannot be read.
struct FrameName {
  std::string file;        ///< The name of the file, or the address of the stream.
  std::int64_t image = 1;  ///< The number that the source gives the frame.
  std::size_t series = 0;  ///< Only frames of one series, such as one template, can form a sweep.
  /// Whether the frame is of a stream, so that `series` is the detector's own number.
  bool is_streamed = false;
  /// CrystFEL's name for the event, such as "//17". Only a `.geom` or a list gives it.
  std::string event;
};

/// Reusable room for a frame's bytes. An engine lends its own memory, which a GPU can read
/// directly, so that a frame is copied once.
class FrameBuffer {
 public:
  /// Makes an empty buffer that will take its room from this memory.
  explicit FrameBuffer(std::pmr::memory_resource* memory = std::pmr::get_default_resource())
      : block_(nullptr, Release{.memory = memory, .size = 0}) {}

  /// Gives room for `size` bytes. What the buffer held is lost.
  std::span<std::byte> take(std::size_t size);

  /// Gives room that is filled with a copy of these bytes.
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
