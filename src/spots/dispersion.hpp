/// The rules of the two dispersion algorithms, for host and device.
///
/// Window sums are exact integers. The tests take them to double precision in the order that DIALS
/// does; the build forbids fused multiply-adds, so every back end rounds alike.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/portable.hpp"
#include "braggart/settings.hpp"
#include "frame/bitmap.hpp"

namespace braggart {

/// The count m, sum x and sum of squares y of the pixels in a window.
class WindowSums {
 public:
  WindowSums() = default;

  /// Of one pixel if it `counts`, else of none.
  BRAGGART_HOST_DEVICE WindowSums(std::int32_t value, bool counts) {
    const std::int32_t term = value & -std::int32_t{counts};  // no branch
    count_and_sum_ = term + one_pixel * std::int64_t{counts};
    squares_ = static_cast<std::uint64_t>(std::int64_t{term} * term);
  }

  WindowSums(int count, std::int64_t sum, std::uint64_t squares)
      : count_and_sum_(sum + one_pixel * count), squares_(squares) {}

  BRAGGART_HOST_DEVICE WindowSums& operator+=(const WindowSums& other) {
    count_and_sum_ += other.count_and_sum_;
    squares_ += other.squares_;
    return *this;
  }
  BRAGGART_HOST_DEVICE WindowSums& operator-=(const WindowSums& other) {
    count_and_sum_ -= other.count_and_sum_;
    squares_ -= other.squares_;
    return *this;
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE int count() const {
    return static_cast<int>((count_and_sum_ + one_pixel / 2) >> sum_bits);
  }
  [[nodiscard]] BRAGGART_HOST_DEVICE std::int64_t sum() const {
    return count_and_sum_ - count() * one_pixel;
  }
  [[nodiscard]] BRAGGART_HOST_DEVICE std::uint64_t squares() const { return squares_; }

 private:
  // The largest window has 69 x 69 pixels, so its count needs 13 bits and its sum 45.
  static constexpr int sum_bits = 48;
  static constexpr std::int64_t one_pixel = std::int64_t{1} << sum_bits;
  alignas(16) std::int64_t count_and_sum_ = 0;
  std::uint64_t squares_ = 0;
};

/// What can be asked about a pixel.
enum class Question : std::uint8_t {
  strong,      ///< All of `dispersion`.
  rough,       ///< The first step of `dispersion_extended`,
  stands_out,  ///< and its last. The pixels that this is asked about enter no window.
};

BRAGGART_HOST_DEVICE inline Radius window_for(Question question, Radius kernel) {
  return question == Question::stands_out ? Radius{.x = kernel.x + 2, .y = kernel.y + 2} : kernel;
}

struct DispersionRule {
  Radius kernel;
  double sigma_background = 0;
  double sigma_strong = 0;
  double global_threshold = 0;
  double gain = 1;
  bool has_gain = false;  ///< DIALS arranges the rough test differently then, even for a gain of 1.
  int min_count = 0;

  DispersionRule() = default;
  explicit DispersionRule(const Dispersion& settings);
  bool operator==(const DispersionRule&) const = default;

  /// Whether the window varies more than Poisson noise would.
  [[nodiscard]] BRAGGART_HOST_DEVICE bool is_rough(const WindowSums& window) const {
    if (window.count() < min_count || window.sum() < 0) return false;
    const double m = window.count();
    const auto x = static_cast<double>(window.sum());
    const auto y = static_cast<double>(window.squares());
    const double spread = std::sqrt(2 * (m - 1));
    if (has_gain) return m * y - x * x > gain * x * (m - 1 + sigma_background * spread);
    return m * y - x * x - x * (m - 1) > x * sigma_background * spread;
  }

  /// The verdict of `dispersion` on a valid pixel.
  [[nodiscard]] BRAGGART_HOST_DEVICE bool is_strong(double value, const WindowSums& window) const {
    if (value <= global_threshold || !is_rough(window)) return false;
    const double m = window.count();
    const auto x = static_cast<double>(window.sum());
    return m * value - x > sigma_strong * std::sqrt(gain * x * m);
  }

  /// The verdict of `dispersion_extended` on a core pixel, given the pixels around it that are not.
  [[nodiscard]] BRAGGART_HOST_DEVICE bool stands_out(double value, const WindowSums& around) const {
    if (value <= global_threshold || around.sum() < 0) return false;
    const double mean = around.count() < 2 ? 0 : static_cast<double>(around.sum()) / around.count();
    return value >= mean + sigma_strong * std::sqrt(gain * mean);
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE bool answer(Question question, double value,
                                                 const WindowSums& window) const {
    if (question == Question::rough) return is_rough(window);
    return question == Question::strong ? is_strong(value, window) : stands_out(value, window);
  }

  /// A pixel is core when all within this Chebyshev distance are rough or masked.
  [[nodiscard]] BRAGGART_HOST_DEVICE int erosion() const {
    return (kernel.x < kernel.y ? kernel.x : kernel.y) - 1;
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE int window_pixels() const {
    return (2 * kernel.x + 1) * (2 * kernel.y + 1);
  }
};

/// Constants for a cheap test that passes every pixel the rule does, and few others. Both are a
/// little too small, to absorb the rule's own rounding.
struct Screen {
  /// A rough window has y - x^2 / m > rough * x, whatever its count m.
  float rough = 0;
  /// A strong pixel of `dispersion` has (v - x / m)^2 > bright * x / m.
  float bright = 0;

  explicit Screen(const DispersionRule& rule);
};

/// One word of the bitmap of core pixels. `rough` holds the valid pixels that are rough.
BRAGGART_HOST_DEVICE inline Word core_word(BitmapView valid, BitmapView rough, int index, int y,
                                           int erosion) {
  const Word candidates = rough.row(y)[index];
  if (candidates == 0) return 0;

  // Smooth pixels of the rows in reach: in this word and in its two neighbours.
  Word left = 0;
  Word middle = 0;
  Word right = 0;
  const int last_index = valid.shape.width / word_bits;
  for (int step = -erosion; step <= erosion; ++step) {
    const int row = std::clamp(y + step, 0, valid.shape.height - 1);
    const auto smooth = [&](int i) { return valid.row(row)[i] & ~rough.row(row)[i]; };
    left |= smooth(std::max(index - 1, 0));
    middle |= smooth(index);
    right |= smooth(std::min(index + 1, last_index));
  }
  if (index == 0) left = 0;
  if (index == last_index) right = 0;

  Word near_smooth = middle;
  for (int step = 1; step <= erosion; ++step) {
    near_smooth |= middle << step | left >> (word_bits - step);
    near_smooth |= middle >> step | right << (word_bits - step);
  }
  return candidates & ~near_smooth;
}

}  // namespace braggart
