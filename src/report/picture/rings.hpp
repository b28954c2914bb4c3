/// Rings of resolution on the picture of a frame.
#pragma once

#include <vector>

#include "braggart/detector.hpp"

namespace braggart {

/// Five round resolutions in Angstrom, evenly out to the furthest corner; none without a geometry.
std::vector<double> round_resolutions(const Detector& detector);

/// The lines along which a cone of rays about the beam meets the panels, in the pixels of their
/// Assembly.
std::vector<std::vector<Vec2>> trace_ring(const Detector& detector, double d);

}  // namespace braggart
