#include "formats/edf/reader.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/edf/dummy.hpp"
#include "formats/edf/header.hpp"

namespace braggart::edf {
namespace {

/// Whether anything but padding follows.
bool has_block(ByteStream& stream) {
  using namespace std::string_view_literals;
  return !trim(stream.peek(512), " \t\r\n\0"sv).empty();
}

/// What follows a header in a packed file must be unpacked to be passed.
void skip_packed(ByteStream& stream, std::size_t count) {
  if (count > max_header_bytes) fail("the block's size is far more than its pixels take");
  stream.skip(count);
}

/// Its further frames would be lost without a word. `spare` bytes are left of the first block.
void refuse_packed_stack(ByteStream& stream, std::size_t spare) {
  skip_packed(stream, spare);
  if (has_block(stream)) fail("a gzipped or bzipped stack cannot be read; decompress it first");
  stream.check_end();
}

class Blocks final : public Stack {
 public:
  Blocks(std::filesystem::path path, double counts_per_photon)
      : path_(std::move(path)), counts_per_photon_(counts_per_photon) {
    const std::unique_ptr<ByteStream> stream = open_input(path_);
    std::size_t offset = 0;
    if (Header first(*stream, nullptr); first.is_general()) {
      if (first.block_size() > max_header_bytes)
        fail("the header is longer than the limit of {} MiB", max_header_bytes >> 20);
      offset = first.size() + first.block_size();
      general_ = std::make_unique<Header>(std::move(first));
    }
    if (stream->remaining()) {
      find_frames(offset);
    } else {
      offsets_.push_back(offset);
    }
    if (offsets_.empty()) fail("the EDF file holds no frame");
  }

  [[nodiscard]] std::size_t size() const override { return offsets_.size(); }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    const std::unique_ptr<ByteStream> stream = open_input(path_);
    stream->skip(offsets_[index]);
    const Header header(*stream, general_.get());
    header.demand_plain_frame();
    const Shape shape = header.shape();
    const ElementType stored = header.element();
    demand_bytes(*stream, shape.pixels() * stored.size);

    std::vector<std::string> warnings;
    const std::optional<Dummy> dummy = dummy_of(header, warnings);
    const ElementType element = dummy ? marked_type(stored) : stored;
    Detector detector = detector_for(shape, element);
    read_geometry(header, detector, warnings);
    const auto fill = [&](std::span<std::byte> elements) {
      read_all(*stream, elements);
      if (!stream->remaining()) refuse_packed_stack(*stream, header.block_size() - elements.size());
      if (dummy) mark_dummies(elements, stored, *dummy);
    };
    // Integers are never divided, even if they have become floats.
    const double divisor = element.kind == stored.kind ? counts_per_photon_ : 1;
    return {.header = FrameHeader{.format = "EDF",
                                  .stored_type = stored.other_name(),
                                  .detector = std::make_shared<Detector>(std::move(detector)),
                                  .warnings = std::move(warnings)},
            .data = read_elements(shape, element, divisor, buffer, fill)};
  }

 private:
  /// A damaged header hides all that follows it. It counts as a last frame, which will report it.
  void find_frames(std::size_t offset) {
    const std::unique_ptr<ByteStream> stream = open_input(path_);
    for (stream->skip(offset); has_block(*stream);) {
      if (offsets_.size() == max_stack_frames)
        fail("the file's frames are past the limit of {}", max_stack_frames);
      offsets_.push_back(offset);
      try {
        const Header header(*stream, general_.get());
        const std::size_t block_size = header.block_size();
        if (header.is_of_errors()) offsets_.pop_back();
        stream->skip(block_size);
        offset += header.size() + block_size;
      } catch (const Error&) {
        return;
      }
    }
  }

  std::filesystem::path path_;
  double counts_per_photon_;
  std::unique_ptr<Header> general_;   ///< Null if the file has none.
  std::vector<std::size_t> offsets_;  ///< Of each frame's header.
};

}  // namespace

bool is_start(std::string_view start) {
  // JSON starts with a brace too, but has quotes before any equals sign.
  const std::size_t first = start.find_first_of("=\"");
  return trim(start).starts_with('{') && first != npos && start[first] == '=';
}

std::unique_ptr<Stack> open(const std::filesystem::path& path, double counts_per_photon) {
  return std::make_unique<Blocks>(path, counts_per_photon);
}

}  // namespace braggart::edf
