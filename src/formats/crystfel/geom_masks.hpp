/// The masks that a `.geom` names, and the flags that an engine cannot apply.
#pragma once

#include "formats/crystfel/event_plane.hpp"

namespace braggart::crystfel {

/// One mask of one plane, with the panels that it is for.
struct MaskUse {
  GeomMask mask;
  std::size_t plane = 0;
  std::vector<std::size_t> panels;
};

std::vector<MaskUse> mask_uses(const Geom& geom);

/// Whether the mask is the same for all events of a file. `file` holds it unless it has its own.
bool is_same_for_all_events(const Geom& geom, const MaskUse& use, const hdf5::Reader& reader,
                            const std::string& file);

/// Sets the flag of each pixel of the detector's frame that the mask rejects in this event.
void apply_mask(const Geom& geom, const MaskUse& use, const hdf5::Reader& reader,
                const std::string& file, const Event& event, const Detector& detector,
                std::span<std::uint8_t> masked);

/// Likewise for the pixels whose values the flags of their own panel reject.
void apply_flags(const Geom& geom, const EncodedFrame& frame, const Detector& detector,
                 std::span<std::uint8_t> masked);

/// Finds the mask files, and moves those that are the same for all events into the panels. A file
/// is sought in the working folder, as CrystFEL does, and then beside the `.geom`.
void read_mask_files(Geom& geom);

}  // namespace braggart::crystfel
