// A warp looks at a patch of 256 x 8 pixels, a word a lane, and takes in turn each of its tiles of
// 16 x 8 that holds a pixel to test. It sums the tile's windows down the columns and then along the
// rows, so the cost of a tile does not depend on how many of its pixels are tested.

#include "core/pixel_range.hpp"
#include "cuda/judge.hpp"
#include "cuda/warp.cuh"

namespace braggart::gpu {
namespace {

constexpr int tile_width = 16;
constexpr int tile_height = 8;
constexpr int row_lanes = warp_size / tile_height;
constexpr int lane_pixels = tile_width / row_lanes;
constexpr int word_tiles = word_bits / tile_width;
constexpr int patch_width = row_lanes * word_bits;

__device__ int lane_row() { return lane_index() / row_lanes; }
__device__ int lane_column() { return lane_index() % row_lanes; }

/// Column sums in a row of shared memory. An odd number keeps the rows on different banks.
__host__ __device__ int sums_pitch(Radius radius) { return tile_width + 2 * radius.x + 1; }

template <class Pixel>
struct Panel {
  ImageView<const Pixel> pixels;
  BitmapView valid;
  BitmapView tested;
  bool tested_are_left_out;
};

/// One column of a panel, which may lie outside it.
template <class Pixel>
class Column {
 public:
  __device__ Column(const Panel<Pixel>& panel, int x)
      : panel_(panel),
        x_(min(max(x, 0), panel.pixels.shape.width - 1)),
        bit_(x_ == x ? 1U << (x % 8) : 0) {}

  /// What the pixel in a row adds to a window. No load waits for another or for a branch.
  __device__ WindowSums operator[](int y) const {
    const int row = min(max(y, 0), panel_.pixels.shape.height - 1);
    const Pixel value = __ldg(panel_.pixels.row(row) + x_);
    std::uint32_t counts = byte_of(panel_.valid, row) & (row == y ? bit_ : 0);
    if (panel_.tested_are_left_out) counts &= ~byte_of(panel_.tested, row);
    return counts != 0 && value <= largest_summand ? WindowSums(static_cast<std::int32_t>(value))
                                                   : WindowSums();
  }

 private:
  [[nodiscard]] __device__ std::uint32_t byte_of(BitmapView bits, int row) const {
    return __ldg(reinterpret_cast<const std::uint8_t*>(bits.row(row)) + x_ / 8);
  }

  const Panel<Pixel>& panel_;
  int x_;
  std::uint32_t bit_;
};

/// For each row of the tile, and each column that its windows reach, the sums down the window.
template <class Pixel>
__device__ void sum_columns(const Panel<Pixel>& panel, int left, int top, Radius radius,
                            WindowSums* sums) {
  for (int i = lane_index(); i < tile_width + 2 * radius.x; i += warp_size) {
    const Column<Pixel> column(panel, left - radius.x + i);
    WindowSums running;
#pragma unroll 6
    for (int y = top - radius.y; y < top + radius.y; ++y) running += column[y];
#pragma unroll
    for (int row = 0; row < tile_height; ++row) {
      running += column[top + row + radius.y];
      sums[row * sums_pitch(radius) + i] = running;
      running -= column[top + row - radius.y];
    }
  }
}

/// Of a lane's four pixels, those of `tested` that pass. `sums` starts at the first one's window.
template <class Pixel>
__device__ std::uint32_t judge_lane(const DispersionRule& rule, Question question,
                                    std::uint32_t tested, const Pixel* pixels,
                                    const WindowSums* sums) {
  if (tested == 0) return 0;
  const int reach = 2 * rule.window_for(question).x;
  WindowSums window;
  for (int i = 0; i < reach; ++i) window += sums[i];
  std::uint32_t passed = 0;
  for (int i = 0; tested >> i != 0; ++i) {
    window += sums[i + reach];
    if ((tested >> i & 1) != 0 && rule.answer(question, pixels[i], window)) passed |= 1U << i;
    window -= sums[i];
  }
  return passed;
}

/// A bit for each tile of the patch in which some lane's word has one.
__device__ std::uint32_t occupied_tiles(Word word) {
  std::uint32_t tiles = 0;
#pragma unroll
  for (int tile = 0; tile < word_tiles; ++tile) {
    if (static_cast<std::uint16_t>(word >> (tile * tile_width)) != 0) tiles |= 1U << tile;
  }
  tiles <<= lane_column() * word_tiles;
#pragma unroll
  for (int step = 1; step < warp_size; step *= 2) tiles |= __shfl_xor_sync(all_lanes, tiles, step);
  return tiles;
}

template <class Pixel>
__global__ void __launch_bounds__(block_size)
    judge_patches(Batch batch, DispersionRule rule, Trial trial) {
  extern __shared__ WindowSums block_sums[];  // NOLINT(*-avoid-c-arrays)
  const int frame = static_cast<int>(blockIdx.z);
  const PanelSlot slot = batch.panels[blockIdx.y];
  const Shape shape = slot.area.shape();
  const int patches_across = ceil_div(shape.width, +patch_width);
  const int patch_left = warp_index() % patches_across * patch_width;
  const int top = warp_index() / patches_across * tile_height;
  if (top >= shape.height) return;

  const Panel<Pixel> panel{.pixels = batch.pixels<Pixel>(frame, slot),
                           .valid = batch.bits(trial.valid, frame, slot),
                           .tested = batch.bits(trial.tested, frame, slot),
                           .tested_are_left_out = trial.question == Question::stands_out};
  const int y = top + lane_row();
  const int index = patch_left / word_bits + lane_column();
  const Word tested = y < shape.height ? panel.tested.row(y)[index] : 0;
  const Radius radius = rule.window_for(trial.question);
  WindowSums* sums = block_sums + warp_in_block() * tile_height * sums_pitch(radius);

  Word passed = 0;
  for (std::uint32_t tiles = occupied_tiles(tested); tiles != 0; tiles &= tiles - 1) {
    const int tile = lowest_bit(tiles);
    const int left = patch_left + tile * tile_width;
    sum_columns(panel, left, top, radius, sums);
    __syncwarp();
    const int holder = tile / word_tiles;  // the lane of each row that has this tile's word
    const int offset = lane_column() * lane_pixels;
    const int shift = tile % word_tiles * tile_width;
    const auto in_tile = static_cast<std::uint32_t>(tested >> shift);
    const std::uint32_t own = __shfl_sync(all_lanes, in_tile, holder, row_lanes) >> offset & 15;
    std::uint32_t bits = judge_lane(rule, trial.question, own, panel.pixels.row(y) + left + offset,
                                    sums + lane_row() * sums_pitch(radius) + offset)
                         << offset;
    bits |= __shfl_xor_sync(all_lanes, bits, 1);
    bits |= __shfl_xor_sync(all_lanes, bits, 2);
    if (lane_column() == holder) passed |= Word{bits} << shift;
    __syncwarp();
  }
  if (y >= shape.height) return;
  if (trial.exempt != nullptr) passed |= batch.bits(trial.exempt, frame, slot).row(y)[index];
  if (trial.passed != trial.tested || passed != tested)
    batch.bits(trial.passed, frame, slot).row(y)[index] = passed;
}

}  // namespace

void judge_async(const Batch& batch, const DispersionRule& rule, const Trial& trial,
                 cudaStream_t stream) {
  const int patches = ceil_div(batch.largest_panel.width, patch_width) *
                      ceil_div(batch.largest_panel.height, tile_height);
  const dim3 grid(blocks_for_warps(patches), batch.panel_count, batch.images.frames);
  const std::size_t shared =
      sizeof(WindowSums) * block_warps * tile_height * sums_pitch(rule.window_for(trial.question));
  with_pixel_type(batch.images.first.type, [&]<class Pixel>(Pixel) {
    judge_patches<Pixel><<<grid, block_size, shared, stream>>>(batch, rule, trial);
  });
  check_launch();
}

}  // namespace braggart::gpu
