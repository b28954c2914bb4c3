/// From frames to masks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "braggart/frame.hpp"

namespace braggart {

/// Sets the flag of each pixel that is not zero, and leaves the others.
void mask_non_zero(const EncodedFrame& frame, std::span<std::uint8_t> masked);

/// A mask of DIALS; none if the file is not a Python pickle. Messages leave its name to the caller.
std::optional<Mask> read_if_pickled(const std::filesystem::path& path);

}  // namespace braggart
