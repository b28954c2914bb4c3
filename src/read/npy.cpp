#include "read/npy.hpp"

#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "core/image.hpp"
#include "core/text.hpp"

namespace braggart::npy {
namespace {

struct Array {
  Shape shape;
  bool by_columns = false;
  bool is_float = false;
  bool big_endian = false;
  std::size_t element_size = 0;
};

std::string read_exactly(ByteStream& stream, std::size_t count) {
  std::string bytes;
  if (append(stream, bytes, count) != count) fail("the .npy file is cut short");
  return bytes;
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
  if (sides.size() != 2) fail("the array has {} dimensions, not 2", sides.size());

  const std::string_view type = after("descr").front();
  const std::size_t size = type.size() == 3 ? type[2] - '0' : 0;
  if (size < 1 || size > 8 || std::string_view("biuf").find(type[1]) == std::string_view::npos) {
    fail("the array's type '{}' is not a boolean, an integer or a float", excerpt(type));
  }
  return {.shape = checked_shape(sides[1], sides[0]),
          .by_columns = after("fortran_order").front() == "True",
          .is_float = type[1] == 'f',
          .big_endian = type[0] == '>',
          .element_size = size};
}

}  // namespace

Mask read_mask(ByteStream& stream) {
  const Array array = read_header(stream);
  const Shape shape = array.shape;
  if (const auto bytes = stream.remaining();
      bytes && *bytes < shape.pixels() * array.element_size) {
    fail("the .npy file is cut short");
  }
  // A float's sign does not count, for -0.0 is zero.
  const int sign_bit = array.big_endian ? 7 : static_cast<int>(8 * array.element_size - 1);
  const std::uint64_t significant =
      array.is_float ? ~(std::uint64_t{1} << sign_bit) : ~std::uint64_t{0};

  Mask mask{.shape = shape, .masked = std::vector<std::uint8_t>(shape.pixels())};
  const std::size_t lines = array.by_columns ? shape.width : shape.height;
  const std::size_t length = shape.pixels() / lines;
  for (std::size_t line = 0; line < lines; ++line) {
    const std::string bytes = read_exactly(stream, length * array.element_size);
    for (std::size_t i = 0; i < length; ++i) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &bytes[i * array.element_size], array.element_size);
      mask.masked[array.by_columns ? i * lines + line : line * length + i] =
          (bits & significant) != 0 ? 1 : 0;
    }
  }
  return mask;
}

}  // namespace braggart::npy
