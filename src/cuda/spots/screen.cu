// The screen for the default 7 x 7 window. The loop is unrolled seven times to keep the last seven
// rows in registers, so its body must stay small enough for the instruction cache. It also serves
// windows too large for any screen, for which every valid pixel is a candidate.

#include "cuda/spots/screen_strip.cuh"

namespace braggart::gpu {
namespace {

constexpr int radius = 3;
constexpr int window = 2 * radius + 1;
static_assert((strip_height + 2 * radius) % window == 0);

/// Sums of seven columns around each of a lane's eight. Neighbouring windows share six, as pairs.
template <class Add>
__device__ Floats across(const Floats& c, Add add) {
  const auto left = [](float value) { return __shfl_up_sync(all_lanes, value, 1); };
  const auto right = [](float value) { return __shfl_down_sync(all_lanes, value, 1); };
  const float p0 = add(c[0], c[1]);
  const float p1 = add(c[2], c[3]);
  const float p2 = add(c[4], c[5]);
  const float p3 = add(c[6], c[7]);
  const float low = add(p0, p1);
  const float high = add(p2, p3);
  const float s0 = add(left(p3), low);
  const float s1 = add(low, p2);
  const float s2 = add(p1, high);
  const float s3 = add(high, right(p0));
  return {add(left(c[5]), s0), add(s0, c[4]),        add(left(c[7]), s1), add(s1, c[6]),
          add(c[1], s2),       add(s2, right(c[0])), add(c[3], s3),       add(s3, right(c[2]))};
}

template <class Pixel, class Piece>
__global__ void __launch_bounds__(block_size, sizeof(Pixel) < 4 ? 4 : 3)
    screen_strips(const __grid_constant__ ScreenJob<Pixel> job) {
  Strip<std::uint32_t> strip(job.batch, job.output, radius);
  if (strip.rows <= 0) return;
  const GroupReader<Pixel, Piece> reader(job.batch.template pixels<Pixel>(strip.frame, strip.panel),
                                         job.batch.bits(job.usable, 0, strip.panel), strip.x);
  ScreenTest test = job.test;
  if (test.quiet >= 0) strip.skip(uniform(pass_quiet_rows(reader, job.classes, test.quiet, strip)));

  std::array<Group<Pixel>, 2> ahead{};
  reader.read(strip.top - radius, ahead[0]);
  reader.read(strip.top - radius + 1, ahead[1]);
  std::array<Floats, window> rows{};
  ColumnSums<Pixel> columns;
  std::uint32_t valid_rows = 0;
  for (int first = -radius; strip.rows > 0 && first < strip.rows + radius; first += window) {
#pragma unroll
    for (int slot = 0; slot < window; ++slot) {
      const int row = first + slot;
      Group<Pixel>& group = ahead[slot % 2];
      const std::uint32_t summed = group.those_in(job.classes.summed);
#pragma unroll
      for (int i = 0; i < lane_pixels; ++i) {
        const float old = rows[slot][i];
        rows[slot][i] = ColumnSums<Pixel>::summand(group, summed, i);
        columns.replace(i, old, rows[slot][i]);
      }
      valid_rows = valid_rows << lane_pixels | strip.valid_in(group, summed, row, job, test);
      reader.read(strip.top + row + 2, group);

      Windows<Pixel> windows{across(columns.x, AddDown{}), across(columns.y, AddUp{})};
      const auto middle = [&] { return rows[(slot + window - radius) % window]; };
      strip.complete(row, valid_rows, windows.screen(test, window * window, middle) | test.always);
    }
    ahead = {ahead[1], ahead[0]};  // seven is odd
  }
  add_up(strip.tally, job.output.tallies[strip.frame]);
}

}  // namespace

void screen_async(const Batch& batch, const Word* usable, const Plan& plan,
                  const ScreenOutput& output, cudaStream_t stream) {
  const Radius kernel = plan.rule.kernel;
  if (kernel != Radius{radius, radius} && std::max(kernel.x, kernel.y) <= largest_screened_radius) {
    screen_sized_async(batch, usable, plan, output, stream);
    return;
  }
  with_screen_job(batch, usable, plan, output,
                  [&]<class Pixel, class Piece>(dim3 grid, const ScreenJob<Pixel>& job) {
                    screen_strips<Pixel, Piece><<<grid, block_size, 0, stream>>>(job);
                  });
}

}  // namespace braggart::gpu
