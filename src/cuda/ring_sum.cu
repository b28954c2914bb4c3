// A block copies its tile into shared memory, frame after frame. Each thread sums one slot, whose
// offsets and corrections stay in its registers for the whole batch.

#include <array>

#include "core/ring_pixels.hpp"
#include "cuda/atomic.cuh"
#include "cuda/ring_sum.hpp"
#include "cuda/stride.cuh"
#include "cuda/warp.cuh"

namespace braggart::gpu {
namespace {

constexpr int threads = SlotGroup::most_slots;

/// Lanes of one ring add up in groups of this many before their atomics.
constexpr int lanes_merged = 8;

/// A slot's entries of a table, as words.
template <class Entry>
__device__ auto load_entries(const Entry* all, int slot, int pitch) {
  constexpr int vectors = full_slot * sizeof(Entry) / sizeof(uint4);
  std::array<std::uint32_t, 4 * vectors> words{};
  if (pitch == 1) {
    const Entry only = all[slot];
    memcpy(&words, &only, sizeof(only));
    return words;
  }
#pragma unroll
  for (int i = 0; i < vectors; ++i) {
    const uint4 vector =
        __ldg(reinterpret_cast<const uint4*>(all) + static_cast<std::size_t>(slot) * vectors + i);
    memcpy(&words[4 * i], &vector, sizeof(vector));
  }
  return words;
}

/// A warp a row. All of a thread's loads go out before its first store.
template <class Pixel>
__device__ void copy_tile(ImageView<const Pixel> part, Pixel* tile) {
  constexpr int warps = threads / warp_size;
  constexpr int across = tile_shape.width / warp_size;
  constexpr int down = ceil_div(+tile_shape.height, warps);
  const Stride rows(part.data + lane_index(), part.pitch);
  std::array<Widened<Pixel>, across * down> values;
#pragma unroll
  for (int i = 0; i < across * down; ++i) {
    const int x = i % across * warp_size;
    const int y = min(i / across * warps + warp_in_block(), part.shape.height - 1);
    values[i] = x + lane_index() < part.shape.width ? __ldg(rows[y] + x) : 0;
  }
  __syncthreads();  // the last frame is done with
#pragma unroll
  for (int i = 0; i < across * down; ++i) {
    const int y = i / across * warps + warp_in_block();
    if (y < tile_shape.height)
      tile[y * tile_pitch + i % across * warp_size + lane_index()] = values[i];
  }
  __syncthreads();
}

template <class Pixel>
__device__ void prefetch_tile(ImageView<const Pixel> part) {
  constexpr int per_line = 128 / sizeof(Pixel);
  constexpr int lines = tile_shape.width / per_line + 1;
  const int x = min(static_cast<int>(threadIdx.x) % lines * per_line, part.shape.width - 1);
  if (const int y = static_cast<int>(threadIdx.x) / lines; y < part.shape.height)
    asm("prefetch.global.L2 [%0];" ::"l"(part.row(y) + x));
}

/// Adds the value of the lane `step` further on, if `takes`.
template <class Int>
__device__ void add_from_above(Int& own, int step, bool takes) {
  std::array<std::uint32_t, sizeof(Int) / 4> words;
  memcpy(&words, &own, sizeof(own));
  for (std::uint32_t& word : words) word = __shfl_down_sync(all_lanes, word, step);
  Int other;
  memcpy(&other, &words, sizeof(other));
  if (takes) own += other;
}

template <class Pixel, bool has_corrections>
__global__ void __launch_bounds__(threads, 2)
    sum_slots(ImageStack images, RingView table, const SlotGroup* groups, SlotReader<Pixel> reader,
              RingSums* sums, Extremes<Pixel>* extremes) {
  __shared__ std::array<Pixel, tile_pitch * tile_shape.height> tile;
  const SlotGroup group = groups[blockIdx.x];
  const Rect area = table.tiles[table.slots[group.first].tile].area;
  const bool has_slot = threadIdx.x < group.count;
  const int index = group.first + (has_slot ? static_cast<int>(threadIdx.x) : 0);
  const Slot slot = has_slot ? table.slots[index] : Slot{.ring = no_ring};
  const auto offsets = load_entries(table.offsets, index, table.slot_pitch);
  std::array<std::uint32_t, full_slot> corrections{};
  if constexpr (has_corrections)
    corrections = load_entries(table.corrections, index, table.slot_pitch);

  const unsigned peers = __match_any_sync(all_lanes, slot.ring);
  const int place = (lane_index() - lowest_bit(peers)) % lanes_merged;
  const int followers = min(__popc(peers >> lane_index()), lanes_merged - place) - 1;

  for (int frame = 0; frame < images.frames; ++frame) {
    if (frame + 1 < images.frames) prefetch_tile(images.image<const Pixel>(frame + 1).crop(area));
    copy_tile(images.image<const Pixel>(frame).crop(area), tile.data());
    if (warp_in_block() * warp_size >= group.count) continue;
    typename SlotReader<Pixel>::State state;
#pragma unroll
    for (int i = 0; i < full_slot; ++i) {
      // Unless they look new for each frame, the compiler unpacks these once, into registers it
      // lacks.
      std::uint32_t offset = offsets[i / 2];
      std::uint32_t correction = corrections[i];
      asm volatile("" : "+r"(offset), "+r"(correction));
      reader.template add<has_corrections>(state, tile[offset >> i % 2 * 16 & 0xFFFF],
                                           i < slot.count, correction & 0xFFFF, correction >> 16);
    }
    if (has_slot && extremes != nullptr)
      extremes[static_cast<std::size_t>(frame) * table.slot_count + index] = state.extremes();

    SlotSums<Pixel>& own = state.sums;
#pragma unroll
    for (int step = 1; step < lanes_merged; step *= 2) {
      const auto merge = [&](auto&... parts) {
        (add_from_above(parts, step, step <= followers), ...);
      };
      merge(own.count, own.sum, own.squares);
      if constexpr (has_corrections) merge(own.weight, own.corrected, own.corrected_squares);
    }
    if (has_slot && place == 0)
      own.template add_to<AtomicUpdate>(sums[frame * table.rings + slot.ring]);
  }
}

}  // namespace

void sum_rings_async(const ImageStack& images, const DeviceRingTable& table,
                     const PixelRange& range, RingSums* sums, void* extremes, cudaStream_t stream) {
  clear_async(sums, static_cast<std::size_t>(images.frames) * table.view().rings, stream);
  if (table.group_count() == 0) return;
  with_pixel_type(images.first.type, [&]<class Pixel>(Pixel) {
    const auto kernel =
        table.view().corrections != nullptr ? sum_slots<Pixel, true> : sum_slots<Pixel, false>;
    kernel<<<table.group_count(), threads, 0, stream>>>(images, table.view(), table.groups(),
                                                        SlotReader<Pixel>(range), sums,
                                                        static_cast<Extremes<Pixel>*>(extremes));
  });
  check_launch();
}

}  // namespace braggart::gpu
