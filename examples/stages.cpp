// A frame in memory, whole and a stage at a time.

#include <braggart/braggart.hpp>
#include <iostream>

int main() try {
  const braggart::Shape shape{.width = 64, .height = 32};
  std::vector<std::uint16_t> pixels(shape.pixels(), 1);
  for (const int x : {10, 11, 12}) pixels[20 * shape.width + x] = 100;
  const braggart::EncodedFrame frame = braggart::plain_frame(pixels.data(), shape);

  braggart::Finder finder(braggart::plain_detector(shape, frame.type),
                          {.algorithm = braggart::Algorithm::dispersion});
  const braggart::Findings found = finder.find({&frame, 1});
  for (const braggart::SpotRow& spot : found.spots) std::cout << spot.x << ' ' << spot.y << '\n';

  std::vector<std::uint8_t> bits(shape.pixels() / 8);
  std::cout << finder.threshold(frame, {bits.data()}).strong << " strong pixels\n";
  std::cout << finder.label(frame, {bits.data()}).size() << " spot\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
