// The conversion stage of every back end, against the rules in their plainest form.

#include <bit>
#include <cmath>

#include "formats/hdf5/bitshuffle_encoder.hpp"
#include "frame/frame_mask.hpp"
#include "geometry/detector.hpp"
#include "support/backends.hpp"

namespace braggart::test {
namespace {

/// What a pixel becomes, where the most steps that a valid one has are `top`.
std::int32_t plain_steps(float value, double step, double low, double high, double top) {
  const double steps = std::nearbyint(value / step);
  if (!std::isfinite(value) || value < low || steps <= -0x1p24) return masked_pixel;
  return static_cast<std::int32_t>(value > high || steps >= 0x1p24 ? top + 1
                                                                   : std::min(steps, top));
}

class Conversions : public EveryBackend {
 protected:
  [[nodiscard]] std::vector<std::int32_t> convert(const EncodedFrame& frame,
                                                  const Plan& plan) const {
    std::vector<std::int32_t> pixels(frame.shape.pixels());
    engine().convert(frame, plan,
                     {.data = pixels.data(), .pitch = std::ptrdiff_t{4} * frame.shape.width});
    return pixels;
  }

  static Plan plan_of(const EncodedFrame& frame, const Detector& detector,
                      const Settings& settings) {
    Planner planner(settings);
    return planner.plan(planner.amend(std::make_shared<Detector>(detector)), form_of(frame));
  }

  static Detector trusting_detector(Shape shape, PixelType type) {
    Detector detector = plain_detector(shape, type);
    trust_every_value(detector);
    return detector;
  }

  Shape any_shape() { return {random_.between(1, 300), random_.between(1, 40)}; }

  /// Any bits at all, halves of a step, and values about the limits.
  float awkward_float(double step) {
    if (random_.chance(0.3))
      return std::bit_cast<float>(random_.between<std::uint32_t>(0, UINT32_MAX));
    const double centre = random_.pick({0.0, 0x1p22, 0x1p23, 0x1p24, -0x1p24});
    return static_cast<float>((centre + random_.between(-4000, 4000) / 4.0) * step);
  }

  Random random_{7};  // NOLINT(*-non-private-member-variables-in-classes)
};

TEST_P(Conversions, FloatsGoToTheNearestStep) {
  for (int round = 0; round < 40; ++round) {
    const Shape shape = any_shape();
    const double gain = random_.pick({0.01, 1.0, 12.4, 980.0});
    const double step = std::exp2(std::floor(std::log2(gain / 256)));
    const double low = random_.pick({-1e12, -0.5 * step, 0.0});
    const double high = random_.pick({1e12, 500.25 * step});
    std::vector<float> values(shape.pixels());
    std::vector<std::int32_t> expected;
    for (float& value : values) {
      value = awkward_float(step);
      expected.push_back(
          plain_steps(value, step, low, high, std::min(std::nearbyint(high / step), 0x1p24 - 1)));
    }
    EncodedFrame frame = plain_frame(values.data(), shape);
    const Plan plan =
        plan_of(frame, trusting_detector(shape, frame.type),
                {.dispersion = {.gain = gain}, .trusted_range = trusted_range_between(low, high)});
    ASSERT_EQ(plan.units.step, step);
    ASSERT_TRUE(same(convert(frame, plan), expected)) << round;
    const std::vector chunk = hdf5::encode_bitshuffle_lz4(frame.bytes, sizeof(float));
    frame.bytes = chunk;
    frame.codec = Codec::bitshuffle_lz4;
    ASSERT_TRUE(same(convert(frame, plan), expected)) << round;
  }
}

TEST_P(Conversions, RawPixelsTakeTheMapsOfTheirStage) {
  constexpr std::array usual_gains{41.0F, -1.45F, -0.115F};
  for (int round = 0; round < 10; ++round) {
    const Shape shape = any_shape();
    const auto maps = std::make_shared<RawMaps>(RawMaps{.shape = shape});
    for (std::size_t i = 0; i < 3 * shape.pixels(); ++i) {
      maps->pedestals.push_back(static_cast<float>(random_.between(0, 16'000'000)) / 1000);
      const float usual = usual_gains.at(i / shape.pixels()) *
                          static_cast<float>(random_.between(900, 1100)) / 1000;
      maps->gains.push_back(random_.chance(0.02) ? random_.pick({0.0F, NAN, INFINITY}) : usual);
    }
    std::vector<std::uint16_t> raw;
    std::vector<std::int32_t> expected;
    for (std::size_t i = 0; i < shape.pixels(); ++i) {
      const int any = random_.between(0, round % 2 == 0 ? 0xFFFF : 0x3FFF);
      const int pixel =
          raw.emplace_back(random_.chance(0.002) ? random_.pick({0xFFFF, 0xC000}) : any);
      const std::size_t place = std::min(pixel >> 14, 2) * shape.pixels() + i;
      const float gain = maps->gains[place];
      const float kev = (static_cast<float>(pixel & 0x3FFF) - maps->pedestals[place]) / gain;
      const bool is_masked =
          pixel >> 14 == 2 || pixel == 0xFFFF || gain == 0 || !std::isfinite(gain);
      expected.push_back(is_masked ? masked_pixel
                                   : plain_steps(pixel == 0xC000 ? 1e20F : kev, 1.0 / 32, -1e30,
                                                 1e30, 0x1p24 - 1));
    }
    const EncodedFrame frame = plain_frame(raw.data(), shape);
    const Plan plan = plan_of(frame, plain_detector(shape, frame.type),
                              {.geometry = {.wavelength = 1}, .raw_maps = maps});
    ASSERT_TRUE(same(convert(frame, plan), expected)) << round;
  }
}

TEST_P(Conversions, IntegersLoseTheirPedestalFlagsAndOwnMask) {
  for (const PixelType type : every_pixel_type) {
    for (const Codec codec : {Codec::none, Codec::byte_offset, Codec::bitshuffle_lz4}) {
      const Shape shape = any_shape();
      Pixels pixels = random_.poisson(shape, 20);
      pixels(0, 0) = limits_of(type).high;
      std::vector<std::uint8_t> flags;
      std::vector<std::int32_t> expected;
      for (const std::int64_t value : pixels.values) {
        const bool is_masked = flags.emplace_back(random_.chance(0.1)) != 0 || value == 17;
        expected.push_back(
            is_masked ? masked_pixel
                      : static_cast<std::int32_t>(std::min<std::int64_t>(value - 5, INT32_MAX)));
      }
      const OwnedFrame stored = encode(pixels, type, codec);
      EncodedFrame frame = stored.view();
      frame.mask = std::make_shared<FrameMask>(packed_mask(flags, shape));
      Detector detector = plain_detector(shape, type);
      detector.pedestal = 5;
      detector.flagged = {17};
      ASSERT_TRUE(same(convert(frame, plan_of(frame, detector, {})), expected)) << name_of(type);
    }
  }
}

TEST_P(Conversions, PanelsAreScaledToTheGainOfTheFirst) {
  const Shape shape{.width = 6, .height = 2};
  const std::vector<std::int16_t> values{8, 16, -4, 24, 48, 3, 0, 1, 2, 0, 3, 6};
  Detector detector = trusting_detector(shape, PixelType::int16);
  detector.panels = {{.area = {0, 0, 3, 2}, .gain = PanelGain{.counts = 8}},
                     {.area = {3, 0, 6, 2}, .gain = PanelGain{.counts = 24}}};
  const EncodedFrame frame = plain_frame(values.data(), shape);
  EXPECT_EQ(convert(frame, plan_of(frame, detector, {})),
            (std::vector{256, 512, -128, 256, 512, 32, 0, 32, 64, 0, 32, 64}));
}

/// With a step of 1/256, floats that are so many 256ths must give just what those integers give.
TEST_P(Conversions, ABatchOfFloatsGivesTheSpotsOfItsSteps) {
  const Shape shape{.width = 333, .height = 150};
  Detector detector = trusting_detector(shape, PixelType::int32);
  amend_geometry(
      detector,
      {.wavelength = 1, .distance = 100, .beam = Vec2{160, 70}, .pixel_size = Vec2{0.1, 0.1}});
  for (const Algorithm algorithm : {Algorithm::dispersion, Algorithm::dispersion_extended,
                                    Algorithm::adaptive, Algorithm::peakfinder8}) {
    std::array<std::vector<float>, 3> floats;
    std::vector<EncodedFrame> frames;
    std::vector<std::vector<Component>> expected;
    for (std::vector<float>& values : floats) {
      Pixels pixels = random_.poisson(shape, 0.7);
      random_.add_spots(pixels, 30, 300);
      std::vector<std::uint8_t> flags;
      for (std::int64_t& value : pixels.values) {
        value = 256 * value + random_.between(-40, 40);
        values.push_back(static_cast<float>(value) / 256);
        if (flags.emplace_back(random_.chance(0.01)) != 0) value = INT32_MIN;
      }
      frames.emplace_back(plain_frame(values.data(), shape)).mask =
          std::make_shared<FrameMask>(packed_mask(flags, shape));
      const Settings in_steps{.algorithm = algorithm,
                              .dispersion = {.gain = 256},
                              .trusted_range = TrustedRange{-1000, 1 << 23}};
      expected.push_back(find(encode(pixels).view(), plan_for(detector, in_steps)).components);
    }
    StageTimes times;
    const std::vector results = engine().find(
        frames, plan_of(frames[0], detector, {.algorithm = algorithm, .dispersion = {.gain = 1}}),
        times);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      EXPECT_GT(expected[i].size(), 10U);
      EXPECT_TRUE(results[i].components == expected[i]) << name_of(algorithm) << ", frame " << i;
    }
  }
}

BRAGGART_ON_EVERY_BACKEND(Conversions);

}  // namespace
}  // namespace braggart::test
