/// From an encoded frame to pixels on the CPU, for every codec.
#pragma once

#include "braggart/frame.hpp"
#include "core/image.hpp"
#include "cpu/simd.hpp"

namespace braggart::cpu {

/// False if the bytes do not fit the frame; describe_damage() says how.
[[nodiscard]] bool decode(const EncodedFrame& frame, Image& image, Simd simd);

}  // namespace braggart::cpu
