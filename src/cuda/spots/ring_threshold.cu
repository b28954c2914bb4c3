#include "cuda/device/atomic.cuh"
#include "cuda/device/warp.cuh"
#include "cuda/spots/ring_sum.hpp"
#include "cuda/spots/ring_threshold.hpp"
#include "spots/rings/photon_gain.hpp"
#include "spots/rings/pixels.hpp"

namespace braggart::gpu {
namespace {

constexpr int slots_a_thread = 4;

/// Arrays with an element for each frame and ring.
struct Rings {
  int count;
  const RingSums* sums;
  SharedTally* clipped;
  RingState* states;

  [[nodiscard]] __device__ Tally kept(int i) const { return sums[i].raw.less(clipped[i]); }
};

/// The plan's rule, with each frame's own gain where that is estimated.
struct Rules {
  RingRule planned;
  const double* gains;

  [[nodiscard]] __device__ RingRule of(unsigned frame) const {
    RingRule rule = planned;
    if (rule.estimates_gain) rule.gain = gains[frame] / rule.step;
    return rule;
  }
};

/// A block a frame, and a thread a voter.
template <class Pixel>
__global__ void estimate_gains(ImageStack images, RingView table, PixelRange range, double step,
                               double* gains) {
  __shared__ GainVotes votes;
  const int frame = static_cast<int>(blockIdx.x);
  const GainPoll<Pixel> poll{images.image<const Pixel>(frame), table, range, step};
  const double vote = votes[threadIdx.x] = poll.vote_of(static_cast<int>(threadIdx.x));
  if (threadIdx.x == 0) gains[frame] = 1;
  __syncthreads();
  if (vote > 1 && !is_settled_early(votes) && is_elected(vote, votes)) gains[frame] = vote;
}

/// A thread a ring. It leaves `clipped` empty for the next pass.
__global__ void narrow_windows(Rings rings, Rules rules, bool is_first) {
  if (thread_index() >= rings.count) return;
  const int i = static_cast<int>(blockIdx.y) * rings.count + thread_index();
  RingState state = is_first ? RingState() : rings.states[i];
  rules.of(blockIdx.y).narrow(state, is_first ? rings.sums[i].raw.less({}) : rings.kept(i));
  rings.states[i] = state;
  rings.clipped[i] = {};
}

struct BlockUpdate {
  __device__ static void add(std::uint64_t& target, std::uint64_t value) {
    cuda::atomic_ref<std::uint64_t, cuda::thread_scope_block>(target).fetch_add(value, relaxed);
  }
};

/// A block a frame.
__global__ void __launch_bounds__(1024)
    set_thresholds(Rings rings, Rules rules, PixelTally* tallies) {
  __shared__ __align__(16) std::array<std::byte, sizeof(SharedTally) + sizeof(FrameOdds)> room;
  auto& all = *reinterpret_cast<SharedTally*>(room.data());
  auto& odds = *reinterpret_cast<FrameOdds*>(room.data() + sizeof(SharedTally));
  const RingRule rule = rules.of(blockIdx.x);
  const int begin = static_cast<int>(blockIdx.x * rings.count + threadIdx.x);
  const int end = static_cast<int>(blockIdx.x + 1) * rings.count;
  if (threadIdx.x == 0) all = {};
  __syncthreads();
  std::uint32_t valid = 0;
  for (int i = begin; i < end; i += static_cast<int>(blockDim.x)) {
    rule.narrow(rings.states[i], rings.kept(i));
    if (rule.is_adaptive) {
      all.add<BlockUpdate>(rings.kept(i));
    } else {
      rule.raise_floor(rings.states[i]);
    }
    valid += rings.sums[i].raw.count;
  }
  valid = warp_sum(valid);
  if (lane_index() == 0) AtomicUpdate::add(tallies[blockIdx.x].valid, valid);
  if (!rule.is_adaptive) return;
  __syncthreads();
  if (threadIdx.x == 0) odds = rule.odds(all.less({}));
  __syncthreads();
  for (int i = begin; i < end; i += static_cast<int>(blockDim.x))
    rule.settle(rings.states[i], rings.kept(i).count, odds);
}

struct ClipFrames {
  PixelRange range;
  Rings rings;
  __device__ Clip<AtomicUpdate> operator()(int frame) const {
    return {range, rings.clipped + frame * rings.count};
  }
};

struct MarkFrames {
  PixelRange range;
  Batch batch;
  Word* strong;
  PixelTally* tallies;
  __device__ Mark<AtomicUpdate> operator()(int frame) const {
    return {range, batch.bits(strong, frame, {}), &tallies[frame].saturated};
  }
};

/// A thread looks at the extremes of a slot. The block lists the few that the pass concerns, and a
/// warp takes several of those at a time, with a lane a pixel.
template <class Pixel, class Passes>
__global__ void revisit(ImageStack images, RingView table, const Extremes<Pixel>* extremes,
                        const RingState* states, Passes passes) {
  constexpr int at_once = 4;
  __shared__ std::array<int, slots_a_thread * block_size> listed;
  __shared__ int count;
  const int frame = static_cast<int>(blockIdx.y);
  const auto pass = passes(frame);
  states += frame * table.rings;
  extremes += static_cast<std::size_t>(frame) * table.slot_count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  std::array<bool, slots_a_thread> concerned;
  const auto slot_of = [](int i) {
    return static_cast<int>((blockIdx.x * slots_a_thread + i) * block_size + threadIdx.x);
  };
#pragma unroll
  for (int i = 0; i < slots_a_thread; ++i) {
    const int index = min(slot_of(i), table.slot_count - 1);
    const Extremes<Pixel> own = extremes[index];
    concerned[i] = pass.concerns(own.least, own.greatest, states[table.slots[index].ring]) &&
                   index == slot_of(i);
  }
#pragma unroll
  for (int i = 0; i < slots_a_thread; ++i) {
    if (concerned[i]) listed[atomicAdd(&count, 1)] = slot_of(i);
  }
  __syncthreads();

  const ImageView<const Pixel> image = images.image<const Pixel>(frame);
  for (int first = warp_in_block() * at_once; first < count; first += block_warps * at_once) {
    struct Visit {
      Widened<Pixel> value;
      int ring;  // -1 for none
      int column;
      int row;
    };
    std::array<Visit, at_once> visits;
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      const int index = listed[min(first + i, count - 1)];
      const Slot slot = table.slots[index];
      const auto [x, y] = TilePlace(table, index, min(lane_index(), table.slot_pitch - 1));
      const Tile& tile = table.tiles[slot.tile];
      visits[i] = {.value = image.row(tile.area.y0 + y)[tile.area.x0 + x],
                   .ring = first + i < count && lane_index() < slot.count ? slot.ring : -1,
                   .column = tile.column + x,
                   .row = tile.row + y};
    }
#pragma unroll
    for (const auto& [value, ring, column, row] : visits) {
      if (ring >= 0) pass(value, ring, states[ring], column, row);
    }
  }
}

}  // namespace

const Word* RingThresholder::mark_async(const Batch& batch, const Plan& plan, PixelTally* tallies,
                                        cudaStream_t stream) {
  table_ = DeviceRingTable::of(*plan.rings);
  const RingView& table = table_->view();
  const ImageStack& images = batch.images;
  const std::size_t count = static_cast<std::size_t>(images.frames) * table.rings;
  const Rings rings{.count = table.rings,
                    .sums = sums_.reserve(count),
                    .clipped = clipped_.reserve(count),
                    .states = states_.reserve(count)};
  const Rules rules{.planned = plan.ring_rule, .gains = gains_.reserve(images.frames)};
  void* extremes =
      extremes_.reserve(2 * size_of(images.first.type) * table.slot_count * images.frames);
  Word* strong = strong_.reserve(batch.bitmap_words());
  const auto run_pass = [&](const auto& passes) {
    if (table.slot_count == 0) return;
    with_pixel_type(images.first.type, [&]<class Pixel>(Pixel) {
      revisit<<<dim3(blocks_for_threads(ceil_div(table.slot_count, slots_a_thread)), images.frames),
                block_size, 0, stream>>>(
          images, table, static_cast<const Extremes<Pixel>*>(extremes), rings.states, passes);
    });
  };

  sum_rings_async(images, *table_, plan.range, sums_.data(), extremes, stream);
  if (plan.ring_rule.estimates_gain) {
    with_pixel_type(images.first.type, [&]<class Pixel>(Pixel) {
      estimate_gains<Pixel><<<images.frames, gain_voters, 0, stream>>>(
          images, table, plan.range, plan.ring_rule.step, gains_.data());
    });
  }
  for (int pass = 0; pass < plan.ring_rule.clips(); ++pass) {
    narrow_windows<<<dim3(blocks_for_threads(table.rings), images.frames), block_size, 0, stream>>>(
        rings, rules, pass == 0);
    run_pass(ClipFrames{plan.range, rings});
  }
  set_thresholds<<<images.frames, 1024, 0, stream>>>(rings, rules, tallies);
  clear_async(strong, batch.bitmap_words(), stream);
  run_pass(MarkFrames{plan.range, batch, strong, tallies});
  check_launch();
  return strong;
}

}  // namespace braggart::gpu
