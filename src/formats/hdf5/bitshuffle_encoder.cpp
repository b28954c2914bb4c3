#include "formats/hdf5/bitshuffle_encoder.hpp"

#include <lz4.h>

#include <algorithm>
#include <array>

#include "formats/hdf5/plugins.hpp"

namespace braggart::hdf5 {
namespace {

constexpr H5Z_filter_t bitshuffle_number = 32008;
constexpr std::size_t block_bytes = 8192;

/// Bit j of byte i becomes bit i of byte j, by swapping ever larger squares about the diagonal.
std::uint64_t transposed_bits(std::uint64_t square) {
  const auto swap = [&](int distance, std::uint64_t chosen) {
    const std::uint64_t difference = (square ^ square >> distance) & chosen;
    square ^= difference ^ difference << distance;
  };
  swap(7, 0x00AA00AA00AA00AA);
  swap(14, 0x0000CCCC0000CCCC);
  swap(28, 0x00000000F0F0F0F0);
  return square;
}

/// Deals out bytes in turn to `ways` rows that lie end to end.
template <std::size_t ways>
void deal(const std::uint8_t* __restrict bytes, std::size_t size, std::uint8_t* __restrict rows) {
  const std::size_t length = size / ways;
  for (std::size_t way = 0; way < ways; ++way) {
    for (std::size_t i = 0; i < length; ++i) rows[way * length + i] = bytes[i * ways + way];
  }
}

/// A plane for each bit of the block's elements, whose count is a multiple of 8.
void shuffle_block(std::span<const std::byte> block, std::size_t element_size,
                   std::uint8_t* planes) {
  std::array<std::uint64_t, block_bytes / 8> squares;
  auto* by_byte = reinterpret_cast<std::uint8_t*>(squares.data());
  std::array{deal<1>, deal<2>, deal<4>}.at(element_size / 2)(
      reinterpret_cast<const std::uint8_t*>(block.data()), block.size(), by_byte);
  for (std::uint64_t& square : std::span(squares).first(block.size() / 8))
    square = transposed_bits(square);
  const std::size_t count = block.size() / element_size;
  for (std::size_t first = 0; first < block.size(); first += count)
    deal<8>(by_byte + first, count, planes + first);
}

void add_big_endian(std::vector<std::byte>& chunk, std::uint64_t number, int size) {
  while (size-- > 0) chunk.push_back(static_cast<std::byte>(number >> 8 * size));
}

}  // namespace

std::vector<std::byte> encode_bitshuffle_lz4(std::span<const std::byte> elements,
                                             std::size_t element_size) {
  std::vector<std::byte> chunk;
  chunk.reserve(elements.size() + elements.size() / 64 + 64);
  add_big_endian(chunk, elements.size(), 8);
  add_big_endian(chunk, block_bytes, 4);
  std::array<std::uint8_t, block_bytes> planes;
  std::array<std::byte, LZ4_COMPRESSBOUND(block_bytes)> packed;
  for (const std::size_t granule = 8 * element_size; elements.size() >= granule;) {
    const std::size_t size = std::min(block_bytes, elements.size() / granule * granule);
    shuffle_block(elements.first(size), element_size, planes.data());
    const int stored = LZ4_compress_default(reinterpret_cast<const char*>(planes.data()),
                                            reinterpret_cast<char*>(packed.data()),
                                            static_cast<int>(size), packed.size());
    add_big_endian(chunk, stored, 4);
    chunk.insert(chunk.end(), packed.begin(), packed.begin() + stored);
    elements = elements.subspan(size);
  }
  chunk.insert(chunk.end(), elements.begin(), elements.end());
  return chunk;
}

Filter bitshuffle_lz4_filter(std::size_t element_size) {
  // The version of the format, the size of an element, the usual block, and LZ4.
  return {.number = bitshuffle_number, .values = {0, 4, static_cast<unsigned>(element_size), 0, 2}};
}

void add_filter(const Id& creation_list, const Filter& filter) {
  without_loading_plugins([&] {
    std::span<const unsigned> values = filter.values;
    // Where bitshuffle's plugin is loaded, it puts the first three values in front by itself.
    if (filter.number == bitshuffle_number && H5Zfilter_avail(filter.number) > 0)
      values = values.subspan(std::min<std::size_t>(3, values.size()));
    check(H5Pset_filter(creation_list, filter.number, H5Z_FLAG_OPTIONAL, values.size(),
                        values.data()));
  });
}

}  // namespace braggart::hdf5
