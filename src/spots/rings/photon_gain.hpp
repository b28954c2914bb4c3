/// Estimates from a frame's own background how many counts a photon makes, for host and device.
///
/// The variance of photon noise is the gain times its mean. Each of some small patches of the frame
/// takes that ratio as its vote, and the median vote is the estimate. Unlike a whole ring, a patch
/// is seldom touched by a Bragg spot, a shadow or an error in the geometry.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "frame/image.hpp"
#include "spots/rings/table.hpp"

namespace braggart {

inline constexpr Shape gain_patch{.width = 32, .height = 8};
inline constexpr int gain_voters = 128;
inline constexpr int early_voters = 16;
inline constexpr double no_vote = 0;

using GainVotes = std::array<double, gain_voters>;

/// Sums over the valid pixels of a patch. They are taken in one order, so every device rounds
/// alike.
struct PatchSums {
  int count = 0;
  int pairs = 0;  ///< Of valid neighbours in a row.
  double sum = 0;
  double squares = 0;
  double cubes = 0;
  double negative_squares = 0;
  double step_squares = 0;  ///< Of the differences within those pairs.
  double least = 0x1p32;
  double greatest = -0x1p32;

  BRAGGART_HOST_DEVICE void add(double value) {
    const double square = value * value;
    ++count;
    sum += value;
    squares += square;
    cubes += square * value;
    negative_squares += value < 0 ? square : 0;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }

  BRAGGART_HOST_DEVICE void add_step(double step) {
    ++pairs;
    step_squares += step * step;
  }

  /// The gain, which is exactly 1 if the pixels may be photon counts; or `no_vote`.
  [[nodiscard]] BRAGGART_HOST_DEVICE double vote() const {
    // Read noise reaches about as far below zero as above it, and a photon must stand out from it.
    const bool has_photons = greatest > 0 && greatest > -2 * least;
    if (pairs < gain_patch.width * gain_patch.height / 2 || !has_photons) return no_vote;
    const double of_photons = variance() - 2 * negative_squares / count;
    const double by_mean = mean() > 0 ? of_photons / mean() : greatest;
    const double by_skew = gain_by_skew();
    const double gain = std::min(std::max(by_mean, by_skew), greatest);
    // For photon counts, the variance over the mean has a standard deviation of 0.09 about 1.
    if (gain <= 1.25) return 1;
    // Noise leaves neighbours uncorrelated, to within 0.06. A spot or an edge does not.
    const bool has_structure = step_squares / (2 * pairs) < 0.7 * variance();
    // From about 35 photons up, the errors of a flat field would pass for gain. A pedestal looks as
    // bright, but is skewed by three photons or more, which tells it from one hot pixel.
    const bool has_pedestal = by_skew > 0 && count * variance() >= 3 * by_skew * by_skew;
    const bool is_bright = 2 * least > mean() && !has_pedestal;
    return has_structure || is_bright ? no_vote : gain;
  }

 private:
  [[nodiscard]] BRAGGART_HOST_DEVICE double mean() const { return sum / count; }
  [[nodiscard]] BRAGGART_HOST_DEVICE double variance() const {
    return squares / count - mean() * mean();
  }

  /// The third moment over the variance is the gain too, whatever the pedestal. It is far noisier,
  /// so this is 0 unless it is above 2 and the skewness is 5 standard errors above 0.
  [[nodiscard]] BRAGGART_HOST_DEVICE double gain_by_skew() const {
    if (variance() <= 0) return 0;
    const double gain = (cubes / count - mean() * mean() * mean()) / variance() - 3 * mean();
    return gain > std::max(2.0, 0.75 * std::sqrt(variance())) ? gain : 0;
  }
};

template <class Pixel>
struct GainPoll {
  ImageView<const Pixel> frame;
  RingView table;
  PixelRange range;
  double step = 1;  ///< The counts in one unit of a pixel. Votes are in counts.

  /// Voters take their places from a sequence that covers the frame evenly. One whose place is
  /// masked moves on, so that a mask or a resolution limit does not thin them out.
  [[nodiscard]] BRAGGART_HOST_DEVICE double vote_of(int voter) const {
    constexpr int fewest_patches = 16;
    constexpr int tries = 8;
    constexpr int width = gain_patch.width;
    constexpr int height = gain_patch.height;
    if ((frame.shape.width / width) * (frame.shape.height / height) < fewest_patches)
      return no_vote;
    for (int turn = voter; turn < tries * gain_voters; turn += gain_voters) {
      // The steps are 2^32 over the plastic number and over its square.
      const int x = place(turn, 0xC13FA9A9, frame.shape.width - width + 1);
      const int y = place(turn, 0x91E10DA5, frame.shape.height - height + 1);
      if (table.ring_at(x + width / 2, y + height / 2) != no_ring) return sums_at(x, y).vote();
    }
    return no_vote;
  }

 private:
  BRAGGART_HOST_DEVICE static int place(int turn, std::uint32_t step, int places) {
    const std::uint32_t phase = static_cast<std::uint32_t>(turn) * step;
    return static_cast<int>(std::uint64_t{phase} * places >> 32);
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE PatchSums sums_at(int x0, int y0) const {
    constexpr double largest = 1 << 20;  // beyond it, rounding would swamp the third moment
    PatchSums sums;
    for (int y = y0; y < y0 + gain_patch.height; ++y) {
      // A row is fetched before it is summed, so that a GPU waits for its memory only once.
      std::array<Pixel, gain_patch.width> pixels{};
      std::array<int, gain_patch.width> rings{};
      for (int i = 0; i < gain_patch.width; ++i) {
        pixels[i] = frame.row(y)[x0 + i];
        rings[i] = table.ring_at(x0 + i, y);
      }
      double previous = 0;
      bool has_previous = false;
      for (int i = 0; i < gain_patch.width; ++i) {
        const double value = pixels[i] * step;
        const bool is_valid =
            rings[i] != no_ring && range.is_valid(pixels[i]) && std::abs(value) < largest;
        if (is_valid) sums.add(value);
        if (is_valid && has_previous) sums.add_step(value - previous);
        previous = value;
        has_previous = is_valid;
      }
    }
    return sums;
  }
};

/// Whether the early voters agree on photon counts. That settles it, and spares a CPU the others.
BRAGGART_HOST_DEVICE inline bool is_settled_early(const GainVotes& votes) {
  int for_counts = 0;
  int against = 0;
  for (int voter = 0; voter < early_voters; ++voter) {
    for_counts += votes[voter] == 1 ? 1 : 0;
    against += votes[voter] > 1 ? 1 : 0;
  }
  return for_counts >= 6 * (against + 1);
}

/// Whether `gain` is the upper median of the votes. If too few were cast, no gain is, and the frame
/// is taken for photon counts. Each thread of a GPU asks this about its own vote.
BRAGGART_HOST_DEVICE inline bool is_elected(double gain, const GainVotes& votes) {
  constexpr int quorum = 12;
  int cast = 0;
  int lower = 0;
  int equal = 0;
  for (const double vote : votes) {
    if (vote == no_vote) continue;
    ++cast;
    lower += vote < gain ? 1 : 0;
    equal += vote == gain ? 1 : 0;
  }
  return cast >= quorum && lower <= cast / 2 && cast / 2 < lower + equal;
}

}  // namespace braggart
