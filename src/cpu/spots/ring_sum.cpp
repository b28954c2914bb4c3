// A tile is copied as 16-bit values, from which the slots of a ring are gathered and summed in
// vectors. That serves slots of small counts, which are nearly all. The others go a pixel at a
// time, in wide integers.

#include "cpu/spots/ring_sum.hpp"

#include <array>
#include <cstring>
#include <numeric>

#include "spots/rings/pixels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spots/ring_sum.cpp"
#include <hwy/foreach_target.h>
// after foreach_target.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace braggart::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Pixel>
void sum_pixels(const RingSumJob& job, const SlotReader<Pixel>& reader, int index) {
  const RingView& table = job.table;
  const Slot slot = table.slots[index];
  const ImageView<const Pixel> tile = job.frame.as<Pixel>().crop(table.tiles[slot.tile].area);
  typename SlotReader<Pixel>::State state;
  for (int i = 0; i < slot.count; ++i) {
    const auto [x, y] = TilePlace(table, index, i);
    const Correction correction =
        table.corrections != nullptr
            ? table.corrections[static_cast<std::size_t>(index) * table.slot_pitch + i]
            : Correction{};
    reader.template add<true>(state, tile.row(y)[x], true, correction.weight, correction.inverse);
  }
  state.sums.template add_to<PlainUpdate>(job.sums[slot.ring]);
  const Extremes<Pixel> extremes = reader.extremes(state);
  if (!job.ranges.empty()) job.ranges[index] = {extremes.least, extremes.greatest};
}

#if HWY_TARGET != HWY_SCALAR

using Ints = hn::ScalableTag<std::int32_t>;
using Vector = hn::Vec<Ints>;
constexpr Ints ints;
constexpr int lanes = static_cast<int>(hn::MaxLanes(ints));

/// Values of this size or more are not summed in vectors. It stands for them, and for saturated
/// ones.
constexpr std::int16_t large = 1 << 13;
constexpr std::int16_t masked = -large;

/// With this many slots, a lane's squares fit in 31 bits and its corrected squares in 64.
constexpr int slots_at_once = std::min(lanes, 8);

using SmallTile = std::array<std::int16_t, tile_pitch * tile_shape.height>;

/// Returns whether the tile has a large value.
template <class Pixel>
bool copy_tile(ImageView<const Pixel> part, const PixelRange& range, SmallTile& tile) {
  using Values = Interval<Pixel>;
  const Values measured = Values::within(range.low, range.ceiling);
  const Values small = Values::within(std::max<std::int64_t>(range.low, 1 - large),
                                      std::min<std::int64_t>(range.high, large - 1));
  std::int16_t greatest = masked;
  for (int y = 0; y < part.shape.height; ++y) {
    const Pixel* HWY_RESTRICT source = part.row(y);
    std::int16_t* HWY_RESTRICT target = &tile[y * tile_pitch];
    for (int x = 0; x < part.shape.width; ++x) {
      const std::int16_t other = measured.holds(source[x]) ? large : masked;
      target[x] = small.holds(source[x]) ? static_cast<std::int16_t>(source[x]) : other;
      greatest = std::max(greatest, target[x]);
    }
  }
  return greatest == large;
}

/// Asks for a slot's share of a tile, as the processor does not follow so many rows by itself.
template <class Pixel>
HWY_INLINE void prefetch_share(ImageView<const Pixel> part, int slot) {
  constexpr int shares_in_a_row = tile_shape.width / full_slot;
  const Pixel* row = part.row(std::min(slot / shares_in_a_row, part.shape.height - 1));
  const int first = slot % shares_in_a_row * full_slot;
  for (int x = full_slot - 1; x >= 0; x -= static_cast<int>(64 / sizeof(Pixel)))
    __builtin_prefetch(row + std::min(first + x, part.shape.width - 1), 0, 2);
}

/// Plain loads, as the gather instructions of many processors are slower.
HWY_INLINE void gather(const SmallTile& tile, const std::uint16_t* HWY_RESTRICT offsets,
                       std::int16_t* HWY_RESTRICT target) {
  __builtin_prefetch(offsets + 32 * full_slot);
#pragma GCC unroll 8
  for (int first = 0; first < full_slot; first += 4) {
    std::uint64_t four = 0;
    std::memcpy(&four, offsets + first, sizeof(four));
    for (int i = 0; i < 4; ++i) target[first + i] = tile[four >> 16 * i & 0xFFFF];
  }
}

HWY_INLINE Vector load_widened(const std::int16_t* values) {
  return hn::PromoteTo(ints, hn::Load(hn::Rebind<std::int16_t, Ints>(), values));
}

HWY_INLINE SlotRange range_of(const std::int16_t* slot) {
  Vector least = hn::Set(ints, large);
  Vector greatest = hn::Set(ints, masked);
  for (int i = 0; i < full_slot; i += lanes) {
    const Vector values = load_widened(slot + i);
    least = hn::IfThenElse(hn::Gt(values, hn::Set(ints, masked)), hn::Min(least, values), least);
    greatest = hn::Max(greatest, values);
  }
  return {.least = hn::GetLane(hn::MinOfLanes(ints, least)),
          .greatest = hn::GetLane(hn::MaxOfLanes(ints, greatest))};
}

/// The sum of the lanes, in a type that may be wider than theirs.
template <class Total, class Tag>
HWY_INLINE Total total(Tag tag, hn::Vec<Tag> parts) {
  std::array<hn::TFromD<Tag>, hn::MaxLanes(Tag())> each;
  hn::StoreU(parts, tag, each.data());
  return std::accumulate(each.begin(), each.end(), Total{});
}

/// Sums the first `count` pixels of slots that follow each other. `corrections` may be null.
HWY_INLINE SlotSums<std::int16_t> sum_vectors(const std::int16_t* pixels, int count,
                                              const Correction* corrections) {
  const hn::Repartition<std::int64_t, Ints> longs;
  const hn::RebindToUnsigned<decltype(longs)> sizes;
  const hn::RebindToUnsigned<Ints> words;
  const auto odd_lanes = [&](Vector vector) HWY_ATTR {
    return hn::BitCast(ints, hn::ShiftRight<32>(hn::BitCast(sizes, vector)));
  };
  Vector counts = hn::Zero(ints);
  Vector sum = hn::Zero(ints);
  Vector squares = hn::Zero(ints);
  Vector weights = hn::Zero(ints);
  auto corrected = hn::Zero(longs);
  auto corrected_squares = hn::Zero(sizes);
  for (int i = 0; i < count; i += lanes) {
    const Vector gathered = load_widened(pixels + i);
    const Vector valid = hn::VecFromMask(ints, hn::Gt(gathered, hn::Set(ints, masked)));
    const Vector values = hn::And(valid, gathered);
    counts = hn::Sub(counts, valid);
    sum = hn::Add(sum, values);
    squares = hn::Add(squares, hn::Mul(values, values));
    if (corrections != nullptr) {
      __builtin_prefetch(corrections + i + 16 * full_slot);
      const auto both = hn::LoadU(words, reinterpret_cast<const std::uint32_t*>(corrections + i));
      weights =
          hn::Add(weights, hn::And(hn::And(valid, hn::Set(ints, 0xFFFF)), hn::BitCast(ints, both)));
      const Vector inverses = hn::BitCast(ints, hn::ShiftRight<16>(both));
      const auto even = hn::MulEven(values, inverses);
      const auto odd = hn::MulEven(odd_lanes(values), odd_lanes(inverses));
      const auto square = [&](auto term) HWY_ATTR {
        return hn::BitCast(sizes, hn::MulEven(hn::BitCast(ints, term), hn::BitCast(ints, term)));
      };
      corrected = hn::Add(corrected, hn::Add(even, odd));
      corrected_squares = hn::Add(corrected_squares, hn::Add(square(even), square(odd)));
    }
  }
  return {.corrected_squares = total<__uint128_t>(sizes, corrected_squares),
          .squares = total<std::uint64_t>(ints, squares),
          .corrected = total<std::int64_t>(longs, corrected),
          .sum = hn::GetLane(hn::SumOfLanes(ints, sum)),
          .count = static_cast<std::uint32_t>(hn::GetLane(hn::SumOfLanes(ints, counts))),
          .weight = static_cast<std::uint32_t>(hn::GetLane(hn::SumOfLanes(ints, weights)))};
}

/// Returns the slot after the tile's last.
template <class Pixel>
int sum_tile(const RingSumJob& job, const SlotReader<Pixel>& reader, const Tile& tile,
             SmallTile& pixels) {
  const RingView& table = job.table;
  const bool has_large = copy_tile(job.frame.as<Pixel>().crop(tile.area), job.range, pixels);
  const bool needs_ranges = has_large || !job.ranges.empty();
  const int end = static_cast<int>(tile.first_slot + tile.slots);
  const ImageView<const Pixel> next_part = job.frame.as<Pixel>().crop(
      table.tiles[table.slots[std::min(end, table.slot_count - 1)].tile].area);
  // One vector more, for the padding after the last pixel.
  alignas(64) std::array<std::int16_t, slots_at_once * full_slot + lanes> gathered;
  for (int index = static_cast<int>(tile.first_slot); index < end;) {
    const int first = index;
    const std::uint16_t ring = table.slots[first].ring;
    const int limit = std::min(end, first + slots_at_once);
    int count = 0;  // only the last slot of a ring is not full
    for (; index < limit && table.slots[index].ring == ring; ++index) {
      gather(pixels, table.offsets + static_cast<std::size_t>(index) * full_slot, &gathered[count]);
      count += table.slots[index].count;
      prefetch_share(next_part, index - static_cast<int>(tile.first_slot));
    }
    for (int slot = first; needs_ranges && slot < index; ++slot) {
      std::int16_t* values = &gathered[(slot - first) * full_slot];
      const SlotRange range = range_of(values);
      if (!job.ranges.empty()) job.ranges[slot] = range;
      if (range.greatest != large) continue;
      sum_pixels(job, reader, slot);
      std::fill_n(values, full_slot, masked);
    }
    std::fill_n(&gathered[count], lanes, masked);
    const Correction* corrections = table.corrections;
    if (corrections != nullptr) corrections += static_cast<std::size_t>(first) * full_slot;
    sum_vectors(gathered.data(), count, corrections).add_to<PlainUpdate>(job.sums[ring]);
  }
  return end;
}

#endif

template <class Pixel>
void sum_as(const RingSumJob& job) {
  const RingView& table = job.table;
  const SlotReader<Pixel> reader(job.range);
  int index = 0;
#if HWY_TARGET != HWY_SCALAR
  SmallTile pixels{};
  while (table.slot_pitch == full_slot && index < table.slot_count)
    index = sum_tile(job, reader, table.tiles[table.slots[index].tile], pixels);
#endif
  for (; index < table.slot_count; ++index) sum_pixels(job, reader, index);
}

[[maybe_unused]] void sum_frame(const RingSumJob& job) {
  with_pixel_type(job.frame.type, []<class Pixel>(Pixel) { return &sum_as<Pixel>; })(job);
}

}  // namespace
}  // namespace braggart::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void braggart::cpu::sum_rings(const RingSumJob& job, Simd simd) {
  BRAGGART_FOR_SIMD(simd, sum_frame)(job);
}
#endif
