// A warp walks down a strip with eight pixels a lane and the last seven rows in registers. It keeps
// running column sums and adds its neighbours' with shuffles; the two outer lanes only lend theirs.
//
// The sums are floats, which run twice as fast as integers and hold any background. Every operation
// rounds towards "maybe": x down and y up. So the bounds are sure whatever the values. Every window
// is taken as full, which also errs towards "maybe" and spares the counting.
//
// The loop is unrolled seven times to keep the rows in registers, so its body must stay small
// enough for the instruction cache. It is built for the default 7 x 7 window; with another, every
// valid pixel is a candidate.

#include <array>

#include "cuda/screen.hpp"
#include "cuda/stride.cuh"
#include "cuda/warp.cuh"

namespace braggart::gpu {
namespace {

constexpr int radius = 3;
constexpr int window = 2 * radius + 1;
constexpr int lane_pixels = 8;  // a byte of a bitmap
constexpr int strip_width = (warp_size - 2) * lane_pixels;
constexpr int strip_height = 10 * window - 2 * radius;

constexpr int rows_prefetched = 3;

using Floats = std::array<float, lane_pixels>;

struct Test {
  Screen screen;
  std::uint32_t always;  ///< Bits that pass whatever the sums.
  bool bright;           ///< Also rule out pixels that are not bright.
};

/// Whether 0 <= index < count.
__device__ bool is_below(int index, int count) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(count);
}

/// A lane's column of a bitmap.
template <class Element>
__device__ auto bytes_of(BasicBitmapView<Element> bitmap, int x) {
  using Byte = std::conditional_t<std::is_const_v<Element>, const std::uint8_t, std::uint8_t>;
  return Stride(reinterpret_cast<Byte*>(bitmap.data) + x / lane_pixels,
                bitmap.pitch * sizeof(Word));
}

/// A lane's pixels of one row as they lie in memory, and their bits of the static mask.
template <class Pixel>
struct Group {
  static constexpr int per_word = 4 / sizeof(Pixel);
  static constexpr int pixel_bits = 8 * sizeof(Pixel);

  std::array<std::uint32_t, lane_pixels / per_word> words;
  std::uint32_t usable;

  __device__ Widened<Pixel> operator[](int i) const {
    return static_cast<Pixel>(words[i / per_word] >> (i % per_word * pixel_bits));
  }

  [[nodiscard]] __device__ std::uint32_t those_in(Interval<Widened<Pixel>> values) const {
    std::uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < lane_pixels; ++i) bits |= values.holds((*this)[i]) ? 1U << i : 0;
    return bits & usable;
  }

  [[nodiscard]] __device__ Widened<Pixel> largest() const {
    Widened<Pixel> result = (*this)[0];
#pragma unroll
    for (int i = 1; i < lane_pixels; ++i) result = max(result, (*this)[i]);
    return result;
  }
};

/// Reads a lane's groups in pieces of type `Piece`. Those outside the panel are all masked.
template <class Pixel, class Piece>
class GroupReader {
 public:
  __device__ GroupReader(ImageView<const Pixel> image, BitmapView usable, int x)
      : pixels_(image.data + x, image.pitch),
        usable_(bytes_of(usable, x)),
        height_(x >= 0 && x < image.shape.width ? image.shape.height : 0) {}

  __device__ void read(int y, Group<Pixel>& group) const {
    group.usable = 0;
    if (!is_below(y, height_)) return;
    group.usable = __ldg(usable_[y]);
    load(pixels_[y], group.words);
    // Registers hold only two rows ahead, which is too few to cover the latency of memory.
    if (is_below(y + rows_prefetched, height_))
      asm("prefetch.global.L2 [%0];" ::"l"(pixels_[y + rows_prefetched]));
  }

 private:
  template <std::size_t count>
  __device__ void load(const Pixel* pixels, std::array<std::uint32_t, count>& words) const {
    std::array<Piece, sizeof(words) / sizeof(Piece)> pieces;
#pragma unroll
    for (std::size_t i = 0; i < pieces.size(); ++i)
      pieces[i] = __ldg(reinterpret_cast<const Piece*>(pixels) + i);
    memcpy(&words, &pieces, sizeof(words));
  }

  Stride<const Pixel> pixels_;
  Stride<const std::uint8_t> usable_;
  int height_;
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
__device__ float to_float(std::int32_t value) {
  return std::is_same_v<Pixel, std::int32_t> ? __int2float_rd(value) : __int2float_rn(value);
}

/// Shifts a bit in from the right: 1 if the value is negative.
__device__ std::uint32_t push_sign(std::uint32_t bits, float value) {
  return __funnelshift_l(__float_as_uint(value), bits, 1);
}

/// The last seven rows of a lane's columns.
template <class Pixel>
class Columns {
 public:
  /// Replaces the oldest row, which is in `slot`, by the pixels that `summed` picks.
  __device__ void push(const Group<Pixel>& group, std::uint32_t summed, int slot) {
#pragma unroll
    for (int i = 0; i < lane_pixels; ++i) {
      const float value = (summed >> i & 1) != 0 ? to_float<Pixel>(group[i]) : 0;
      const float old = rows_[slot][i];
      rows_[slot][i] = value;
      // Sums of narrow pixels are exact, and rounding down would turn 1 - 1 into -0.
      x_[i] = sizeof(Pixel) < 4 ? x_[i] - old + value : __fadd_rd(__fadd_rd(x_[i], -old), value);
      y_[i] = __fmaf_ru(value, value, __fmaf_ru(-old, old, y_[i]));
    }
  }

  /// The pixels of the middle row, which is in `slot`, that pass. The whole warp calls this.
  [[nodiscard]] __device__ std::uint32_t screen(const Test& test, int slot) const {
    constexpr float reciprocal = 0.9999999F / (window * window);
    Floats x = across(x_, AddDown{});
    const Floats y = across(y_, AddUp{});
    std::uint32_t rough = 0;
#pragma unroll
    for (int i = lane_pixels - 1; i >= 0; --i) {
      if constexpr (sizeof(Pixel) == 4) x[i] = fmaxf(x[i], 0);  // a rounded 0 may be negative
      // Rounded to nearest, which keeps the sign, and gives +0 for an empty window.
      rough =
          push_sign(rough, __fmaf_rn(x[i], __fmaf_rd(x[i], reciprocal, test.screen.rough), -y[i]));
    }
    if (rough == 0 || !test.bright) return rough;

    std::uint32_t bright = 0;
#pragma unroll
    for (int i = lane_pixels - 1; i >= 0; --i) {
      const float mean = __fmul_rd(x[i], reciprocal);
      const float excess = __fadd_ru(rows_[slot][i], -mean);
      bright =
          push_sign(bright, __fmaf_rd(-excess, fabsf(excess), __fmul_rd(test.screen.bright, mean)));
    }
    return rough & bright;
  }

 private:
  std::array<Floats, window> rows_{};
  Floats x_{};
  Floats y_{};
};

/// Whether a pixel that is not summed may still be valid or saturated.
template <class Pixel>
__device__ bool may_have_more(const Group<Pixel>& group, const PixelClasses<Pixel>& classes) {
  return classes.any_above_summed && group.largest() >= classes.summed.high;
}

/// The whole warp calls this.
__device__ void add_up(PixelTally own, PixelTally& total) {
  own = {.valid = warp_sum(own.valid), .saturated = warp_sum(own.saturated)};
  if (lane_index() != 0) return;
  atomicAdd(&total.valid, own.valid);
  if (own.saturated != 0) atomicAdd(&total.saturated, own.saturated);
}

/// The valid pixels of a group in the low byte, and the saturated ones in the next.
template <class Pixel>
__device__ __noinline__ std::uint32_t classify(Group<Pixel> group, PixelClasses<Pixel> classes) {
  return group.those_in(classes.valid) | group.those_in(classes.saturated) << lane_pixels;
}

template <class Pixel, class Piece>
__global__ void __launch_bounds__(block_size, sizeof(Pixel) < 4 ? 4 : 3)
    screen_strips(Batch batch, const Word* usable, PixelClasses<Pixel> classes, Test test,
                  ScreenOutput output) {
  const int frame = static_cast<int>(blockIdx.z);
  const PanelSlot panel = batch.panels[blockIdx.y];
  const Shape shape = panel.area.shape();
  const int strips_across = ceil_div(shape.width, +strip_width);
  const int strip = uniform(warp_index());
  const int x = strip % strips_across * strip_width + (lane_index() - 1) * lane_pixels;
  const int top = strip / strips_across * strip_height;
  if (top >= shape.height) return;
  const int rows = min(strip_height, shape.height - top);
  const bool lends = lane_index() == 0 || lane_index() == warp_size - 1 || x >= shape.width;
  const int own_rows = lends ? 0 : rows;
  const auto strip_bytes = [&](Word* stack) {
    return bytes_of(batch.bits(stack, frame, panel).part(top, {}), x);
  };
  const Stride valid_bytes = strip_bytes(output.valid);
  const Stride candidate_bytes = strip_bytes(output.candidates);

  const GroupReader<Pixel, Piece> reader(batch.pixels<Pixel>(frame, panel),
                                         batch.bits(usable, 0, panel), x);
  std::array<Group<Pixel>, 2> ahead{};
  reader.read(top - radius, ahead[0]);
  reader.read(top - radius + 1, ahead[1]);
  Columns<Pixel> columns;
  std::uint32_t valid_rows = 0;  // a byte a row, the newest lowest
  PixelTally tally;
  const auto note_saturated = [&](int row, std::uint32_t bits) {
    if (!is_below(row, own_rows)) return;
    tally.saturated += __popc(bits);
    if (output.saturated != nullptr) *strip_bytes(output.saturated)[row] = bits;
  };

  for (int first = -radius; first < rows + radius; first += window) {
#pragma unroll
    for (int slot = 0; slot < window; ++slot) {
      const int row = first + slot;
      Group<Pixel>& group = ahead[slot % 2];
      std::uint32_t valid = group.those_in(classes.summed);
      columns.push(group, valid, slot);
      if (valid != group.usable && may_have_more(group, classes)) {
        const std::uint32_t found = classify(group, classes);
        // A valid pixel too large to be summed is not in the rows, and may always be bright.
        test.bright &= valid == (found & 0xFF);
        valid = found & 0xFF;
        note_saturated(row, found >> lane_pixels);
      }
      reader.read(top + row + 2, group);
      valid_rows = valid_rows << lane_pixels | valid;

      const std::uint32_t passed =
          columns.screen(test, (slot + window - radius) % window) | test.always;
      if (is_below(row - radius, own_rows)) {
        valid = valid_rows >> (radius * lane_pixels);
        *valid_bytes[row - radius] = valid;
        *candidate_bytes[row - radius] = valid & passed;
        tally.valid += __popc(valid);
      }
    }
    ahead = {ahead[1], ahead[0]};  // seven is odd
  }
  add_up(tally, output.tallies[frame]);
}

/// The kernel with the widest pieces that every group starts on.
template <class Pixel>
auto kernel_for(const ImageStack& images, const Layout& layout) {
  std::uintptr_t offsets = reinterpret_cast<std::uintptr_t>(images.first.data) |
                           (images.first.pitch | images.frame_pitch) * sizeof(Pixel);
  for (const PanelSlot& panel : layout.panels) offsets |= panel.area.x0 * sizeof(Pixel);
  if constexpr (sizeof(Pixel) > 1) {
    if (offsets % sizeof(uint4) == 0) return screen_strips<Pixel, uint4>;
  }
  if (offsets % sizeof(uint2) == 0) return screen_strips<Pixel, uint2>;
  if (offsets % sizeof(std::uint32_t) == 0) return screen_strips<Pixel, std::uint32_t>;
  return screen_strips<Pixel, std::make_unsigned_t<Pixel>>;
}

}  // namespace

void screen_async(const Batch& batch, const Word* usable, const Plan& plan,
                  const ScreenOutput& output, cudaStream_t stream) {
  const Test test{.screen = Screen(plan.rule),
                  .always = plan.rule.kernel == Radius{radius, radius} ? 0 : ~0U,
                  .bright = plan.algorithm == Algorithm::dispersion};
  const int strips = ceil_div(batch.largest_panel.width, strip_width) *
                     ceil_div(batch.largest_panel.height, strip_height);
  const dim3 grid(blocks_for_warps(strips), batch.panel_count, batch.images.frames);
  with_pixel_type(batch.images.first.type, [&]<class Pixel>(Pixel) {
    const auto kernel = kernel_for<Pixel>(batch.images, plan.layout());
    kernel<<<grid, block_size, 0, stream>>>(batch, usable, PixelClasses<Pixel>(plan.range), test,
                                            output);
  });
  check_launch();
}

}  // namespace braggart::gpu
