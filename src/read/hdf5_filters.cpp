#include "read/hdf5_filters.hpp"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/fail.hpp"
#include "cpu/bitshuffle.hpp"
#include "cpu/unshuffle.hpp"

namespace braggart::hdf5 {
namespace {

constexpr H5Z_filter_t lz4_filter = 32004;
constexpr H5Z_filter_t bitshuffle_filter = 32008;

using Stored = std::span<const std::byte>;
using Target = std::span<std::byte>;

/// What bitshuffle's values say. Only the first three need be there.
struct Bitshuffle {
  enum : std::uint8_t { plain = 0, lz4 = 2, zstd = 3 };
  std::size_t element_size;
  std::size_t block_elements;
  unsigned codec;

  explicit Bitshuffle(std::vector<unsigned> values) {
    values.resize(5);
    element_size = values[2];
    block_elements = values[3];
    codec = values[4];
  }
};

bool decode_zstd(Stored block, Target target) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return ZSTD_decompressDCtx(context.get(), target.data(), target.size(), block.data(),
                             block.size()) == target.size();
}

void demand_same_size(Stored stored, Target target) {
  if (stored.size() != target.size())
    fail("the chunk has {} bytes, but should have {}", stored.size(), target.size());
}

/// Without compression there is no header, and the blocks lie end to end.
void undo_plain_bitshuffle(Stored stored, std::size_t element_size, std::size_t elements,
                           Target target) {
  demand_same_size(stored, target);
  if (elements == 0) elements = std::max<std::size_t>(8192 / element_size / 8 * 8, 128);
  if (elements % 8 != 0) fail("bitshuffle's block size of {} is not a multiple of 8", elements);
  const std::size_t end = target.size() / (8 * element_size) * (8 * element_size);
  const cpu::Simd simd = cpu::available_simd().front();
  for (std::size_t first = 0; first < end; first += elements * element_size)
    cpu::unshuffle(stored.subspan(first, std::min(elements * element_size, end - first)),
                   element_size, &target[first], simd);
  std::ranges::copy(stored.subspan(end), target.subspan(end).begin());
}

void undo_bitshuffle(const Bitshuffle& settings, Stored stored, std::size_t element_size,
                     Target target) {
  if (settings.element_size != 0) element_size = settings.element_size;
  if (element_size == 0) fail("bitshuffle has no element size");
  if (settings.codec == Bitshuffle::plain) {
    undo_plain_bitshuffle(stored, element_size, settings.block_elements, target);
  } else if (settings.codec == Bitshuffle::lz4 || settings.codec == Bitshuffle::zstd) {
    cpu::BitshuffleDecoder(stored, element_size, target, cpu::available_simd().front(),
                           settings.codec == Bitshuffle::lz4 ? cpu::decode_lz4 : decode_zstd)
        .advance_to(target.size());
  } else {
    fail("bitshuffle's codec {} cannot be read", settings.codec);
  }
}

void undo_lz4(Stored stored, Target target) {
  bitshuffle::Chunk chunk(stored, target.size(), 1);
  while (const std::optional<bitshuffle::Block> block = chunk.next_block()) {
    const Target part = target.subspan(block->offset, block->size);
    if (block->stored.size() == part.size()) {
      std::ranges::copy(block->stored, part.begin());
    } else if (!cpu::decode_lz4(block->stored, part)) {
      fail("{}", bitshuffle::describe_damage(*block));
    }
  }
}

void undo_deflate(Stored stored, Target target) {
  uLongf size = target.size();
  if (uncompress(reinterpret_cast<Bytef*>(target.data()), &size,
                 reinterpret_cast<const Bytef*>(stored.data()), stored.size()) != Z_OK ||
      size != target.size())
    fail("the chunk is damaged: it does not inflate to {} bytes", target.size());
}

void undo_byte_shuffle(Stored stored, std::size_t element_size, Target target) {
  demand_same_size(stored, target);
  const std::size_t count = target.size() / element_size;
  for (std::size_t byte = 0; byte < element_size; ++byte) {
    for (std::size_t i = 0; i < count; ++i)
      target[i * element_size + byte] = stored[byte * count + i];
  }
}

thread_local std::vector<std::size_t> expected_sizes;  // NOLINT(*-non-const-global-variables)

std::size_t decoded_size(const Filter& filter, Stored stored) {
  if (filter.number == bitshuffle_filter && Bitshuffle(filter.values).codec == Bitshuffle::plain)
    return stored.size();
  const std::size_t size = bitshuffle::stated_size(stored);
  if (!expected_sizes.empty() &&
      std::ranges::count(expected_sizes, size) + std::ranges::count(expected_sizes, 0) == 0)
    fail("the chunk says that it holds {} bytes, but should hold {}", size, expected_sizes.front());
  return size;
}

template <H5Z_filter_t number>
std::size_t undo_for_hdf5(unsigned flags, std::size_t count, const unsigned* values,
                          std::size_t size, std::size_t* capacity, void** buffer) try {
  if ((flags & H5Z_FLAG_REVERSE) == 0) fail("this filter only reads");
  const Filter filter{.number = number, .values = {values, values + count}};
  const Stored stored(static_cast<const std::byte*>(*buffer), size);
  size = decoded_size(filter, stored);
  std::unique_ptr<void, decltype(&H5free_memory)> room(H5allocate_memory(size, false),
                                                       H5free_memory);
  if (!room) fail("there is no room for a chunk of {} bytes", size);
  filter.undo(stored, 0, {static_cast<std::byte*>(room.get()), size});
  H5free_memory(std::exchange(*buffer, room.release()));
  return *capacity = size;
} catch (const std::exception& error) {
  report(error);
  return 0;
}

}  // namespace

std::string Filter::name() const {
  if (number == H5Z_FILTER_DEFLATE) return "gzip";
  if (number == H5Z_FILTER_SHUFFLE) return "shuffle";
  if (number == lz4_filter) return "lz4";
  if (number != bitshuffle_filter) return fmt::format("filter {}", number);
  if (is_bitshuffle_lz4()) return "bitshuffle_lz4";
  return Bitshuffle(values).codec == Bitshuffle::zstd ? "bitshuffle_zstd" : "bitshuffle";
}

bool Filter::is_bitshuffle_lz4() const {
  return number == bitshuffle_filter && Bitshuffle(values).codec == Bitshuffle::lz4;
}

bool Filter::is_ours() const {
  return number == H5Z_FILTER_DEFLATE || number == H5Z_FILTER_SHUFFLE || number == lz4_filter ||
         number == bitshuffle_filter;
}

void Filter::undo(Stored stored, std::size_t element_size, Target target) const {
  if (number == H5Z_FILTER_DEFLATE) undo_deflate(stored, target);
  if (number == H5Z_FILTER_SHUFFLE) undo_byte_shuffle(stored, element_size, target);
  if (number == lz4_filter) undo_lz4(stored, target);
  if (number == bitshuffle_filter)
    undo_bitshuffle(Bitshuffle(values), stored, element_size, target);
}

std::vector<Filter> filters_of(hid_t creation_list) {
  std::vector<Filter> filters(check(H5Pget_nfilters(creation_list)));
  for (unsigned i = 0; Filter& filter : filters) {
    std::size_t count = 8;
    filter.values.resize(count);
    filter.number = check(H5Pget_filter2(creation_list, i++, nullptr, &count, filter.values.data(),
                                         0, nullptr, nullptr));
    filter.values.resize(std::min(count, filter.values.size()));
  }
  return filters;
}

void register_filters() {
  prepare_thread();
  const auto add = [](H5Z_filter_t number, const char* name, H5Z_func_t function) {
    const H5Z_class2_t filter{.version = H5Z_CLASS_T_VERS,
                              .id = number,
                              .encoder_present = 0,
                              .decoder_present = 1,
                              .name = name,
                              .filter = function};
    return check(H5Zregister(&filter), "start HDF5");
  };
  [[maybe_unused]] static const std::array once{
      add(bitshuffle_filter, "bitshuffle", undo_for_hdf5<bitshuffle_filter>),
      add(lz4_filter, "lz4", undo_for_hdf5<lz4_filter>)};
}

ChunkSizes::ChunkSizes(std::vector<std::size_t> sizes) { expected_sizes = std::move(sizes); }
ChunkSizes::~ChunkSizes() { expected_sizes.clear(); }

}  // namespace braggart::hdf5
