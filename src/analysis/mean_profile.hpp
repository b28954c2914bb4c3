/// The azimuthal profile of many frames together.
#pragma once

#include "braggart/metrics.hpp"

namespace braggart {

/// The total keeps the rings of the first profile that is added.
void add_profile(const Profile& profile, Profile& total);

/// The q of a ring's middle, in 1/Angstrom; for a caller's map, its number.
double position_of_ring(const Profile& profile, std::size_t ring);

}  // namespace braggart
