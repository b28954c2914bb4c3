/// The slow, obvious form of the ring algorithms and the profile.
#pragma once

#include "support/reference.hpp"

namespace braggart::test::reference {

/// For each pixel its ring, or -1 if it is masked or in none; and its correction.
struct RingMap {
  Grid<int> rings;
  Grid<double> corrections;
};

/// Without resolution limits.
RingMap map_rings(const Detector& detector, const Settings& settings, Algorithm algorithm);

Marked mark_by_rings(const Pixels& pixels, const Detector& detector, const Settings& settings);

/// For a detector of one panel: the candidates that pass, whatever their size, with their
/// backgrounds.
std::vector<Spot> find_peaks(const Pixels& pixels, const Detector& detector,
                             const Settings& settings);

std::vector<ProfileRing> profile(const Pixels& pixels, const Detector& detector,
                                 const Settings& settings);

double normal_quantile(double probability);
std::int64_t poisson_quantile(double mean, double probability);

}  // namespace braggart::test::reference
