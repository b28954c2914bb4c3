/// The byte-offset decoder of the CPU.
#pragma once

#include <span>

#include "core/byte_offset.hpp"
#include "core/image.hpp"
#include "cpu/simd.hpp"

namespace braggart::cpu {

/// False unless the stream holds exactly the image's pixels.
[[nodiscard]] bool decode_byte_offset(std::span<const std::byte> stream,
                                      byte_offset::Dialect dialect, const AnyImageTarget& image,
                                      Simd simd);

}  // namespace braggart::cpu
