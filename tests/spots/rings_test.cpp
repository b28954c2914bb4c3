#include "analysis/metrics.hpp"
#include "cpu/backend.hpp"
#include "geometry/detector.hpp"
#include "spots/rings/quantiles.hpp"
#include "support/backends.hpp"
#include "support/reference_rings.hpp"
#include "support/runs.hpp"

namespace braggart::test {
namespace {

constexpr std::initializer_list<Algorithm> both = {Algorithm::adaptive, Algorithm::peakfinder8};

Detector placed(Shape shape, PixelType type, Vec2 beam = {100.3, 61.7}) {
  Detector detector = plain_detector(shape, type);
  amend_geometry(detector, {.wavelength = 1,
                            .distance = 0.07 * shape.width,
                            .beam = beam,
                            .pixel_size = Vec2{0.1, 0.1}});
  return detector;
}

Settings for_rings(Algorithm algorithm) {
  return {.algorithm = algorithm,
          .false_pixels = 10,
          .peakfinder8 = {.threshold = 0},
          .rings = {.width = 0.05},
          .filter = {.min_spot_size = 1}};
}

template <class Function>
auto map_of(Shape shape, const Function& function) {
  auto map = std::make_shared<std::vector<decltype(function())>>(shape.pixels());
  std::ranges::generate(*map, function);
  return map;
}

class Rings : public EveryBackend {
 protected:
  /// Returns the strong pixels' number.
  std::int64_t check(const Pixels& pixels, PixelType type, const Detector& detector,
                     const Settings& settings) {
    const Plan plan =
        Planner(settings).plan(std::make_shared<Detector>(detector), {}, Need::always);
    const FrameResult result = find(encode(pixels, type).view(), plan);
    const reference::Marked expected = reference::mark_by_rings(pixels, detector, settings);
    EXPECT_EQ(result.pixels, expected.counts);
    EXPECT_TRUE(same(strong_pixels(result, plan.layout()).values, expected.strong.values));
    if (settings.algorithm == Algorithm::peakfinder8 && detector.panels.size() == 1) {
      EXPECT_TRUE(
          same(peaks_of(result, plan.layout()), reference::find_peaks(pixels, detector, settings)));
    }
    check_profile(profile_of(result.rings, *plan.profile, 1).rings,
                  reference::profile(pixels, detector, settings));
    return result.pixels.strong;
  }

  static void check_profile(std::vector<ProfileRing> found, std::vector<ProfileRing> expected) {
    expected.resize(std::max(found.size(), expected.size()));
    found.resize(expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      const ProfileRing& ring = expected[i];
      ASSERT_EQ(std::pair(found[i].pixels, found[i].sum), std::pair(ring.pixels, ring.sum)) << i;
      ASSERT_NEAR(found[i].mean(), ring.mean(), 1e-4 * std::abs(ring.mean())) << i;
      ASSERT_NEAR(found[i].corrected, ring.corrected,
                  1e-4 * std::sqrt(ring.corrected_squares * static_cast<double>(ring.pixels)))
          << i;
      ASSERT_NEAR(found[i].corrected_squares, ring.corrected_squares, 2e-4 * ring.corrected_squares)
          << i;
    }
  }
};
BRAGGART_ON_EVERY_BACKEND(Rings);

TEST_P(Rings, RandomFrames) {
  Random random(1);
  std::int64_t strong = 0;
  for (int trial = 0; trial < 48; ++trial) {
    const PixelType type = every_pixel_type.begin()[trial / 2 % 6];
    const Shape shape{.width = random.between(3, 330), .height = random.between(3, 200)};
    Pixels pixels = random.poisson(shape, random.pick({0.003, 0.02, 0.5, 7.0, 60.0, 20000.0}));
    random.add_spots(pixels, 20, 500);
    Detector detector =
        placed(shape, type,
               {random.between(0, shape.width) + 0.3, random.between(-20, shape.height) + 0.0});
    const TrustedRange limits = limits_of(type);
    const int pedestal = random.pick({0, 3});
    for (std::int64_t& value : pixels.values)
      value = random.chance(0.002) ? random.pick({limits.low, limits.high, limits.high - 2})
                                   : value - pedestal;
    clamp_to(type, pixels);
    detector.trusted_range = {.low = limits.low / 2,
                              .high = std::min<std::int64_t>(limits.high - 5, 30000)};
    detector.gaps = {{1, 0, 2, shape.height}};
    Settings settings = for_rings(both.begin()[trial % 2]);
    settings.false_pixels = random.pick({1.0, 30.0, 1e6});
    settings.peakfinder8 = {.threshold = random.pick({0.0, 20.0}),
                            .min_snr = random.pick({3.0, 5.0}),
                            .local_bg_radius = random.between(1, 5),
                            .min_res = random.pick({0.0, 10.0}),
                            .max_res = random.pick({0.0, 150.0})};
    SCOPED_TRACE(trial);
    strong += check(pixels, type, detector, settings);
  }
  EXPECT_GT(strong, 5000);
}

/// The CPU sums values below 8,192 in narrow lanes, which wide rings of such values fill.
TEST_P(Rings, WideRingsOfValuesAtTheLimitOfNarrowSums) {
  Random random(11);
  const Shape shape{.width = 260, .height = 120};
  Detector detector = placed(shape, PixelType::int16);
  detector.trusted_range = {.low = -20000, .high = 20000};
  Settings settings = for_rings(Algorithm::adaptive);
  settings.rings.width = 0.4;
  for (const int usual : {8191, -8191}) {
    for (const double share_beyond : {0.0, 0.01}) {
      Pixels pixels = random.poisson(shape, 1);
      for (std::int64_t& value : pixels.values)
        value = random.chance(share_beyond) ? random.pick({8192, -8192, 20001, -20001}) : usual;
      SCOPED_TRACE(usual);
      check(pixels, PixelType::int16, detector, settings);
    }
  }
}

/// What a detector reads that makes `gain` counts of a photon, and has a little read noise.
Pixels integrated(Pixels photons, double gain, Random& random) {
  for (std::int64_t& value : photons.values) {
    value = std::lround(gain * static_cast<double>(value)) + random.between(-1, 1) +
            random.between(-1, 1);
  }
  return photons;
}

TEST_P(Rings, IntegratingDetectorsWithAndWithoutTheirGain) {
  Random random(9);
  const Shape shape{.width = 260, .height = 150};
  for (int trial = 0; trial < 24; ++trial) {
    Pixels photons = random.poisson(shape, random.pick({0.01, 0.05, 0.5, 3.0, 15.0, 100.0}));
    random.add_spots(photons, 20, 100);
    const double gain = random.pick({2.3, 12.0, 41.0});
    Detector detector = placed(shape, PixelType::int16);
    detector.trusted_range.low = random.pick({0, -100});
    detector.gaps = {{100, 0, 140, shape.height}};
    Settings settings = for_rings(both.begin()[trial % 2]);
    settings.peakfinder8.threshold.reset();
    if (trial % 3 == 0) settings.dispersion.gain = gain;
    SCOPED_TRACE(trial);
    const std::int64_t strong =
        check(integrated(photons, gain, random), PixelType::int16, detector, settings);
    EXPECT_GT(strong, 0);
    EXPECT_LT(strong, 1000);
  }
}

TEST_P(Rings, EachFrameOfABatchHasItsOwnGain) {
  Random random(10);
  const Shape shape{.width = 260, .height = 150};
  Detector detector = placed(shape, PixelType::int16);
  detector.trusted_range.low = -100;
  std::vector<Pixels> stack;
  std::vector<OwnedFrame> frames;
  for (const double gain : {30.0, 1.0, 8.0}) {
    Pixels photons = random.poisson(shape, 0.2);
    random.add_spots(photons, 20, 100);
    stack.push_back(gain == 1 ? photons : integrated(photons, gain, random));
    frames.push_back(encode(stack.back(), PixelType::int16));
  }
  const std::array views{frames[0].view(), frames[1].view(), frames[2].view()};
  for (const Algorithm algorithm : both) {
    const Settings settings{.algorithm = algorithm, .rings = {.width = 0.05}};
    StageTimes times;
    const std::vector<FrameResult> results =
        engine().find(views, plan_for(detector, settings), times);
    for (std::size_t i = 0; i < stack.size(); ++i)
      EXPECT_EQ(results[i].pixels, reference::mark_by_rings(stack[i], detector, settings).counts);
  }
}

TEST_P(Rings, SpanPanels) {
  Random random(2);
  Detector detector = plain_detector({301, 140}, PixelType::uint16);
  detector.panels = {{{0, 0, 150, 140}}, {{153, 3, 301, 130}}};
  amend_geometry(
      detector,
      {.wavelength = 1, .distance = 20, .beam = Vec2{140.2, 70.9}, .pixel_size = Vec2{0.1, 0.1}});
  Pixels pixels = random.poisson(detector.shape, 3);
  random.add_spots(pixels, 40, 300);
  for (const Algorithm algorithm : both)
    EXPECT_GT(check(pixels, PixelType::uint16, detector, for_rings(algorithm)), 100);
}

TEST_P(Rings, AnyMapOfTheCallers) {
  Random random(3);
  const Shape shape{.width = 500, .height = 400};
  Pixels pixels = random.poisson(shape, 2);
  random.add_spots(pixels, 40, 300);
  Settings settings = for_rings(Algorithm::adaptive);
  const std::vector<std::function<std::uint16_t()>> maps{
      [] { return 0; }, [&] { return random.between(0, 65534); },
      [&] { return random.pick({7, 900, 65534, 65535}); }, [&] { return random.between(0, 300); }};
  for (const auto& ring : maps) {
    settings.rings.map = map_of(shape, ring);
    EXPECT_GT(check(pixels, PixelType::int32, plain_detector(shape, PixelType::int32), settings),
              100);
    settings.rings.corrections =
        map_of(shape, [&] { return static_cast<float>(random.between(20, 100)) / 7; });
  }
  settings.rings.map = map_of({3, 3}, maps[0]);
  EXPECT_TRUE(fails_with([&] { plan_for(plain_detector(shape, PixelType::int32), settings); },
                         "has 9 values"));
}

TEST_P(Rings, NoValidPixel) {
  const Shape shape{.width = 150, .height = 70};
  Detector detector = placed(shape, PixelType::int32);
  detector.trusted_range.high = 100;
  Pixels pixels(shape, -1);
  pixels.fill({20, 20, 23, 23}, 101);
  EXPECT_EQ(check(pixels, PixelType::int32, detector, for_rings(Algorithm::adaptive)), 0);
  detector.gaps = {{0, 0, 150, 70}};
  for (const Algorithm algorithm : both)
    EXPECT_EQ(check(pixels, PixelType::int32, detector, for_rings(algorithm)), 0);
}

TEST_P(Rings, ValuesNearTheEndsOf32Bits) {
  Random random(4);
  const Shape shape{.width = 140, .height = 60};
  for (const auto& [type, level] : {std::pair{PixelType::int32, 0x7F00'0000L},
                                    {PixelType::int32, -0x7F00'0000L},
                                    {PixelType::uint32, 0xFF00'0000L}}) {
    Detector detector = placed(shape, type);
    detector.trusted_range.low = limits_of(type).low;
    Pixels pixels(shape);
    for (std::int64_t& value : pixels.values) value = level + random.between(0, 100'000);
    pixels.fill({30, 30, 32, 32}, level > 0 ? level + 0xF0'0000 : 5000);
    for (const Algorithm algorithm : both) {
      Settings settings = for_rings(algorithm);
      settings.rings.width = 0.5;
      EXPECT_GE(check(pixels, type, detector, settings), 4);
    }
  }
}

TEST_P(Rings, NoRingIsBlind) {
  Random random(5);
  const Shape shape{.width = 300, .height = 200};
  for (Pixels pixels : {random.poisson(shape, 0.02), Pixels(shape, 0), Pixels(shape, 7)}) {
    for (int x = 130; x < 290; x += 16) pixels.fill({x, 100, x + 2, 102}, 60);
    for (const Algorithm algorithm : both) {
      const Plan plan = plan_for(placed(shape, PixelType::uint16), for_rings(algorithm));
      const FrameResult result = find(encode(pixels, PixelType::uint16).view(), plan);
      int found = 0;
      for (std::size_t i = 0; i < result.components.size(); ++i)
        found += result.components[i].sum >= 240 &&
                         (result.verdicts.empty() || result.verdicts[i].is_peak)
                     ? 1
                     : 0;
      EXPECT_EQ(found, 10) << name_of(algorithm) << " on " << pixels(0, 0);
    }
  }
}

TEST_P(Rings, NoiseGivesAboutTheFalsePixelsAskedFor) {
  Random random(6);
  const Shape shape{.width = 1200, .height = 1000};
  const Plan plan =
      plan_for(placed(shape, PixelType::uint16, {600, 500}), {.algorithm = Algorithm::adaptive});
  for (const double mean : {0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1000.0})
    EXPECT_LE(
        find(encode(random.poisson(shape, mean), PixelType::uint16).view(), plan).pixels.strong,
        150)
        << mean;
}

TEST_P(Rings, BatchesAndRepeatsGiveTheResultsOfTheCpu) {
  Random random(7);
  const Shape shape{.width = 411, .height = 230};
  std::vector<OwnedFrame> frames;
  std::vector<EncodedFrame> views;
  for (const double mean : {0.05, 2.0, 300.0}) {
    Pixels pixels = random.poisson(shape, mean);
    random.add_spots(pixels, 60, 900);
    views.push_back(
        frames.emplace_back(encode(pixels, PixelType::uint16, Codec::bitshuffle_lz4)).view());
  }
  for (const Algorithm algorithm :
       {Algorithm::adaptive, Algorithm::peakfinder8, Algorithm::dispersion}) {
    Settings settings = for_rings(algorithm);
    settings.false_pixels = 2e4;  // more spots than a GPU first has room for
    const Plan plan = Planner(settings).plan(
        std::make_shared<Detector>(placed(shape, PixelType::uint16)), {}, Need::always);
    StageTimes times;
    const std::vector<FrameResult> expected =
        cpu::make_engine(cpu::Simd::scalar)->find(views, plan, times);
    for (int repeat = 0; repeat < (GetParam() == "cuda" ? 100 : 3); ++repeat)
      ASSERT_TRUE(engine().find(views, plan, times) == expected) << name_of(algorithm) << repeat;
  }
}

TEST(Quantiles, AreThoseOfTheLibrary) {
  Random random(8);
  for (int trial = 0; trial < 2000; ++trial) {
    const double probability = std::pow(10, random.between(-9000, -1000) / 1e3);
    const double z = normal_quantile(probability);
    ASSERT_NEAR(z, reference::normal_quantile(probability), 1e-12) << probability;
    const double mean = std::pow(10, random.between(-9000, 6000) / 1e3);
    ASSERT_EQ(poisson_quantile(mean, probability, z),
              reference::poisson_quantile(mean, probability))
        << mean << " " << probability;
  }
}

TEST(RingMaps, AreBuiltOnceForEachGeometry) {
  Planner planner({.algorithm = Algorithm::adaptive});
  Detector detector = placed({40, 30}, PixelType::uint16);
  const auto table = [&](double wavelength) {
    return planner.plan(std::make_shared<Detector>(detector), {}, Need::never, wavelength).rings;
  };
  const auto first = table(1);
  detector.geometry.wavelength = 1.001;
  EXPECT_EQ(table(1), first);
  EXPECT_NE(table(1.02), first);
  amend_geometry(detector, {.distance = 9});
  EXPECT_NE(table(1), first);
}

TEST(Metrics, SpotsOfOneResolutionGiveNoEstimate) {
  EXPECT_EQ(
      spot_metrics(std::vector<ResolvedSpot>(12, {.d = 5, .intensity = 10})),
      (SpotMetrics{
          .n_spots_total = 12, .n_spots_no_ice = 12, .n_spots_4a = 12, .total_intensity = 120}));
}

}  // namespace
}  // namespace braggart::test
