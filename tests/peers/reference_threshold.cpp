// The plain reference as a filter, for check_against_dials.py. Standard input holds the settings,
// then a value and a validity flag for each pixel; standard output gets a 0 or 1 for each.

#include <iostream>

#include "support/reference.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace braggart;
  Shape shape;
  bool extended = false;
  Dispersion settings;
  double gain = 0;
  std::cin >> shape.width >> shape.height >> extended >> settings.kernel_size.x >>
      settings.kernel_size.y >> settings.sigma_background >> settings.sigma_strong >>
      settings.min_local >> settings.global_threshold >> gain;
  if (gain > 0) settings.gain = gain;

  test::Pixels pixels(shape);
  test::Flags valid(shape);
  for (std::size_t i = 0; i < shape.pixels(); ++i) {
    int flag = 0;
    std::cin >> pixels.values[i] >> flag;
    valid.values[i] = flag;
  }
  const Algorithm algorithm = extended ? Algorithm::dispersion_extended : Algorithm::dispersion;
  for (const int strong : test::reference::threshold(pixels, valid, algorithm, settings).values)
    std::cout << strong;
  return std::cin ? 0 : 1;
}
