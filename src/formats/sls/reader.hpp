/// A Jungfrau's raw frames, as the receiver of the SLS Detector Package writes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "formats/stack.hpp"

namespace braggart::sls {

/// Of a pixel whose packet has not arrived.
inline constexpr std::uint16_t lost_pixel = 0xFFFF;

/// The ports lie edge to edge in each frame, and the pixels keep their gain bits.
std::unique_ptr<Stack> open(const std::filesystem::path& master);

}  // namespace braggart::sls
