/// Taking text apart, and putting bytes into it.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace braggart {

inline constexpr std::size_t npos = std::string_view::npos;
inline constexpr std::string_view white_space = " \t\r\n";

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text, std::string_view unwanted = white_space);

/// The pieces between separators that are not empty.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Calls `function(line, number)` for each line, from 1. A line ends in LF, CRLF or CR.
template <class Function>
void for_each_line(std::string_view text, const Function& function) {
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    function(text.substr(0, end), number);
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
}

std::string replaced(std::string_view text, std::string_view old_part, std::string_view new_part);

/// Text from a file, made short and safe enough to quote in a message.
std::string excerpt(std::string_view text);

std::string base64(std::span<const std::byte> bytes);

/// Nothing if the text is not Base64. White space is passed over.
std::optional<std::string> from_base64(const std::string& text);

/// The whole of `text` as a number, which may be infinite or NaN.
template <class Number>
std::optional<Number> to_any_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

/// The whole of `text` as a finite number.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  const std::optional<Number> number = to_any_number<Number>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

}  // namespace braggart
