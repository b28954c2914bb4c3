// A warp walks down a strip with eight pixels a lane and the last seven rows in registers. It keeps
// running column sums and adds its neighbours' with shuffles; the two outer lanes only lend theirs.
//
// The sums are floats, which run twice as fast as integers and hold any background. Every operation
// rounds towards "maybe": x down and y up. So the bounds are sure whatever the values.
//
// The screen is built for the default 7 x 7 window. With another, every valid pixel is a candidate.

#include <array>

#include "cuda/screen.hpp"
#include "cuda/warp.cuh"

namespace braggart::gpu {
namespace {

constexpr int radius = 3;
constexpr int window = 2 * radius + 1;
constexpr int lane_pixels = 8;  // a byte of a bitmap
constexpr int strip_width = (warp_size - 2) * lane_pixels;
constexpr int strip_height = 10 * window - 2 * radius;

using Floats = std::array<float, lane_pixels>;

struct Test {
  Screen screen;
  bool enabled;
  bool bright;  ///< Also rule out pixels that are not bright.
};

/// A lane's pixels of one row as they lie in memory, and their bits of the static mask.
template <class Pixel>
struct Group {
  static constexpr int per_word = 4 / sizeof(Pixel);
  using Vector = std::conditional_t<sizeof(Pixel) == 1, uint2, uint4>;

  alignas(Vector) std::array<std::uint32_t, lane_pixels / per_word> words;
  std::uint32_t usable;

  __device__ Widened<Pixel> operator[](int i) const {
    return static_cast<Pixel>(words[i / per_word] >> (i % per_word * 8 * sizeof(Pixel)));
  }

  [[nodiscard]] __device__ std::uint32_t those_in(Interval<Widened<Pixel>> values) const {
    std::uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < lane_pixels; ++i) bits |= values.holds((*this)[i]) ? 1U << i : 0;
    return bits & usable;
  }
};

/// Reads a lane's column of groups. Outside the panel it reads the nearest group, all masked.
template <class Pixel>
class GroupReader {
 public:
  __device__ GroupReader(ImageView<const Pixel> image, BitmapView usable, int x)
      : inside_(x >= 0 && x < image.shape.width),
        pixels_(image.data + (inside_ ? x : 0)),
        usable_(reinterpret_cast<const std::uint8_t*>(usable.data) +
                (inside_ ? x / lane_pixels : 0)),
        pitch_(static_cast<int>(image.pitch)),
        usable_pitch_(usable.pitch * static_cast<int>(sizeof(Word))),
        last_row_(image.shape.height - 1),
        last_column_(image.shape.width - 1 - (inside_ ? x : 0)),
        aligned_(reinterpret_cast<std::uintptr_t>(image.data) % (lane_pixels * sizeof(Pixel)) ==
                     0 &&
                 image.pitch % lane_pixels == 0) {}

  __device__ Group<Pixel> operator()(int y) const {
    using Vector = Group<Pixel>::Vector;
    const int row = min(max(y, 0), last_row_);
    const Pixel* source = pixels_ + std::int64_t{row} * pitch_;
    Group<Pixel> group{};
    if (aligned_) {
#pragma unroll
      for (std::size_t i = 0; i < sizeof(group.words) / sizeof(Vector); ++i) {
        reinterpret_cast<Vector*>(group.words.data())[i] =
            __ldg(reinterpret_cast<const Vector*>(source) + i);
      }
    } else {
#pragma unroll
      for (int i = 0; i < lane_pixels; ++i) {
        const std::uint32_t bits =
            static_cast<std::make_unsigned_t<Pixel>>(source[min(i, last_column_)]);
        group.words[i / Group<Pixel>::per_word] |=
            bits << (i % Group<Pixel>::per_word * 8 * sizeof(Pixel));
      }
    }
    if (inside_ && row == y) group.usable = __ldg(usable_ + std::int64_t{row} * usable_pitch_);
    return group;
  }

 private:
  bool inside_;
  const Pixel* pixels_;
  const std::uint8_t* usable_;
  int pitch_;
  int usable_pitch_;
  int last_row_;
  int last_column_;
  bool aligned_;
};

struct AddDown {
  __device__ float operator()(float a, float b) const { return __fadd_rd(a, b); }
};
struct AddUp {
  __device__ float operator()(float a, float b) const { return __fadd_ru(a, b); }
};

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

/// Not above the value. Only a negative 32-bit summand can be too long for a float.
template <class Pixel>
__device__ float to_float(Widened<Pixel> value) {
  if constexpr (std::is_same_v<Pixel, std::int32_t>) return __int2float_rd(value);
  return static_cast<float>(value);
}

/// The last seven rows of a lane's columns.
template <class Pixel>
class Columns {
 public:
  /// Replaces the oldest row, which is in `slot`. Returns the bits of the pixels that are summed.
  __device__ std::uint32_t push(const Group<Pixel>& group, Interval<Widened<Pixel>> summed,
                                int slot) {
    std::uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < lane_pixels; ++i) {
      const bool counts = (group.usable >> i & 1) != 0 && summed.holds(group[i]);
      const float value = counts ? to_float<Pixel>(group[i]) : 0;
      const float old = rows_[slot][i];
      rows_[slot][i] = value;
      x_[i] = __fadd_rd(__fadd_rd(x_[i], -old), value);
      y_[i] = __fmaf_ru(value, value, __fmaf_ru(-old, old, y_[i]));
      if (counts) bits |= 1U << i;
    }
    summed_ = summed_ << lane_pixels | bits;
    return bits;
  }

  /// The pixels of the middle row, which is in `slot`, that pass. The whole warp calls this.
  [[nodiscard]] __device__ std::uint32_t screen(const Test& test, std::uint32_t valid,
                                                int slot) const {
    Floats x = across(x_, AddDown{});
    const Floats y = across(y_, AddUp{});
    // Taking every window as full errs towards "maybe", and spares most rows the counting.
    constexpr float reciprocal = 0.9999999F / (window * window);
    bool any = false;
#pragma unroll
    for (int i = 0; i < lane_pixels; ++i) {
      if constexpr (sizeof(Pixel) == 4) x[i] = fmaxf(x[i], 0);  // a rounded 0 may be negative
      any |= y[i] > __fmul_rd(x[i], __fmaf_rd(x[i], reciprocal, test.screen.rough));
    }
    if (__any_sync(all_lanes, any && valid != 0) == 0) return 0;

    const Floats m = across(counts(), AddUp{});
    // A valid pixel too large to be summed is not in the rows, and may always be bright.
    const std::uint32_t unknown =
        test.bright ? ~static_cast<std::uint32_t>(summed_ >> (radius * lane_pixels)) : ~0U;
    std::uint32_t rough = 0;
    std::uint32_t bright = 0;
#pragma unroll
    for (int i = 0; i < lane_pixels; ++i) {
      const float limit = __fmul_rd(x[i], __fmaf_rd(m[i], test.screen.rough, x[i]));
      if (__fmul_ru(m[i], y[i]) > limit) rough |= 1U << i;
      const float excess = __fmaf_ru(m[i], rows_[slot][i], -x[i]);
      const float noise = __fmul_rd(__fmul_rd(test.screen.bright, m[i]), x[i]);
      if (__fmul_ru(excess, fabsf(excess)) >= noise) bright |= 1U << i;
    }
    return valid & rough & (bright | unknown);
  }

 private:
  [[nodiscard]] __device__ Floats counts() const {
    constexpr std::uint64_t first_column = 0x01010101010101;
    Floats m;
#pragma unroll
    for (int i = 0; i < lane_pixels; ++i)
      m[i] = static_cast<float>(__popcll(summed_ & first_column << i));
    return m;
  }

  std::array<Floats, window> rows_{};
  Floats x_{};
  Floats y_{};
  std::uint64_t summed_ = 0;  ///< A byte a row, the newest lowest.
};

template <class Pixel>
__global__ void __launch_bounds__(block_size, 4)
    screen_strips(Batch batch, const Word* usable, PixelClasses<Pixel> classes, Test test,
                  ScreenOutput output) {
  const int frame = static_cast<int>(blockIdx.z);
  const PanelSlot panel = batch.panels[blockIdx.y];
  const Shape shape = panel.area.shape();
  const int strips_across = ceil_div(shape.width, +strip_width);
  const int x = warp_index() % strips_across * strip_width + (lane_index() - 1) * lane_pixels;
  const int top = warp_index() / strips_across * strip_height;
  if (top >= shape.height) return;
  const int rows = min(strip_height, shape.height - top);
  const bool owner = lane_index() > 0 && lane_index() < warp_size - 1 && x < shape.width;

  // This lane's byte in the strip's first row, the same in every stack of bitmaps.
  const BitmapTarget own_bits = batch.bits(output.valid, frame, panel);
  const std::int64_t first_byte =
      (own_bits.row(top) - output.valid) * std::int64_t{sizeof(Word)} + x / lane_pixels;
  const auto store = [&](Word* stack, int row, std::uint32_t bits) {
    reinterpret_cast<std::uint8_t*>(stack)[first_byte + row * own_bits.pitch * int{sizeof(Word)}] =
        bits;
  };
  const auto owns = [&](int row) { return owner && row >= 0 && row < rows; };

  const GroupReader<Pixel> read(batch.pixels<Pixel>(frame, panel), batch.bits(usable, 0, panel), x);
  Group<Pixel> next = read(top - radius);
  Group<Pixel> after_next = read(top - radius + 1);
  Columns<Pixel> columns;
  std::uint32_t valid_rows = 0;  // a byte a row, the newest lowest
  PixelTally tally;

  for (int first = -radius; first < rows + radius; first += window) {
#pragma unroll
    for (int slot = 0; slot < window; ++slot) {
      const int row = first + slot;
      const Group<Pixel> group = next;
      next = after_next;
      after_next = read(top + row + 2);

      std::uint32_t valid = columns.push(group, classes.summed, slot);
      std::uint32_t saturated = 0;
      if (valid != group.usable) {
        if constexpr (sizeof(Pixel) == 4) valid = group.those_in(classes.valid);
        saturated = group.those_in(classes.saturated);
      }
      if (owns(row)) {
        store(output.valid, row, valid);
        if (output.saturated != nullptr) store(output.saturated, row, saturated);
        tally.valid += __popc(valid);
        tally.saturated += __popc(saturated);
      }
      valid_rows = valid_rows << lane_pixels | valid;

      const int middle = row - radius;
      std::uint32_t candidates = owns(middle) ? valid_rows >> (radius * lane_pixels) : 0;
      if (test.enabled)
        candidates = columns.screen(test, candidates, (slot + window - radius) % window);
      if (owns(middle)) store(output.candidates, middle, candidates);
    }
  }
  tally = {.valid = warp_sum(tally.valid), .saturated = warp_sum(tally.saturated)};
  if (lane_index() != 0) return;
  atomicAdd(&output.tallies[frame].valid, tally.valid);
  if (tally.saturated != 0) atomicAdd(&output.tallies[frame].saturated, tally.saturated);
}

}  // namespace

void screen_async(const Batch& batch, const Word* usable, const Plan& plan,
                  const ScreenOutput& output, cudaStream_t stream) {
  const Test test{.screen = Screen(plan.rule),
                  .enabled = plan.rule.kernel == Radius{radius, radius},
                  .bright = plan.algorithm == Algorithm::dispersion};
  const int strips = ceil_div(batch.largest_panel.width, strip_width) *
                     ceil_div(batch.largest_panel.height, strip_height);
  const dim3 grid(blocks_for_warps(strips), batch.panel_count, batch.images.frames);
  with_pixel_type(batch.images.first.type, [&]<class Pixel>(Pixel) {
    screen_strips<Pixel><<<grid, block_size, 0, stream>>>(
        batch, usable, PixelClasses<Pixel>(plan.range), test, output);
  });
  check_launch();
}

}  // namespace braggart::gpu
