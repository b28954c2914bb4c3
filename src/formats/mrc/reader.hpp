/// MRC files, in which electron microscopes store a frame or a stack of them.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "formats/stack.hpp"

namespace braggart::mrc {

/// Files older than MRC2000 have no signature, and are known only by their names.
bool is_start(std::string_view start);

std::unique_ptr<Stack> open(const std::filesystem::path& path, double counts_per_photon);

}  // namespace braggart::mrc
