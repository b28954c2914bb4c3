#include "analysis/mean_profile.hpp"

namespace braggart {

void add_profile(const Profile& profile, Profile& total) {
  if (total.rings.empty()) total.ring_width = profile.ring_width;
  const double stretch = total.ring_width > 0 ? profile.ring_width / total.ring_width : 1;
  for (std::size_t i = 0; i < profile.rings.size(); ++i) {
    const auto place = static_cast<std::size_t>((static_cast<double>(i) + 0.5) * stretch);
    if (place >= total.rings.size()) total.rings.resize(place + 1);
    const ProfileRing& ring = profile.rings[i];
    ProfileRing& sums = total.rings[place];
    if (sums.pixels == 0) sums.step = ring.step;
    const std::int64_t sum =
        ring.step == sums.step ? ring.sum : std::llround(ring.signal() / sums.step);
    sums.pixels += ring.pixels;
    sums.sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(sums.sum) + sum);
    sums.weight += ring.weight;
    sums.corrected += ring.corrected;
    sums.corrected_squares += ring.corrected_squares;
  }
}

double position_of_ring(const Profile& profile, std::size_t ring) {
  const auto number = static_cast<double>(ring);
  return profile.ring_width > 0 ? (number + 0.5) * profile.ring_width : number;
}

}  // namespace braggart
