/// Pixet's energy calibration: a matrix for each of a, b, c and t, in four text files or in the
/// device's XML file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hits/timepix.hpp"

namespace braggart::timepix {

/// The files that a folder, one of the four text files or an XML file stands for.
std::vector<std::string> energy_files(const std::string& path);

/// By chip, y and x. Throws for a matrix of another shape, or of values in another unit.
std::vector<EnergyCurve> read_energy_curves(const std::string& path, ChipLayout layout);

/// The matrix in one of the four text files, by chip, y and x.
std::vector<double> parse_calibration_matrix(std::string_view text, ChipLayout layout);

/// The matrix of a, b, c or t in the XML file, with the chips in the order in which they stand.
std::vector<double> parse_calibration_xml(std::string_view text, char letter);

}  // namespace braggart::timepix
