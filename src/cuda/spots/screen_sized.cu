// The screen for windows of other sizes. Their rows do not fit in registers, so the one that leaves
// a window is read again, from the cache.

#include "cuda/spots/screen_strip.cuh"

namespace braggart::gpu {
namespace {

/// Sums of the columns within `radius` of each of a lane's eight. A window is an end of the left
/// lane's columns, some of the lane's own, and a start of the right lane's.
template <int radius, class Add>
__device__ Floats sums_within(const Floats& columns, Add add) {
  constexpr int last = lane_pixels - 1;
  Floats up_to = columns;
  Floats from = columns;
#pragma unroll
  for (int i = 1; i <= last; ++i) {
    up_to[i] = add(up_to[i - 1], columns[i]);
    from[last - i] = add(from[last - i + 1], columns[last - i]);
  }
  Floats sums;
#pragma unroll
  for (int i = 0; i <= last; ++i) {
    const int low = i - radius;
    const int high = i + radius;
    if (low <= 0) {
      sums[i] = up_to[min(high, last)];
    } else if (high >= last) {
      sums[i] = from[low];
    } else {
      sums[i] = columns[low];
#pragma unroll
      for (int step = 1; step <= 2 * radius; ++step) sums[i] = add(sums[i], columns[low + step]);
    }
    if (low < 0) sums[i] = add(sums[i], __shfl_up_sync(all_lanes, from[low + lane_pixels], 1));
    if (high > last)
      sums[i] = add(sums[i], __shfl_down_sync(all_lanes, up_to[high - lane_pixels], 1));
  }
  return sums;
}

/// Registers can be indexed only by constants, so each radius has its own code.
template <class Pixel, int tried = largest_screened_radius>
__device__ Windows<Pixel> windows_within(int radius, const ColumnSums<Pixel>& columns) {
  if constexpr (tried > 1) {
    if (radius < tried) return windows_within<Pixel, tried - 1>(radius, columns);
  }
  return {sums_within<tried>(columns.x, AddDown{}), sums_within<tried>(columns.y, AddUp{})};
}

template <class Pixel>
__device__ Floats summands_of(const Group<Pixel>& group, std::uint32_t summed) {
  Floats values;
#pragma unroll
  for (int i = 0; i < lane_pixels; ++i) values[i] = ColumnSums<Pixel>::summand(group, summed, i);
  return values;
}

template <class Pixel, class Piece>
__global__ void __launch_bounds__(block_size, 5)
    screen_sized_strips(const __grid_constant__ ScreenJob<Pixel> job) {
  const int reach = job.kernel.y;
  Strip<std::uint64_t> strip(job.batch, job.output, reach);
  if (strip.rows <= 0) return;
  const GroupReader<Pixel, Piece> reader(job.batch.template pixels<Pixel>(strip.frame, strip.panel),
                                         job.batch.bits(job.usable, 0, strip.panel), strip.x);
  ScreenTest test = job.test;
  strip.skip(uniform(pass_quiet_rows(reader, job.classes, test.quiet, strip)));

  const auto summands_in = [&](const Group<Pixel>& group) {
    return summands_of(group, group.those_in(job.classes.summed));
  };
  const int window_pixels = (2 * job.kernel.x + 1) * (2 * reach + 1);
  Group<Pixel> entering{};
  Group<Pixel> leaving{};
  reader.read(strip.top - reach, entering);
  ColumnSums<Pixel> columns;
  std::uint64_t valid_rows = 0;
#pragma unroll 1
  for (int row = -reach; strip.rows > 0 && row < strip.rows + reach; ++row) {
    const std::uint32_t summed = entering.those_in(job.classes.summed);
    const Floats values = summands_of(entering, summed);
    const Floats old = summands_in(leaving);
    valid_rows = valid_rows << lane_pixels | strip.valid_in(entering, summed, row, job, test);
    reader.read(strip.top + row + 1, entering);
    if (row >= reach) reader.read(strip.top + row - 2 * reach, leaving, 0);
#pragma unroll
    for (int i = 0; i < lane_pixels; ++i) columns.replace(i, old[i], values[i]);
    if (row < reach) continue;

    const auto middle = [&] {
      Group<Pixel> group{};
      reader.read(strip.top + row - reach, group, 0);
      return summands_in(group);
    };
    strip.complete(row, valid_rows,
                   windows_within(job.kernel.x, columns).screen(test, window_pixels, middle));
  }
  add_up(strip.tally, job.output.tallies[strip.frame]);
}

}  // namespace

void screen_sized_async(const Batch& batch, const Word* usable, const Plan& plan,
                        const ScreenOutput& output, cudaStream_t stream) {
  with_screen_job(batch, usable, plan, output,
                  [&]<class Pixel, class Piece>(dim3 grid, const ScreenJob<Pixel>& job) {
                    screen_sized_strips<Pixel, Piece><<<grid, block_size, 0, stream>>>(job);
                  });
}

}  // namespace braggart::gpu
