/// Module gaps, the user's mask and resolution limits, as one bitmap.
#pragma once

#include "spots/plan.hpp"

namespace braggart {

StaticMask build_static_mask(const Detector& detector, const Settings& settings);

/// A byte for each pixel of the frame, which is 1 where that is masked or in no panel.
std::vector<std::uint8_t> flags_of(const StaticMask& mask);

bool have_same_static_mask(const Detector& a, const Detector& b, const Settings& settings);

}  // namespace braggart
