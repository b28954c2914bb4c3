/// From frames to masks.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "braggart/frame.hpp"

namespace braggart {

/// With this, only a float that is zero becomes a pixel that is zero.
inline constexpr double mask_counts_per_photon = std::numeric_limits<double>::denorm_min();

/// Sets the flag of each pixel that is not zero, and leaves the others.
void mask_non_zero(const EncodedFrame& frame, std::span<std::uint8_t> masked);

}  // namespace braggart
