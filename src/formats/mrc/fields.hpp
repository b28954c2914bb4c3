/// The binary headers of an MRC file.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

namespace braggart::mrc {

/// Numbers and text at fixed offsets. One that lies past the end is 0, or empty.
struct Fields {
  std::string_view bytes;
  bool big_endian = false;

  template <class Number>
  [[nodiscard]] Number number(std::size_t offset) const {
    std::array<char, sizeof(Number)> field{};
    if (offset + field.size() <= bytes.size()) bytes.copy(field.data(), field.size(), offset);
    if (big_endian) std::ranges::reverse(field);
    return std::bit_cast<Number>(field);
  }

  [[nodiscard]] std::string_view text(std::size_t offset, std::size_t length) const {
    const std::string_view field = bytes.substr(std::min(offset, bytes.size()), length);
    return field.substr(0, field.find('\0'));
  }
};

}  // namespace braggart::mrc
