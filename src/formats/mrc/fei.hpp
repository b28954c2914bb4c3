/// The extended headers FEI1 and FEI2 of Thermo Fisher's microscopes, which have a record for each
/// frame. They are taken as dxtbx takes them, without its guesses at what a file leaves out.
#pragma once

#include <span>
#include <vector>

#include "braggart/frame.hpp"
#include "formats/mrc/fields.hpp"

namespace braggart::mrc {

/// The stage turns about the frame's columns.
inline constexpr Goniometer fei_goniometer{.axis = {.x = 0, .y = -1, .z = 0}};

/// None unless there is one for each frame.
std::vector<Fields> fei_records(const Fields& extended_header, std::size_t frames);

/// Fills in a detector that has its shape and the range of its pixel type.
void read_microscope(const Fields& record, Detector& detector);

/// One for each record, of which there is at least one.
std::vector<Oscillation> read_tilts(std::span<const Fields> records);

}  // namespace braggart::mrc
