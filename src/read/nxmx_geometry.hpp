/// Where the detector stands and how the sample turns, by NXmx or DECTRIS's older fields.
#pragma once

#include <string>
#include <vector>

#include "braggart/frame.hpp"
#include "hdf5/node.hpp"

namespace braggart::nexus {

/// Whether each module is a plane of its own in the data, so that a frame is those stacked.
bool has_stacked_modules(const hdf5::Node& detector_group);

/// Gives a detector that has its shape the panels, their placements and the pixel size. Throws if a
/// chain is broken.
void read_panels(const hdf5::Node& detector_group, Detector& detector,
                 std::vector<std::string>& warnings);

/// That of the first frame. As in DIALS, all frames have the median width.
Oscillation read_oscillation(const hdf5::Node& sample);

/// How many frames the sample's axes have values for.
std::size_t scan_length(const hdf5::Node& sample);

}  // namespace braggart::nexus
