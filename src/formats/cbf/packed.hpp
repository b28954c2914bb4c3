/// The packed compression of CCP4, which CBFlib undoes.
#pragma once

#include <cstddef>
#include <span>

#include "braggart/frame.hpp"
#include "formats/cbf/section.hpp"

namespace braggart::cbf {

/// The most bytes that so many pixels can take.
constexpr std::size_t longest_packed(std::size_t pixels) {
  return 32 + 9 * pixels;  // four words, then at worst a code of 7 bits and 65 bits a pixel
}

/// The plain pixels of a packed section. `data` must not lie in `buffer`.
EncodedFrame unpack(std::span<const std::byte> data, const BinarySection& section,
                    FrameBuffer& buffer);

}  // namespace braggart::cbf
