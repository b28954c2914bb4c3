/// The MIME header of a CBF's binary section.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "braggart/frame.hpp"

namespace braggart::cbf {

inline constexpr std::string_view boundary = "--CIF-BINARY-FORMAT-SECTION--";
inline constexpr std::string_view start_marker = "\x0C\x1A\x04\xD5";

enum class Packing : std::uint8_t { none, version_1, version_2 };

struct BinarySection {
  Codec codec = Codec::none;  ///< `none` for packed data, which no engine decodes.
  Packing packing = Packing::none;
  bool is_flat = false;  ///< Packed pixels are predicted from the last alone, not the row above.
  Shape shape;
  PixelType type = PixelType::uint32;
  std::size_t size = 0;  ///< Bytes of data; 0 where the writer did not know.
  std::string md5;       ///< Base64, or empty.
};

/// `text` is what stands between the boundary line and the data's start marker.
BinarySection parse_binary_section(std::string_view text);

}  // namespace braggart::cbf
