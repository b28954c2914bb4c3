#include <cmath>

#include "geometry/detector.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"

namespace braggart::test {
namespace {

struct ThresholdCase {
  Pixels pixels;
  PixelType type = PixelType::int32;
  Detector detector;
  Settings settings;

  ThresholdCase(Pixels values, PixelType pixel_type)
      : pixels(std::move(values)), type(pixel_type), detector(plain_detector(pixels.shape, type)) {}
};

class Threshold : public EveryBackend {
 protected:
  [[nodiscard]] FrameResult run(const ThresholdCase& scene) const {
    return find(encode(scene.pixels, scene.type).view(), plan_for(scene.detector, scene.settings));
  }

  /// Compares both algorithms with the reference, and returns how many strong pixels they found.
  std::int64_t check(ThresholdCase scene) const {  // NOLINT(modernize-use-nodiscard)
    std::int64_t strong = 0;
    for (const Algorithm algorithm : both_algorithms) {
      SCOPED_TRACE(name_of(algorithm));
      scene.settings.algorithm = algorithm;
      const FrameResult result = run(scene);
      const reference::Marked expected =
          reference::mark(scene.pixels, scene.detector, scene.settings);
      EXPECT_EQ(result.pixels, expected.counts);
      EXPECT_TRUE(
          same(strong_pixels(result, Layout(scene.pixels.shape, scene.detector.panels)).values,
               expected.strong.values));
      const reference::Layer layer{.pixels = scene.pixels, .strong = expected.strong};
      EXPECT_TRUE(same(
          spots_of(result),
          reference::label({&layer, 1}, scene.detector, scene.settings.connectivity.value_or(4))));
      strong += expected.counts.strong;
    }
    return strong;
  }
};
BRAGGART_ON_EVERY_BACKEND(Threshold);

/// Sides near those at which kernels change their ways: vectors, words, tiles and strips.
Shape random_shape(Random& random) {
  return {
      .width = random.pick({1, 2, 7, 17, 63, 64, 65, 127, 239, 241, 257, random.between(1, 500)}),
      .height = random.pick({1, 2, 3, 8, 9, 63, 64, 65, random.between(1, 140)})};
}

void add_outliers(ThresholdCase& scene, Random& random) {
  const std::int64_t low = limits_of(scene.type).low;
  const std::int64_t high = limits_of(scene.type).high;
  const double share = random.pick({0.0, 0.001, 0.02});
  for (std::int64_t& value : scene.pixels.values) {
    if (!random.chance(share)) continue;
    value = random.pick<std::int64_t>({low, high, high - 1, high - 2, -1, 70'000, (1 << 24) - 1,
                                       1 << 24, random.between(low, high)});
  }
}

void add_mask(ThresholdCase& scene, Random& random) {
  const Shape shape = scene.pixels.shape;
  const double share = random.pick({0.0, 0.0, 0.01, 0.5, 0.95, 1.0});
  Mask mask{.shape = shape, .masked = std::vector<std::uint8_t>(shape.pixels())};
  for (std::uint8_t& masked : mask.masked) masked = random.chance(share) ? 1 : 0;
  scene.settings.mask = std::make_shared<Mask>(mask);
  if (random.chance(0.3))
    scene.detector.gaps = {{shape.width / 3, 0, shape.width / 2, shape.height}};
}

ThresholdCase random_scene(Random& random, Shape shape) {
  const PixelType type = random.pick(every_pixel_type);
  const auto top = static_cast<double>(limits_of(type).high);
  const double mean =
      std::min(random.pick({0.003, 0.1, 0.5, 4.0, 400.0, 2e4, 3e5, 1.2e7}), top / 3);
  ThresholdCase scene(random.poisson(shape, mean), type);
  random.add_spots(scene.pixels, 1 + static_cast<int>(shape.pixels() / 400),
                   std::min(top, 1000 * std::sqrt(mean + 1)));
  if (random.chance(0.3)) {
    const auto pedestal = std::llround(mean * random.pick({0.5, 1.0, 1.1}));
    for (std::int64_t& value : scene.pixels.values) value = 3 * (value - pedestal);
    scene.detector.trusted_range.low = limits_of(type).low + 1;
  }
  add_outliers(scene, random);
  clamp_to(type, scene.pixels);
  add_mask(scene, random);
  std::int64_t& high = scene.detector.trusted_range.high;
  if (random.chance(0.3))
    high = std::min<std::int64_t>(high, std::llround(mean + 30 * std::sqrt(mean + 1)));
  scene.settings.keep_saturated = random.chance(0.3);
  scene.settings.connectivity = random.pick({4, 8});
  return scene;
}

void vary_parameters(Dispersion& dispersion, Random& random) {
  dispersion.sigma_background = random.pick({0.0, 1.0, 2.5, 6.0, 20.0});
  dispersion.sigma_strong = random.pick({0.0, 1.5, 3.0, 7.0});
  dispersion.min_local = random.pick({-1, 0, 1, 2, 5, 9});
  dispersion.global_threshold = random.pick({0.0, 0.0, 1.0, 7.5});
  dispersion.gain = random.pick<std::optional<double>>({std::nullopt, 0.3, 1.0, 3.0, 1000.0});
}

TEST_P(Threshold, RandomFramesWithDefaultParameters) {
  Random random(1);
  std::int64_t strong = 0;
  for (int round = 0; round < 150 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    strong += check(random_scene(random, random_shape(random)));
  }
  EXPECT_GT(strong, 10'000);
}

TEST_P(Threshold, RandomFramesWithOtherParameters) {
  Random random(2);
  std::int64_t strong = 0;
  for (int round = 0; round < 150 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    ThresholdCase scene = random_scene(random, random_shape(random));
    vary_parameters(scene.settings.dispersion, random);
    if (random.chance(0.5))
      scene.settings.dispersion.kernel_size = {random.between(1, 8), random.between(1, 8)};
    strong += check(scene);
  }
  EXPECT_GT(strong, 10'000);
}

/// Kernels pass over rows without sums, until they meet a pixel that could make a window rough.
TEST_P(Threshold, NearlyEmptyFrames) {
  Random random(77);
  std::int64_t strong = 0;
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    const Shape shape{.width = random.pick({100, 250, 484}), .height = random.between(60, 200)};
    ThresholdCase scene(random.poisson(shape, random.pick({0.001, 0.02})),
                        random.pick(every_pixel_type));
    const std::int64_t low = limits_of(scene.type).low;
    const std::int64_t high = limits_of(scene.type).high;
    for (int count = random.between(1, 5); count > 0; --count) {
      scene.pixels(random.between(0, shape.width - 1), random.between(0, shape.height - 1)) =
          random.pick<std::int64_t>({2, 3, 4, 50, -3, high, high - 2, 1 << 24});
    }
    clamp_to(scene.type, scene.pixels);
    scene.detector.trusted_range = {.low = random.pick<std::int64_t>({0, 0, 1, low}),
                                    .high = random.pick<std::int64_t>({1, 40, high - 2, high - 2})};
    scene.settings.keep_saturated = random.chance(0.5);
    if (random.chance(0.3)) add_mask(scene, random);
    if (random.chance(0.3)) vary_parameters(scene.settings.dispersion, random);
    if (round % 2 == 1)
      scene.settings.dispersion.kernel_size = {random.between(1, 7), random.between(1, 7)};
    strong += check(scene);
  }
  EXPECT_GT(strong, 50);
}

TEST_P(Threshold, LargestKernels) {
  Random random(3);
  for (const Radius kernel : {Radius{max_kernel_radius, 1},
                              {2, max_kernel_radius},
                              {max_kernel_radius, max_kernel_radius}}) {
    ThresholdCase scene(random.poisson({.width = 135, .height = 40}, 2), PixelType::uint16);
    random.add_spots(scene.pixels, 2, 1000);
    scene.settings.dispersion.kernel_size = kernel;
    EXPECT_GT(check(scene), 0);
  }
}

TEST_P(Threshold, WindowsStopAtPanelEdges) {
  Random random(4);
  std::int64_t strong = 0;
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Shape shape{.width = random.between(10, 400), .height = random.between(10, 90)};
    ThresholdCase scene = random_scene(random, shape);
    const int x = random.between(1, shape.width - 5);
    const int y = random.between(1, shape.height - 5);
    const int gap = random.pick({0, 0, 3});
    scene.detector.panels = {
        {{x + gap, 0, shape.width, y}}, {{0, 0, x, y}}, {{0, y + gap, shape.width, shape.height}}};
    strong += check(scene);
  }
  EXPECT_GT(strong, 1000);
}

// With no margin over Poisson noise, half of all windows are close to the limit. That is where a
// screen that rounds the wrong way loses a pixel.
TEST_P(Threshold, WindowsCloseToTheLimit) {
  Random random(5);
  for (const double mean : {1.0, 600.0, 5e4, 3e6, 1.6e7}) {
    ThresholdCase scene(random.poisson({.width = 250, .height = 130}, mean), PixelType::int32);
    scene.settings.dispersion = {.sigma_background = 0, .sigma_strong = 0.5, .min_local = 0};
    EXPECT_GT(check(scene), 1000) << mean;
  }
}

TEST_P(Threshold, FaintSpotsBelowAVeryBrightRow) {
  Random random(6);
  ThresholdCase scene(random.poisson({.width = 250, .height = 70}, 0.2), PixelType::int32);
  random.add_spots(scene.pixels, 100, 12);
  for (int x = 0; x < 250; ++x) {
    scene.pixels(x, 2) = random.between(1 << 23, (1 << 24) - 1);
    scene.pixels(x, 3) = x % 7 == 0 ? -random.between(1 << 26, 1 << 27) : scene.pixels(x, 2) - 1;
  }
  scene.detector.trusted_range.low = -(1 << 30);
  EXPECT_GT(check(scene), 100);
}

TEST_P(Threshold, BatchesGiveTheResultsOfSingleFrames) {
  Random random(7);
  const Shape shape{.width = 250, .height = 70};
  std::vector<OwnedFrame> frames;
  std::vector<EncodedFrame> batch;
  for (int i = 0; i < 16; ++i) {
    Pixels pixels = random.poisson(shape, 1);
    random.add_spots(pixels, i % 4 * 30, 1e4);
    batch.push_back(
        frames.emplace_back(encode(pixels, PixelType::int32, Codec::byte_offset)).view());
  }
  for (const Algorithm algorithm : both_algorithms) {
    const Plan plan = plan_for(plain_detector(shape, PixelType::int32),
                               {.algorithm = algorithm, .connectivity = 8});
    StageTimes times;
    const std::vector<FrameResult> together = engine().find(batch, plan, times);
    EXPECT_FALSE(together.back().components.empty());
    for (std::size_t i = 0; i < batch.size(); ++i)
      EXPECT_TRUE(together[i] == find(batch[i], plan)) << i;
  }
}

TEST_P(Threshold, MarkerIsMaskedAndMakesNoSpot) {
  for (const PixelType type : {PixelType::uint8, PixelType::uint16, PixelType::uint32}) {
    ThresholdCase scene(Pixels({.width = 30, .height = 30}, 2), type);
    scene.pixels(15, 15) = limits_of(type).high;
    scene.settings.keep_saturated = true;
    EXPECT_EQ(run(scene).pixels, (PixelCounts{.valid = 899, .saturated = 0, .strong = 0}));
  }
}

TEST_P(Threshold, SpotThatTouchesAGapIsFound) {
  ThresholdCase scene(Pixels({.width = 40, .height = 40}, 1), PixelType::int32);
  scene.detector.gaps = {{20, 0, 27, 40}};
  scene.pixels.fill({17, 10, 20, 13}, 200);
  const std::vector<Spot> spots = spots_of(run(scene));
  ASSERT_EQ(spots.size(), 1);
  EXPECT_EQ(spots[0].pixels, 9);
}

TEST_P(Threshold, OverloadIsCountedAndCanBeKept) {
  ThresholdCase scene(Pixels({.width = 40, .height = 40}, 1), PixelType::int32);
  scene.detector.trusted_range.high = 1000;
  scene.pixels.fill({10, 10, 13, 13}, 200);
  scene.pixels(11, 11) = 5000;
  EXPECT_EQ(run(scene).pixels, (PixelCounts{.valid = 1599, .saturated = 1, .strong = 8}));
  EXPECT_FALSE(spots_of(run(scene)).at(0).saturated);

  scene.settings.keep_saturated = true;
  const Spot kept = spots_of(run(scene)).at(0);
  EXPECT_TRUE(kept.saturated);
  EXPECT_EQ(kept.sum, 8 * 200 + 1000);
}

TEST_P(Threshold, GainOfTheFileIsReplacedAndNotMultiplied) {
  Random random(8);
  ThresholdCase scene(random.poisson({.width = 100, .height = 100}, 5), PixelType::int32);
  random.add_spots(scene.pixels, 20, 100);
  for (std::int64_t& value : scene.pixels.values) value *= 3;
  const FrameResult without = run(scene);
  scene.detector.gain = 3;
  const FrameResult from_file = run(scene);
  EXPECT_LT(from_file.pixels.strong, without.pixels.strong);
  scene.detector.gain = 50;
  scene.settings.dispersion.gain = 3;
  EXPECT_TRUE(run(scene) == from_file);
}

}  // namespace
}  // namespace braggart::test
