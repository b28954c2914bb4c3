/// Maps of a module's pixels, on which a sweep stamps the places of its hits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "hits/cpu/order.hpp"

namespace braggart::cpu {

/// The memory of a thread's map. Stamps only rise, so that it need not be cleared.
struct Stamps {
  std::vector<std::uint32_t> pixels;
  std::uint32_t next = 1;

  /// Returns the first of so many new stamps. They stay below 2^31.
  std::uint32_t take(std::size_t count) {
    if (count > INT32_MAX - next) {
      std::ranges::fill(pixels, 0);
      next = 1;
    }
    return std::exchange(next, next + count);
  }
};

/// Every pixel of a group's box, and a margin.
class DensePixels {
 public:
  static bool suits(const HitGroup& group) {
    const std::int64_t width = side(group.x0, group.x1);
    const std::int64_t height = side(group.y0, group.y1);
    return std::max(width, height) <= UINT16_MAX && width * height <= 1 << 22;
  }

  DensePixels(const HitGroup& group, std::vector<std::uint32_t>& room)
      : x0_(group.x0 - 1), y0_(group.y0 - 1), pitch_(side(group.x0, group.x1)) {
    room.resize(std::max<std::size_t>(room.size(), pitch_ * side(group.y0, group.y1)));
    stamps_ = room.data();
  }

  /// Gives the stamp at an offset from the hit.
  [[nodiscard]] auto around(const OrderedHit& hit) const {
    std::uint32_t* own = &stamps_[static_cast<std::uint16_t>(hit.y - y0_) * pitch_ +
                                  static_cast<std::uint16_t>(hit.x - x0_)];
    return [own, pitch = pitch_](int dx, int dy) -> std::uint32_t& { return own[dy * pitch + dx]; };
  }

  void prefetch(const OrderedHit& hit) const {
    const auto at = around(hit);
    for (int dy = -1; dy <= 1; ++dy) __builtin_prefetch(&at(0, dy));
  }

 private:
  static std::int64_t side(std::int64_t low, std::int64_t high) { return high - low + 3; }

  std::uint16_t x0_;
  std::uint16_t y0_;
  std::int64_t pitch_;
  std::uint32_t* stamps_;
};

/// For a box that is too large for that.
template <class Hits>
struct SparsePixels {
  const Hits& hits;
  std::unordered_map<std::uint64_t, std::uint32_t> stamps;
  std::uint32_t none = 0;

  static void prefetch(const OrderedHit& /*hit*/) {}

  auto around(const OrderedHit& ordered) {
    return [this, hit = hits[ordered.index]](int dx, int dy) -> std::uint32_t& {
      const std::uint64_t key = std::uint64_t{static_cast<std::uint32_t>(hit.y + dy)} << 32 |
                                static_cast<std::uint32_t>(hit.x + dx);
      return (dx == 0 && dy == 0) || stamps.contains(key) ? stamps[key] : none;
    };
  }
};

}  // namespace braggart::cpu
