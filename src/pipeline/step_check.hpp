/// Whether the fixed point suits a run's floats. A stated gain can be wrong, and an unstated one is
/// taken for 1.
#pragma once

#include "spots/units.hpp"

namespace braggart {

/// Warns in the header if the step loses much of this frame, which is in host memory. Throws if
/// the frame has been normalised, and nothing says what a photon is.
void check_step(const EncodedFrame& frame, const Units& units, const Settings& settings,
                FrameHeader& header);

}  // namespace braggart
