/// Making spots from components, and larger spots from smaller.
#pragma once

#include <cstdint>

#include "braggart/spot.hpp"
#include "core/component.hpp"

namespace braggart {

Spot spot_from(const Component& component, std::int64_t z);

void merge(Spot& whole, const Spot& part);

}  // namespace braggart
