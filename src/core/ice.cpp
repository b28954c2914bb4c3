#include "core/ice.hpp"

#include <algorithm>
#include <vector>

namespace braggart {
namespace {

/// 1 / d^2 of each ring, rising, to well beyond 0.3 Angstrom.
std::vector<double> list_rings() {
  constexpr double a = 4.498;
  constexpr double c = 7.338;
  std::vector<double> rings;
  for (int h = 0; h <= 16; ++h) {
    for (int k = 0; k <= h; ++k) {
      for (int l = h == 0 ? 1 : 0; l <= 30; ++l) {
        if (h != k || l % 2 == 0)
          rings.push_back(4 * (h * h + h * k + k * k) / (3 * a * a) + l * l / (c * c));
      }
    }
  }
  std::ranges::sort(rings);
  return rings;
}

}  // namespace

bool is_on_ice_ring(double d) {
  constexpr double half_width = 0.002;
  static const std::vector<double> rings = list_rings();
  const double place = 1 / (d * d);
  const auto ring = std::ranges::upper_bound(rings, place - half_width);
  return ring != rings.end() && *ring < place + half_width;
}

}  // namespace braggart
