#include "frame/bitshuffle.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "frame/lz4.hpp"

namespace braggart::bitshuffle {
namespace {

constexpr std::size_t header_bytes = 12;
constexpr std::size_t length_bytes = 4;

std::uint64_t big_endian(std::span<const std::byte> bytes) {
  std::uint64_t number = 0;
  for (const std::byte byte : bytes) number = number << 8 | std::to_integer<std::uint64_t>(byte);
  return number;
}

bool is_sound(const Block& block) {
  lz4::SequenceReader reader(reinterpret_cast<const std::uint8_t*>(block.stored.data()),
                             block.stored.size(), block.size);
  for (lz4::Sequence sequence; reader.read(sequence);) {
    if (sequence.match == 0) return true;
  }
  return false;
}

}  // namespace

std::uint64_t stated_size(std::span<const std::byte> chunk) {
  if (chunk.size() < header_bytes)
    fail("the chunk ends inside its header, after {} bytes", chunk.size());
  return big_endian(chunk.first(8));
}

Chunk::Chunk(std::span<const std::byte> bytes, std::size_t decoded_size, std::size_t granule)
    : decoded_size_(decoded_size), blocks_size_(decoded_size / granule * granule) {
  if (const std::uint64_t stated = stated_size(bytes); stated != decoded_size)
    fail("the chunk says that it holds {} bytes, but should hold {}", stated, decoded_size);
  if (decoded_size > lz4::max_bytes || bytes.size() > lz4::max_bytes)
    fail("the chunk is past the limit of 2 GiB");
  const std::size_t stated_block = big_endian(bytes.subspan(8, length_bytes));
  if (stated_block == 0 || stated_block % granule != 0)
    fail("the chunk's block size of {} bytes is not a positive multiple of {}", stated_block,
         granule);
  block_size_ = std::min(stated_block, std::max(blocks_size_, granule));
  rest_ = bytes.subspan(header_bytes);
  if (block_count() > rest_.size() / length_bytes)
    fail("the chunk is cut short: {} bytes cannot hold its {} blocks", bytes.size(), block_count());
}

Chunk::Chunk(const EncodedFrame& frame)
    : Chunk(frame.bytes, frame.shape.pixels() * size_of(frame.type), 8 * size_of(frame.type)) {}

std::size_t Chunk::block_count() const { return ceil_div(blocks_size_, block_size_); }

std::optional<Block> Chunk::next_block() {
  if (done_ == blocks_size_) return std::nullopt;
  const std::size_t length =
      rest_.size() < length_bytes ? 0 : big_endian(rest_.first(length_bytes));
  if (length_bytes + length > rest_.size()) {
    fail("the chunk is cut short or damaged: block {} of {} passes its end",
         done_ / block_size_ + 1, block_count());
  }
  const Block block{.stored = rest_.subspan(length_bytes, length),
                    .offset = done_,
                    .size = std::min(block_size_, blocks_size_ - done_)};
  rest_ = rest_.subspan(length_bytes + length);
  done_ += block.size;
  // Each step would wait for memory. Neighbouring blocks are about as long as each other, which
  // tells roughly where the one after the next begins.
  constexpr std::size_t line = 64;
  __builtin_prefetch(rest_.data());
  for (const std::size_t ahead : {length - line, length, length + line})
    __builtin_prefetch(rest_.data() + std::min(ahead, rest_.size()));
  return block;
}

Block Chunk::leftovers() const {
  const std::size_t size = decoded_size_ - blocks_size_;
  if (rest_.size() < size)
    fail("the chunk is cut short: it lacks its last {} bytes", size - rest_.size());
  return {.stored = rest_.first(size), .offset = blocks_size_, .size = size};
}

std::string describe_damage(const Block& block) {
  return fmt::format("the chunk is damaged: the block for its bytes {} to {} does not decode",
                     block.offset, block.offset + block.size);
}

std::string describe_damage(const EncodedFrame& frame) try {
  Chunk chunk(frame);
  while (const std::optional<Block> block = chunk.next_block()) {
    if (!is_sound(*block)) return describe_damage(*block);
  }
  std::ignore = chunk.leftovers();
  return "the chunk changed while it was decoded";
} catch (const Error& error) {
  return error.what();
}

}  // namespace braggart::bitshuffle
