#include "base/text.hpp"

#include <resolv.h>

#include <algorithm>

namespace braggart {

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

std::string_view trim(std::string_view text, std::string_view unwanted) {
  const std::size_t first = text.find_first_not_of(unwanted);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(unwanted) + 1 - first);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, begin), text.size());
    if (end > begin) pieces.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return pieces;
}

std::string replaced(std::string_view text, std::string_view old_part, std::string_view new_part) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(old_part)) != npos;
       text.remove_prefix(at + old_part.size()))
    result.append(text.substr(0, at)).append(new_part);
  return result.append(text);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::string result(trim(text).substr(0, longest));
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return result;
}

std::string base64(std::span<const std::byte> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  b64_ntop(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), text.data(),
           text.size() + 1);
  return text;
}

std::optional<std::string> from_base64(const std::string& text) {
  std::string bytes(text.size(), '\0');
  const int size =
      b64_pton(text.c_str(), reinterpret_cast<unsigned char*>(bytes.data()), bytes.size());
  if (size < 0) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

}  // namespace braggart
