/// What the screens share. A warp walks down a strip with eight pixels a lane. It keeps running
/// column sums and adds its neighbours' with shuffles; the two outer lanes only lend theirs.
///
/// The sums are floats, which run twice as fast as integers and hold any background. Every
/// operation rounds towards "maybe": x down and y up. So the bounds are sure whatever the values.
/// Every window is taken as full, which also errs towards "maybe" and spares the counting.
///
/// A window whose values are all from 0 to `Screen::rough` has y <= rough * x, and so is smooth. On
/// finely sliced data that holds for most strips, which are then passed over with no sums at all.
#pragma once

#include <array>

#include "cuda/device/warp.cuh"
#include "cuda/spots/pixel_groups.cuh"
#include "cuda/spots/screen.hpp"

namespace braggart::gpu {

inline constexpr int strip_width = (warp_size - 2) * lane_pixels;
inline constexpr int strip_height = 64;

/// A lane's windows reach only into the lanes next to it.
inline constexpr int largest_screened_radius = lane_pixels - 1;

using Floats = std::array<float, lane_pixels>;

struct ScreenTest {
  Screen screen;
  std::uint32_t always;  ///< Bits that pass whatever the sums.
  int quiet;             ///< No window of values from 0 to this is rough.
  bool bright;           ///< Also rule out pixels that are not bright.
};

struct AddDown {
  __device__ float operator()(float a, float b) const { return __fadd_rd(a, b); }
};
struct AddUp {
  __device__ float operator()(float a, float b) const { return __fadd_ru(a, b); }
};

/// Not above the value. Only a negative 32-bit summand can be too long for a float.
template <class Pixel>
__device__ float to_float(std::int32_t value) {
  return std::is_same_v<Pixel, std::int32_t> ? __int2float_rd(value) : __int2float_rn(value);
}

/// Shifts a bit in from the right: 1 if the value is negative.
__device__ inline std::uint32_t push_sign(std::uint32_t bits, float value) {
  return __funnelshift_l(__float_as_uint(value), bits, 1);
}

/// The running sums down a lane's columns.
template <class Pixel>
struct ColumnSums {
  Floats x{};
  Floats y{};

  __device__ static float summand(const Group<Pixel>& group, std::uint32_t summed, int i) {
    return (summed >> i & 1) != 0 ? to_float<Pixel>(group[i]) : 0;
  }

  __device__ void replace(int i, float old, float value) {
    // Sums of narrow pixels are exact, and rounding down would turn 1 - 1 into -0.
    x[i] = sizeof(Pixel) < 4 ? x[i] - old + value : __fadd_rd(__fadd_rd(x[i], -old), value);
    y[i] = __fmaf_ru(value, value, __fmaf_ru(-old, old, y[i]));
  }
};

/// The sums of the windows around a lane's pixels.
template <class Pixel>
struct Windows {
  Floats x;
  Floats y;

  /// The pixels that pass. `values()` gives them, if they are needed.
  template <class Values>
  __device__ std::uint32_t screen(const ScreenTest& test, int window_pixels, const Values& values) {
    const float reciprocal = 0.9999998F / static_cast<float>(window_pixels);
    std::uint32_t rough = 0;
#pragma unroll
    for (int i = lane_pixels - 1; i >= 0; --i) {
      if constexpr (sizeof(Pixel) == 4) x[i] = fmaxf(x[i], 0);  // a rounded 0 may be negative
      // Rounded to nearest, which keeps the sign, and gives +0 for an empty window.
      rough =
          push_sign(rough, __fmaf_rn(x[i], __fmaf_rd(x[i], reciprocal, test.screen.rough), -y[i]));
    }
    if (rough == 0 || !test.bright) return rough;

    const Floats own = values();
    std::uint32_t bright = 0;
#pragma unroll
    for (int i = lane_pixels - 1; i >= 0; --i) {
      const float mean = __fmul_rd(x[i], reciprocal);
      const float excess = __fadd_ru(own[i], -mean);
      bright =
          push_sign(bright, __fmaf_rd(-excess, fabsf(excess), __fmul_rd(test.screen.bright, mean)));
    }
    return rough & bright;
  }
};

/// The whole warp calls this.
__device__ inline void add_up(PixelTally own, PixelTally& total) {
  own = {.valid = warp_sum(own.valid), .saturated = warp_sum(own.saturated)};
  if (lane_index() != 0) return;
  atomicAdd(&total.valid, own.valid);
  if (own.saturated != 0) atomicAdd(&total.saturated, own.saturated);
}

/// What a screen's kernel is given.
template <class Pixel>
struct ScreenJob {
  Batch batch;
  const Word* usable;
  PixelClasses<Pixel> classes;
  ScreenTest test;
  ScreenOutput output;
  Radius kernel;
};

/// A lane's part of a strip, and of its bitmaps. A `History` has a byte for each row from a
/// window's middle to its end.
template <class History>
struct Strip {
  int radius;  ///< Of a window, in rows.
  int frame = static_cast<int>(blockIdx.z);
  PanelSlot panel;
  int index = uniform(warp_index());
  int across = ceil_div(panel.area.shape().width, +strip_width);
  int x = index % across * strip_width + (lane_index() - 1) * lane_pixels;
  int top = index / across * strip_height;
  int rows = min(+strip_height, panel.area.shape().height - top);
  /// It only helps its neighbour, and has no bits of its own.
  bool lends = lane_index() == 0 || lane_index() == warp_size - 1 || x >= panel.area.shape().width;
  Stride<std::uint8_t> valid;  ///< From the panel's first row.
  Stride<std::uint8_t> candidates;
  PixelTally tally;

  __device__ Strip(const Batch& batch, const ScreenOutput& output, int window_radius)
      : radius(window_radius),
        panel(batch.panels[blockIdx.y]),
        valid(column_of(batch, output.valid)),
        candidates(column_of(batch, output.candidates)) {}

  [[nodiscard]] __device__ Stride<std::uint8_t> column_of(const Batch& batch, Word* stack) const {
    return bytes_of(batch.bits(stack, frame, panel), x);
  }

  [[nodiscard]] __device__ bool owns(int row) const { return is_below(row, lends ? 0 : rows); }

  /// Of a group in this row that has these summed pixels, the valid ones. Notes those that are
  /// saturated.
  template <class Pixel>
  __device__ std::uint32_t valid_in(const Group<Pixel>& group, std::uint32_t summed, int row,
                                    const ScreenJob<Pixel>& job, ScreenTest& test) {
    if (summed == group.usable || !may_have_more(group, job.classes)) return summed;
    const std::uint32_t found = classify(group, job.classes);
    // A valid pixel too large to be summed is not in the sums, and may always be bright.
    test.bright &= summed == (found & 0xFF);
    if (owns(row)) {
      tally.saturated += __popc(found >> lane_pixels);
      if (job.output.saturated != nullptr)
        *column_of(job.batch, job.output.saturated)[top + row] = found >> lane_pixels;
    }
    return found & 0xFF;
  }

  /// `valid_rows` has the newest row, which is `row`, lowest. That completes the windows of an
  /// earlier row.
  __device__ void complete(int row, History valid_rows, std::uint32_t passed) {
    if (!owns(row - radius)) return;
    const std::uint32_t bits = valid_rows >> (radius * lane_pixels) & 0xFF;
    *valid[top + row - radius] = bits;
    *candidates[top + row - radius] = bits & passed;
    tally.valid += __popc(bits);
  }

  /// Leaves out the first rows, which are complete.
  __device__ void skip(int done) {
    top += done;
    rows -= done;
  }
};

/// Completes rows for as long as all their windows are quiet, and returns how many.
template <class Pixel, class Piece, class History>
__device__ int pass_quiet_rows(const GroupReader<Pixel, Piece>& reader,
                               const PixelClasses<Pixel>& classes, int largest,
                               Strip<History>& strip) {
  constexpr int at_once = sizeof(Pixel) < 4 ? 7 : 5;
  const int radius = strip.radius;
  const Interval<Widened<Pixel>> quiet{.low = max(classes.summed.low, Widened<Pixel>{0}),
                                       .high = min(classes.summed.high, Widened<Pixel>(largest))};
  const bool takes_binary = quiet.holds(0) && quiet.holds(1);
  History valid_rows = 0;
  for (int first = -radius; first < strip.rows + radius; first += at_once) {
    std::array<Group<Pixel>, at_once> groups{};
#pragma unroll
    for (int i = 0; i < at_once; ++i) reader.read(strip.top + first + i, groups[i], at_once);
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      std::uint32_t valid = groups[i].usable;
      if (__all_sync(all_lanes, takes_binary && groups[i].is_binary()) == 0) {
        valid = groups[i].those_in(quiet);
        const bool is_loud = valid != groups[i].usable && classify(groups[i], classes) != valid;
        if (__any_sync(all_lanes, is_loud) != 0) return max(first + i - radius, 0);
      }
      valid_rows = valid_rows << lane_pixels | valid;
      strip.complete(first + i, valid_rows, 0);
    }
  }
  return strip.rows;
}

/// Calls `function<Pixel, Piece>(grid, job)`, with the widest pieces that every group starts on.
template <class Function>
void with_screen_job(const Batch& batch, const Word* usable, const Plan& plan,
                     const ScreenOutput& output, const Function& function) {
  const Screen screen(plan.rule);
  const Radius kernel = plan.rule.kernel;
  const bool is_screened = std::max(kernel.x, kernel.y) <= largest_screened_radius;
  const ScreenTest test{
      .screen = screen,
      .always = is_screened ? 0 : ~0U,
      .quiet = is_screened ? static_cast<int>(std::floor(std::min(screen.rough, 1e6F))) : -1,
      .bright = plan.algorithm == Algorithm::dispersion};
  const int strips = ceil_div(batch.largest_panel.width, strip_width) *
                     ceil_div(batch.largest_panel.height, strip_height);
  const dim3 grid(blocks_for_warps(strips), batch.panel_count, batch.images.frames);
  const ImageStack& images = batch.images;
  with_pixel_type(images.first.type, [&]<class Pixel>(Pixel) {
    std::uintptr_t offsets = reinterpret_cast<std::uintptr_t>(images.first.data) |
                             (images.first.pitch | images.frame_pitch) * sizeof(Pixel);
    for (const PanelSlot& panel : plan.layout().panels) offsets |= panel.area.x0 * sizeof(Pixel);
    const auto tries = [&]<class Piece>(Piece) {
      if (offsets % sizeof(Piece) != 0) return false;
      function.template operator()<Pixel, Piece>(
          grid,
          ScreenJob<Pixel>{batch, usable, PixelClasses<Pixel>(plan.range), test, output, kernel});
      return true;
    };
    std::ignore = tries(std::conditional_t<(sizeof(Pixel) > 1), uint4, uint2>()) ||
                  tries(uint2()) || tries(std::uint32_t()) || tries(std::make_unsigned_t<Pixel>());
  });
  check_launch();
}

/// For a kernel of any other size than the default, up to `largest_screened_radius`.
void screen_sized_async(const Batch& batch, const Word* usable, const Plan& plan,
                        const ScreenOutput& output, cudaStream_t stream);

}  // namespace braggart::gpu
