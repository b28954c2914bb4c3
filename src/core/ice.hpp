/// The powder rings of hexagonal ice.
#pragma once

namespace braggart {

/// Whether DIALS's per-image analysis would put a spot of this resolution on one.
bool is_on_ice_ring(double d);

}  // namespace braggart
