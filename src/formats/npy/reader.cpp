#include "formats/npy/reader.hpp"

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/elements.hpp"
#include "frame/image.hpp"
#include "io/input_file.hpp"

namespace braggart::npy {
namespace {

struct Array {
  std::size_t frames = 1;
  Shape shape;
  ElementType element;
  bool by_columns = false;
  std::size_t offset = 0;  ///< Of the data in the file.

  [[nodiscard]] std::size_t frame_bytes() const { return shape.pixels() * element.size; }
};

std::string read_exactly(ByteStream& stream, std::size_t count) {
  std::string bytes;
  if (append(stream, bytes, count) != count) fail("the .npy file is cut short");
  return bytes;
}

/// Like "<i4": the order of bytes, the kind and the size.
ElementType element_named(std::string_view type) {
  const std::size_t kind =
      type.size() == 3 ? std::string_view("uifb").find(type[1]) : std::string_view::npos;
  if (kind == std::string_view::npos)
    fail("the array's type '{}' is not a boolean, an integer or a float", excerpt(type));
  const ElementType element{.kind = static_cast<ElementType::Kind>(kind % 3),
                            .size = to_number<std::size_t>(type.substr(2)).value_or(0),
                            .big_endian = type[0] == '>'};
  element.check();
  return element;
}

/// The header is a Python dictionary: {'descr': '<i4', 'fortran_order': False, 'shape': (2, 3), }
Array read_header(ByteStream& stream) {
  const char version = read_exactly(stream, magic.size() + 2)[magic.size()];
  const std::string length_bytes = read_exactly(stream, version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > max_header_bytes)
    fail("the header is longer than the limit of {} MiB", max_header_bytes >> 20);
  const std::string header = read_exactly(stream, length);

  const std::vector<std::string_view> words = split(header, "{}()'\":, \n");
  const auto after = [&](std::string_view key) {
    const auto found = std::ranges::find(words, key);
    if (words.end() - found < 2) fail("the .npy header has no {}", key);
    return std::span(found + 1, words.end());
  };
  std::vector<std::int64_t> sides;
  for (const std::string_view word : after("shape")) {
    const auto side = to_number<std::int64_t>(word);
    if (!side) break;
    sides.push_back(*side);
  }
  if (sides.size() == 2) sides.insert(sides.begin(), 1);
  if (sides.size() != 3) fail("the array has {} dimensions, not 2 or 3", sides.size());
  if (sides[0] < 0 || std::cmp_greater(sides[0], max_stack_frames))
    fail("the array's {} frames are past the limit of {}", sides[0], max_stack_frames);
  return {.frames = static_cast<std::size_t>(sides[0]),
          .shape = checked_shape(sides[2], sides[1]),
          .element = element_named(after("descr").front()),
          .by_columns = after("fortran_order").front() == "True",
          .offset = magic.size() + 2 + length_bytes.size() + length};
}

void transpose(std::span<const std::byte> columns, const Array& array, std::span<std::byte> rows) {
  const std::size_t size = array.element.size;
  const std::size_t width = array.shape.width;
  const std::size_t height = array.shape.height;
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x)
      std::memcpy(&rows[(y * width + x) * size], &columns[(x * height + y) * size], size);
  }
}

class Frames final : public Stack {
 public:
  Frames(std::filesystem::path path, double counts_per_photon)
      : path_(std::move(path)), counts_per_photon_(counts_per_photon) {
    const std::unique_ptr<ByteStream> stream = open_input(path_);
    array_ = read_header(*stream);
    // Either would mean reading the whole file for each frame.
    if (array_.frames > 1 && array_.by_columns)
      fail("a stack in Fortran order cannot be read; save numpy.ascontiguousarray() of it");
    if (array_.frames > 1 && !stream->remaining())
      fail("a gzipped or bzipped stack cannot be read; decompress it first");
  }

  [[nodiscard]] std::size_t size() const override { return array_.frames; }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    const std::unique_ptr<ByteStream> stream = open_input(path_);
    stream->skip(array_.offset + index * array_.frame_bytes());
    demand_bytes(*stream, array_.frame_bytes());
    const auto fill = [&](std::span<std::byte> rows) {
      std::vector<std::byte> columns(array_.by_columns ? rows.size() : 0);
      read_all(*stream, array_.by_columns ? columns : rows);
      if (array_.by_columns) transpose(columns, array_, rows);
      stream->check_end();
    };
    return {.header = FrameHeader{.format = "NumPy",
                                  .stored_type = array_.element.other_name(),
                                  .detector = std::make_shared<Detector>(
                                      detector_for(array_.shape, array_.element))},
            .data = read_elements(array_.shape, array_.element, counts_per_photon_, buffer, fill)};
  }

 private:
  std::filesystem::path path_;
  double counts_per_photon_;
  Array array_;
};

}  // namespace

std::unique_ptr<Stack> open(const std::filesystem::path& path, double counts_per_photon) {
  return std::make_unique<Frames>(path, counts_per_photon);
}

}  // namespace braggart::npy
