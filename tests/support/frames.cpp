#include "support/frames.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/byte_offset.hpp"

namespace braggart::test {

Pixels Random::poisson(Shape shape, double mean) {
  Pixels pixels(shape);
  std::poisson_distribution<std::int64_t> counts(mean);
  for (std::int64_t& value : pixels.values) value = counts(engine_);
  return pixels;
}

void Random::add_spots(Pixels& pixels, int count, double height) {
  constexpr int reach = 6;
  for (int spot = 0; spot < count; ++spot) {
    const int column = between(0, pixels.shape.width - 1);
    const int row = between(0, pixels.shape.height - 1);
    const double top = std::pow(height, between(30, 100) / 100.0);
    const double width = between(5, 60) / 10.0;
    for (int y = std::max(row - reach, 0); y < std::min(row + reach, pixels.shape.height); ++y) {
      for (int x = std::max(column - reach, 0); x < std::min(column + reach, pixels.shape.width);
           ++x) {
        pixels(x, y) += std::llround(
            top * std::exp(-((x - column) * (x - column) + (y - row) * (y - row)) / width));
      }
    }
  }
}

OwnedFrame encode(const Pixels& pixels, PixelType type, Codec codec) {
  OwnedFrame frame{.bytes = {}, .codec = codec, .shape = pixels.shape, .type = type};
  if (codec == Codec::byte_offset) {
    frame.bytes =
        byte_offset::encode(std::vector<std::int32_t>(pixels.values.begin(), pixels.values.end()));
    return frame;
  }
  with_pixel_size(type, [&]<class Pixel>(Pixel) {
    const std::vector<Pixel> narrow(pixels.values.begin(), pixels.values.end());
    frame.bytes.resize(narrow.size() * sizeof(Pixel));
    std::memcpy(frame.bytes.data(), narrow.data(), frame.bytes.size());
  });
  return frame;
}

Pixels pixels_of(const AnyImageView& image) {
  Pixels pixels(image.shape);
  with_pixel_type(image.type, [&]<class Pixel>(Pixel) {
    for (int y = 0; y < image.shape.height; ++y)
      std::copy_n(image.as<Pixel>().row(y), image.shape.width, &pixels(0, y));
  });
  return pixels;
}

void clamp_to(PixelType type, Pixels& pixels) {
  const TrustedRange limits = limits_of(type);
  for (std::int64_t& value : pixels.values) value = std::clamp(value, limits.low, limits.high);
}

}  // namespace braggart::test
