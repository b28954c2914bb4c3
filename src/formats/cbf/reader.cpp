#include "formats/cbf/reader.hpp"

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/cbf/header.hpp"
#include "formats/cbf/packed.hpp"
#include "formats/cbf/section.hpp"
#include "frame/byte_offset.hpp"
#include "frame/checksum.hpp"
#include "frame/encoded.hpp"
#include "frame/gap_screen.hpp"
#include "geometry/detector.hpp"

namespace braggart::cbf {
namespace {

/// The start of a file: its text, and the little of its data that came with it.
class Opening {
 public:
  explicit Opening(ByteStream& stream) {
    constexpr std::size_t usual_size = 4096;
    while ((marker_ = bytes_.find(start_marker)) == std::string::npos) {
      const std::size_t count =
          std::min(std::max(bytes_.size(), usual_size), max_header_bytes - bytes_.size());
      if (count == 0) explain_missing_data();
      if (append(stream, bytes_, count) == 0) {
        stream.check_end();
        explain_missing_data();
      }
    }
    boundary_ = bytes_.rfind(boundary, marker_);
    if (boundary_ == std::string::npos) fail("not a CBF file: there is no line {}", boundary);
  }

  [[nodiscard]] std::string_view cif_text() const { return view().substr(0, boundary_); }
  [[nodiscard]] std::string_view mime_text() const {
    return view().substr(boundary_, marker_ - boundary_);
  }
  [[nodiscard]] std::string_view data() const {
    return view().substr(marker_ + start_marker.size());
  }

 private:
  [[nodiscard]] std::string_view view() const { return bytes_; }

  [[noreturn]] void explain_missing_data() const {
    if (bytes_.empty()) fail("the file is empty");
    if (const std::size_t section = bytes_.find(boundary); section != std::string::npos) {
      // This names a text encoding, which has no marker.
      const BinarySection stated = parse_binary_section(view().substr(section, 4096));
      fail("the file ends before its data, after 0 of {} pixels", stated.shape.pixels());
    }
    if (!bytes_.starts_with("###CBF")) fail("not a CBF, HDF5, SMV, TIFF, MRC, EDF or .npy file");
    if (bytes_.size() < max_header_bytes) fail("the file ends inside its header");
    fail("the header is longer than the limit of {} MiB", max_header_bytes >> 20);
  }

  std::string bytes_;
  std::size_t marker_ = 0;
  std::size_t boundary_ = 0;
};

std::size_t longest_data(const BinarySection& section) {
  if (section.packing != Packing::none) return longest_packed(section.shape.pixels());
  return section.shape.pixels() *
         (section.codec == Codec::none ? size_of(section.type) : byte_offset::longest_token);
}

/// Up to `size` bytes, of which `first` have been read already.
std::span<const std::byte> read_data(ByteStream& stream, std::string_view first, std::size_t size,
                                     FrameBuffer& buffer) {
  if (const auto remaining = stream.remaining()) size = std::min(size, first.size() + *remaining);
  const std::span<std::byte> room = buffer.take(size);
  const std::size_t early = std::min(first.size(), size);
  std::ranges::copy(std::as_bytes(std::span(first)).first(early), room.begin());
  return room.first(early + stream.read(room.subspan(early)));
}

/// Data of unknown size ends with the last pixel or at the closing boundary, whichever comes first.
std::span<const std::byte> up_to_end_of_data(std::span<const std::byte> bytes, std::size_t pixels) {
  const std::size_t size =
      byte_offset::measure(bytes, pixels, byte_offset::Dialect::standard).bytes;
  std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const std::size_t closing = text.find(boundary);
  if (closing >= size) return bytes.first(size);
  text = text.substr(0, closing);
  return bytes.first(text.ends_with("\r\n") ? closing - 2 : closing);
}

/// They would be lost without a word. `first` is what has been read of the data and beyond.
void refuse_further_images(ByteStream& stream, std::string_view first, std::size_t size) {
  constexpr std::size_t past_any_padding = 16384;
  std::string rest(first.substr(std::min(size, first.size())));
  append(stream, rest, past_any_padding);
  const std::size_t marker = rest.find(start_marker);
  if (marker != std::string::npos && rest.rfind("X-Binary-Size", marker) != std::string::npos) {
    fail("the file holds several images, and only one a file can be read");
  }
}

EncodedFrame read_frame_data(ByteStream& stream, const Opening& opening,
                             const BinarySection& section, FrameBuffer& buffer) {
  const std::size_t pixels = section.shape.pixels();
  if (section.size > longest_data(section)) {
    fail("X-Binary-Size is {} bytes, more than {} pixels can take", section.size, pixels);
  }
  const std::size_t size = section.size > 0 ? section.size : longest_data(section);
  EncodedFrame frame{.bytes = read_data(stream, opening.data(), size, buffer),
                     .codec = section.codec,
                     .shape = section.shape,
                     .type = section.type};
  if (section.size == 0 && frame.codec == Codec::byte_offset)
    frame.bytes = up_to_end_of_data(frame.bytes, pixels);
  // No decoder need take a frame's worth of memory to learn this.
  if (frame.bytes.size() < pixels && section.packing == Packing::none)
    fail("{}", describe_damage(frame));
  if (frame.bytes.size() == section.size)
    refuse_further_images(stream, opening.data(), section.size);
  if (frame.bytes.size() == section.size || section.size == 0) stream.check_end();
  return frame;
}

bool is_cut_short(const EncodedFrame& frame, const BinarySection& section) {
  const std::size_t pixels = frame.shape.pixels();
  if (section.size > 0 || frame.codec == Codec::none)
    return frame.bytes.size() < (section.size > 0 ? section.size : longest_data(section));
  return byte_offset::measure(frame.bytes, pixels, byte_offset::Dialect::standard).pixels < pixels;
}

FrameHeader read_header(std::string_view text, const BinarySection& section) {
  Header header{.detector = plain_detector(section.shape, section.type)};
  header.detector.sign_is_unstated = true;
  read_mini_header(text, header);
  const bool full = has_imgcif_tables(text);
  if (full) read_imgcif_tables(text, header);
  return finish(full ? "full CBF" : "miniCBF", std::move(header));
}

/// A byte-offset decoder can mostly do without working the checksum out, so it is left to that.
void attach_checksum(Frame& frame, const BinarySection& section, bool verify) {
  if (section.md5.empty()) {
    if (verify)
      frame.header.warnings.emplace_back(
          fmt::format("there is no Content-MD5 for {} to check", option("verify")));
    return;
  }
  Checksum checksum{};
  if (section.md5.size() != checksum.size())
    fail("the Content-MD5 '{}' is not an MD5 digest in Base64", excerpt(section.md5));
  std::ranges::copy(section.md5, checksum.begin());
  frame.data.checksum = checksum;
  if (!verify && frame.data.codec == Codec::byte_offset) return;
  if (!matches_checksum(frame.data)) {
    if (is_cut_short(frame.data, section)) fail("{}", describe_damage(frame.data));
    fail("the data does not match its Content-MD5");
  }
  frame.data.checksum.reset();
}

Frame read_packed(ByteStream& stream, const Opening& opening, const BinarySection& section,
                  FrameBuffer& buffer, bool verify) {
  FrameBuffer packed;
  Frame frame{.header = read_header(opening.cif_text(), section),
              .data = read_frame_data(stream, opening, section, packed)};
  if (frame.data.bytes.size() < section.size)
    fail("the packed data ends after {} of {} bytes", frame.data.bytes.size(), section.size);
  // Without a size, it is not known which bytes a checksum is of.
  if (section.size > 0) attach_checksum(frame, section, verify);
  frame.header.stored_codec = section.packing == Packing::version_2 ? "packed v2" : "packed";
  frame.data = unpack(frame.data.bytes, section, buffer);
  return frame;
}

}  // namespace

Frame read(ByteStream& stream, FrameBuffer& buffer, bool verify, CutShort cut) {
  const Opening opening(stream);
  const BinarySection section = parse_binary_section(opening.mime_text());
  if (section.packing != Packing::none)
    return read_packed(stream, opening, section, buffer, verify);
  Frame frame{.header = read_header(opening.cif_text(), section),
              .data = read_frame_data(stream, opening, section, buffer)};
  if (cut == CutShort::refuse && is_cut_short(frame.data, section))
    fail("{}", describe_damage(frame.data));
  attach_checksum(frame, section, verify);
  return frame;
}

}  // namespace braggart::cbf
