/// A few frames with spots on a detector of two panels, for tests of the public API.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <span>

#include "braggart/sink.hpp"
#include "support/frames.hpp"

namespace braggart::test {

struct Scene {
  Detector detector = plain_detector({203, 150}, PixelType::uint16);
  std::vector<Pixels> pixels;
  std::vector<OwnedFrame> frames;

  Scene() {
    const auto placed = [](Rect area) {
      return Panel{area,
                   Placement{{area.x0 * 0.1 - 10, 7 - area.y0 * 0.1, -50}, {1, 0, 0}, {0, -1, 0}}};
    };
    detector.panels = {placed({0, 0, 99, 150}), placed({101, 3, 203, 150})};
    detector.geometry = {
        .wavelength = 1, .distance = 50, .beam = Vec2{100, 70}, .pixel_size = Vec2{0.1, 0.1}};
    Random random(6);
    for (int i = 0; i < 21; ++i) {
      random.add_spots(pixels.emplace_back(random.poisson(detector.shape, 2)), 30, 500);
      frames.push_back(encode(pixels.back(), PixelType::uint16, Codec::bitshuffle_lz4));
    }
  }

  [[nodiscard]] std::vector<EncodedFrame> views() const {
    std::vector<EncodedFrame> all(frames.size());
    std::ranges::transform(frames, all.begin(), &OwnedFrame::view);
    return all;
  }

  static std::vector<Settings> every_algorithm() {
    return {{.algorithm = Algorithm::dispersion},
            {.algorithm = Algorithm::dispersion_extended},
            {.algorithm = Algorithm::adaptive},
            {.algorithm = Algorithm::peakfinder8, .peakfinder8 = {.threshold = 10}}};
  }
};

/// Bit for bit, so that NaN equals NaN.
inline testing::AssertionResult same_rows(const std::vector<SpotRow>& a,
                                          const std::vector<SpotRow>& b) {
  if (std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b))))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "tables of " << a.size() << " and " << b.size() << " spots differ";
}

}  // namespace braggart::test
