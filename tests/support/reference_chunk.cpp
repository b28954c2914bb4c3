#include <stdexcept>

#include "support/reference.hpp"

namespace braggart::test::reference {
namespace {

using Bytes = std::vector<std::byte>;

/// Throws past the end.
struct Cursor {
  Bytes bytes;
  std::size_t next = 0;

  std::size_t byte() { return std::to_integer<std::size_t>(bytes.at(next++)); }

  std::size_t big_endian(int size) {
    std::size_t number = 0;
    while (size-- > 0) number = number << 8 | byte();
    return number;
  }

  std::size_t length(std::size_t nibble) {
    for (std::size_t more = nibble == 15 ? 255 : 0; more == 255; nibble += more) more = byte();
    return nibble;
  }

  void copy_to(Bytes& target, std::size_t count) {
    while (count-- > 0) target.push_back(bytes.at(next++));
  }
};

void require(bool condition) {
  if (!condition) throw std::out_of_range("damaged");
}

Bytes decode_lz4(Cursor block, std::size_t size) {
  Bytes output;
  while (true) {
    const std::size_t token = block.byte();
    block.copy_to(output, block.length(token / 16));
    if (block.next == block.bytes.size()) break;
    const std::size_t low = block.byte();
    const std::size_t distance = low + 256 * block.byte();
    const std::size_t length = block.length(token % 16) + 4;
    require(output.size() + length <= size);
    for (std::size_t i = 0; i < length; ++i) output.push_back(output.at(output.size() - distance));
  }
  require(output.size() == size);
  return output;
}

}  // namespace

std::optional<Bytes> decode_chunk(const EncodedFrame& frame) try {
  const std::size_t size = size_of(frame.type);
  const std::size_t total = frame.shape.pixels() * size;
  Cursor chunk{.bytes = {frame.bytes.begin(), frame.bytes.end()}};
  require(chunk.big_endian(8) == total);
  const std::size_t block_size = chunk.big_endian(4);
  require(block_size > 0 && block_size % (8 * size) == 0);
  Bytes output;
  while (total - output.size() >= 8 * size) {
    const std::size_t count = std::min(block_size, total - output.size()) / size / 8 * 8;
    Cursor block;
    chunk.copy_to(block.bytes, chunk.big_endian(4));
    const Bytes planes = decode_lz4(block, count * size);
    for (std::size_t byte = 0; byte < count * size; ++byte) {
      const std::size_t i = byte / size;
      std::byte value{};
      for (std::size_t bit = 0; bit < 8; ++bit)
        value |= (planes[(byte % size * 8 + bit) * count / 8 + i / 8] >> i % 8 & std::byte{1})
                 << bit;
      output.push_back(value);
    }
  }
  chunk.copy_to(output, total - output.size());
  return output;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

}  // namespace braggart::test::reference
