#include "formats/cbf/packed.hpp"

#include <cbflib/cbf.h>
#include <cbflib/cbf_packed.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "base/fail.hpp"
#include "frame/image.hpp"

namespace braggart::cbf {
namespace {

/// The count of pixels, and their least and greatest value, come before what CBFlib's decoder
/// reads.
constexpr std::size_t preamble = 3 * sizeof(std::uint64_t);

struct CloseFile {
  void operator()(cbf_file* file) const { cbf_free_file(&file); }
};

/// The decoder keeps all its state in this, so threads need no lock.
std::unique_ptr<cbf_file, CloseFile> as_file(std::span<const std::byte> bytes) {
  std::FILE* stream = fmemopen(const_cast<std::byte*>(bytes.data()), bytes.size(), "r");
  cbf_file* file = nullptr;
  if (stream == nullptr || cbf_make_file(&file, stream) != 0) throw std::bad_alloc();
  return std::unique_ptr<cbf_file, CloseFile>(file);
}

/// Before any memory is taken for the pixels.
void check_room(std::span<const std::byte> data, const BinarySection& section) {
  constexpr std::size_t most_pixels_a_byte = 171;  // a code of 6 bits can stand for 128
  const std::size_t pixels = section.shape.pixels();
  if (data.size() <= preamble || data.size() * most_pixels_a_byte < pixels)
    fail("the packed data is {} bytes, too few for {} pixels", data.size(), pixels);
  std::uint64_t stated = 0;
  std::memcpy(&stated, data.data(), sizeof(stated));
  if (stated != pixels)
    fail("the packed data is of {} pixels, and the frame of {}", stated, pixels);
  // CBFlib would predict each pixel from itself.
  if (section.shape.width == 1 && !section.is_flat)
    fail("packed data of a single column cannot be read");
}

}  // namespace

EncodedFrame unpack(std::span<const std::byte> data, const BinarySection& section,
                    FrameBuffer& buffer) {
  check_room(data, section);
  const std::size_t pixels = section.shape.pixels();
  const std::size_t size = size_of(section.type);
  const int is_signed = limits_of(section.type).low < 0 ? 1 : 0;
  const unsigned compression =
      (section.packing == Packing::version_2 ? CBF_PACKED_V2 : CBF_PACKED) |
      (section.is_flat ? CBF_FLAT_IMAGE : 0);
  const std::span<std::byte> room = buffer.take(pixels * size);
  const auto file = as_file(data.subspan(preamble));
  if (cbf_decompress_packed(room.data(), size, is_signed, pixels, nullptr, data.size(), compression,
                            static_cast<int>(8 * size), is_signed, file.get(), 0, "little_endian",
                            pixels, section.shape.width, section.shape.height, 1, 0) != 0)
    fail("the packed data is damaged, or ends before the last of {} pixels", pixels);
  // A writer may pad the last bits out to a word.
  const std::size_t spare = data.size() - preamble - std::ftell(file->stream);
  if (section.size > 0 && spare >= sizeof(std::uint64_t))
    fail("the data goes on for {} bytes after the last of {} pixels", spare, pixels);
  return {.bytes = room, .shape = section.shape, .type = section.type};
}

}  // namespace braggart::cbf
