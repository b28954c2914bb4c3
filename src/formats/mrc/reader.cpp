#include "formats/mrc/reader.hpp"

#include "base/fail.hpp"
#include "formats/elements.hpp"
#include "formats/mrc/fei.hpp"
#include "frame/image.hpp"
#include "io/input_file.hpp"

namespace braggart::mrc {
namespace {

/// Offsets in the main header.
namespace word {
constexpr std::size_t columns = 0;
constexpr std::size_t rows = 4;
constexpr std::size_t sections = 8;
constexpr std::size_t mode = 12;
constexpr std::size_t extended_size = 92;
constexpr std::size_t extended_type = 104;
constexpr std::size_t imod_stamp = 152;
constexpr std::size_t imod_flags = 156;
constexpr std::size_t signature = 208;
constexpr std::size_t end = 1024;
}  // namespace word

/// The bytes of MRC2014 are signed. IMOD and SerialEM have a flag that says whether theirs are.
bool has_signed_bytes(const Fields& header) {
  constexpr std::int32_t imod = 1146047817;
  return header.number<std::int32_t>(word::imod_stamp) != imod ||
         (header.number<std::uint32_t>(word::imod_flags) & 1U) != 0;
}

ElementType element_of(const Fields& header) {
  using enum ElementType::Kind;
  switch (const auto mode = header.number<std::int32_t>(word::mode)) {
    case 0: return {has_signed_bytes(header) ? signed_integer : unsigned_integer, 1};
    case 1: return {signed_integer, 2, header.big_endian};
    case 2: return {floating, 4, header.big_endian};
    case 6: return {unsigned_integer, 2, header.big_endian};
    case 12: return {floating, 2, header.big_endian};
    default: fail("the MRC mode {} cannot be read, only 0, 1, 2, 6 and 12", mode);
  }
}

std::size_t frames_in(const Fields& header) {
  const auto frames = header.number<std::int32_t>(word::sections);
  if (frames < 1 || std::cmp_greater(frames, max_stack_frames))
    fail("the MRC header counts {} frames, and not 1 to {}", frames, max_stack_frames);
  return frames;
}

std::string read_header(ByteStream& stream, std::size_t size) {
  constexpr std::size_t longest = 4 * max_header_bytes;  // FEI's records of 75,000 frames
  if (size > longest) fail("the header is longer than the limit of {} MiB", longest >> 20);
  std::string bytes;
  if (stream.remaining().value_or(size) < size || append(stream, bytes, size) < size)
    fail("the file ends inside its header");
  return bytes;
}

class Sections final : public Stack {
 public:
  Sections(std::filesystem::path path, double counts_per_photon)
      : path_(std::move(path)), counts_per_photon_(counts_per_photon) {
    const std::unique_ptr<ByteStream> stream = open_input(path_);
    const std::string bytes = read_header(*stream, word::end);
    // Many writers leave out the machine stamp, but the two high bytes of a width are always 0.
    const Fields header{.bytes = bytes, .big_endian = bytes[0] == 0 && bytes[1] == 0};
    shape_ = checked_shape(header.number<std::int32_t>(word::columns),
                           header.number<std::int32_t>(word::rows));
    element_ = element_of(header);
    frames_ = frames_in(header);
    if (frames_ > 1 && !stream->remaining())
      fail("a gzipped or bzipped stack cannot be read; decompress it first");
    read_extended_header(*stream, header);
    held_ = stream->remaining().value_or(frame_bytes()) / frame_bytes();
    if (frames_ > 1) demand_bytes(*stream, frame_bytes());
  }

  /// The first frame that a file has lost reports the loss of all.
  [[nodiscard]] std::size_t size() const override { return std::min(frames_, held_ + 1); }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    if (index > 0 && index >= held_)
      fail("the file is cut short: it ends after {} of {} frames", held_, frames_);
    const std::unique_ptr<ByteStream> stream = open_input(path_);
    stream->skip(offset_ + index * frame_bytes());
    demand_bytes(*stream, frame_bytes());
    const auto fill = [&](std::span<std::byte> elements) {
      read_all(*stream, elements);
      stream->check_end();
    };
    return {.header = FrameHeader{.format = "MRC",
                                  .stored_type = element_.other_name(),
                                  .detector = detector_,
                                  .oscillation = tilts_.empty() ? Oscillation() : tilts_[index],
                                  .goniometer = tilts_.empty() ? Goniometer() : fei_goniometer},
            .data = read_elements(shape_, element_, counts_per_photon_, buffer, fill)};
  }

 private:
  [[nodiscard]] std::size_t frame_bytes() const { return shape_.pixels() * element_.size; }

  void read_extended_header(ByteStream& stream, const Fields& header) {
    const std::string bytes =
        read_header(stream, header.number<std::uint32_t>(word::extended_size));
    offset_ = word::end + bytes.size();
    const std::string_view type = header.text(word::extended_type, 4);
    const std::vector<Fields> records =
        type == "FEI1" || type == "FEI2"
            ? fei_records({.bytes = bytes, .big_endian = header.big_endian}, frames_)
            : std::vector<Fields>();
    Detector detector = detector_for(shape_, element_);
    if (!records.empty()) {
      read_microscope(records.front(), detector);
      tilts_ = read_tilts(records);
    }
    detector_ = std::make_shared<Detector>(std::move(detector));
  }

  std::filesystem::path path_;
  double counts_per_photon_;
  Shape shape_;
  ElementType element_;
  std::size_t frames_ = 0;  ///< That the header counts,
  std::size_t held_ = 0;    ///< and that the file has room for.
  std::size_t offset_ = 0;  ///< Of the first.
  std::shared_ptr<const Detector> detector_;
  std::vector<Oscillation> tilts_;  ///< Empty if the file has none.
};

}  // namespace

bool is_start(std::string_view start) {
  const std::string_view signature = Fields{.bytes = start}.text(word::signature, 4);
  // Text may hold the same word, but has no zeros for a width.
  return (signature == "MAP " || signature == "MAP") &&
         Fields{.bytes = start}.text(word::columns, 4).size() < 4;
}

std::unique_ptr<Stack> open(const std::filesystem::path& path, double counts_per_photon) {
  return std::make_unique<Sections>(path, counts_per_photon);
}

}  // namespace braggart::mrc
