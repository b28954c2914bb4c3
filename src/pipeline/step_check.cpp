#include "pipeline/step_check.hpp"

#include "base/fail.hpp"
#include "cpu/decode/decode.hpp"

namespace braggart {
namespace {

/// Of the pixels that are measured, in counts.
struct FloatTally {
  std::size_t all = 0;
  std::size_t rounded_to_zero = 0;
  std::size_t too_large = 0;
  std::size_t small_positive = 0;  ///< Under half a count.
  std::size_t small_negative = 0;
  float greatest = 0;

  void add(float value, const FixedPoint& fixed) {
    const float steps = std::fabs(value * fixed.steps_per_count);
    if (std::isnan(value) || value < fixed.low || value > std::min(fixed.high, fixed.ceiling))
      return;
    ++all;
    rounded_to_zero += steps > 0 && steps <= 0.5F ? 1 : 0;
    too_large += steps >= FixedPoint::most_steps ? 1 : 0;
    small_positive += value > 0 && value < 0.5F ? 1 : 0;
    small_negative += value < 0 && value > -0.5F ? 1 : 0;
    greatest = std::max(greatest, value);
  }

  /// Read noise lies on both sides of zero, whereas a frame that was normalised does not.
  [[nodiscard]] bool is_normalised() const {
    constexpr std::size_t few = 256;
    return greatest < 1.5F && small_positive > 4 * small_negative + few;
  }
};

}  // namespace

void check_step(const EncodedFrame& frame, const Units& units, const Settings& settings,
                FrameHeader& header) {
  if (frame.type != PixelType::float32) return;
  Image image;
  if (!cpu::Decoder(frame, image, cpu::available_simd().front()).finish()) return;
  FloatTally tally;
  for (int y = 0; y < frame.shape.height; ++y) {
    for (const float value : std::span(image.view().as<float>().row(y), frame.shape.width))
      tally.add(value / units.conversion.divisor, units.conversion.fixed);
  }
  if (tally.is_normalised() && counts_photons(settings) &&
      !photon_gain(*header.detector, settings)) {
    fail("the pixels are fractions of one count, so no photon can be told; give {} or {}",
         option("gain"), option("counts_per_photon"));
  }
  const auto warn = [&](std::string_view fault) {
    header.warnings.push_back(
        fmt::format("{} in steps of {:g}, so the gain is likely wrong; give {} or {}", fault,
                    units.step, option("gain"), option("float_step")));
  };
  if (tally.rounded_to_zero > tally.all / 2) warn("most of the first frame's floats round to 0");
  if (tally.too_large > tally.all / 100)
    warn("many of the first frame's floats are too large to be held");
}

}  // namespace braggart
