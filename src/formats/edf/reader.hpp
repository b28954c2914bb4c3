/// The ESRF Data Format: one or more blocks, each a text header and a frame.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "formats/stack.hpp"

namespace braggart::edf {

/// An SMV file starts like this too, so that must be ruled out first.
bool is_start(std::string_view start);

std::unique_ptr<Stack> open(const std::filesystem::path& path, double counts_per_photon);

}  // namespace braggart::edf
