/// Images in which positions are counted: for each module, one image on each of some pages.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "braggart/image.hpp"

namespace braggart {

class CountStack {
 public:
  /// Without a `sensor` the images grow to hold the positions, up to `longest_side` of the
  /// detector's pixels. Throws a SettingError if one module's images would not fit in memory.
  CountStack(std::optional<Shape> sensor, int longest_side, int subpixels, int pages);

  /// Pixel centres are at integers. A position that no image can hold is counted as outside.
  void add(std::uint64_t module, int page, double x, double y) {
    const double column = (x + 0.5) * subpixels_;
    const double row = (y + 0.5) * subpixels_;
    const bool is_inside = column >= 0 && row >= 0 && column < shape_.width && row < shape_.height;
    if (!is_inside && !grow_to(column, row)) [[unlikely]] {
      ++outside_;
      return;
    }
    if (counts_ == nullptr || module != module_) [[unlikely]]
      turn_to(module);
    const std::size_t line = static_cast<std::size_t>(page) * room_.height + static_cast<int>(row);
    std::uint32_t* count = &counts_[line * room_.width + static_cast<int>(column)];
    __builtin_prefetch(count, 1);
    raise(std::exchange(waiting_[turn_++ % waiting_.size()], count));
  }

  /// Gives empty images to the chips below the highest that have none, and to chip 0. It does
  /// nothing if the modules cannot be a Timepix's chips.
  void add_absent_chips();

  /// That of a page, on which the modules lie one below the other in the order of their keys.
  [[nodiscard]] Shape shape() const;

  [[nodiscard]] std::vector<std::uint32_t> page(int number);
  [[nodiscard]] std::int64_t outside() const { return outside_; }

 private:
  static void raise(std::uint32_t* count) {
    if (count != nullptr && ++*count == 0) [[unlikely]]
      refuse_overflow();
  }

  void raise_waiting();
  bool grow_to(double column, double row);
  void turn_to(std::uint64_t module);
  void demand_memory(Shape room, std::size_t modules) const;
  [[noreturn]] static void refuse_overflow();

  int subpixels_;
  int pages_;
  double longest_side_;  ///< 0 if the images do not grow.
  Shape shape_;          ///< Of one module's image.
  Shape room_;           ///< The same as it is stored, with room to grow.
  std::map<std::uint64_t, std::vector<std::uint32_t>> modules_;
  std::uint64_t module_ = 0;         ///< The last that was counted on,
  std::uint32_t* counts_ = nullptr;  ///< and its images.
  std::int64_t outside_ = 0;
  /// Counts lie all over memory, so each is raised only once it has had time to reach the cache.
  std::array<std::uint32_t*, 32> waiting_{};
  std::size_t turn_ = 0;
};

}  // namespace braggart
