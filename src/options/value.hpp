/// The value of an option: how it is read from text, checked and stored, and what Python calls it.
/// The messages of these functions leave the option's name to the caller.
#pragma once

#include <fmt/ranges.h>

#include <functional>
#include <limits>
#include <span>

#include "base/fail.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace braggart::options {

enum class Kind : std::uint8_t {
  flag,     ///< Its text is "true" or "false".
  number,   ///< One number.
  numbers,  ///< Several numbers, with commas or spaces between them.
  text,
  path,
  other  ///< A syntax of its own, such as 1:100.
};

inline constexpr int any_number_of_words = std::numeric_limits<int>::max();

/// Its functions refer to a field of a request, which must outlive them.
struct Value {
  Kind kind = Kind::other;
  std::string python_type;
  std::function<void(std::string_view)> read;
  std::function<Json()> json = [] { return Json(); };
  std::function<void()> check = [] {};
  int most_words = 1;    ///< The most words that it takes from a command line.
  bool repeats = false;  ///< Whether read() adds to what it has read before.
};

/// Both ends are included. NaN is in no range.
struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  void check(std::optional<double> number) const;
};

template <class Number>
Number read_number(std::string_view text) {
  text = trim(text);
  if (const std::optional<Number> number = to_any_number<Number>(text)) return *number;
  if constexpr (std::is_integral_v<Number>) {
    // A whole number may be spelt as 10.0 or 1e6.
    const std::optional<double> real = to_number<double>(text);
    if (!real || *real != std::floor(*real))
      fail<SettingError>("takes a whole number, not '{}'", text);
    if (std::abs(*real) > 0x1p53 || !std::in_range<Number>(static_cast<std::int64_t>(*real)))
      fail<SettingError>("cannot be {}", text);
    return static_cast<Number>(*real);
  }
  fail<SettingError>("takes a number, not '{}'", text);
}

template <class Number>
std::vector<Number> read_numbers(std::string_view text, std::size_t least, std::size_t most) {
  std::vector<Number> numbers;
  for (const std::string_view word : split(text, ", \t"))
    numbers.push_back(read_number<Number>(word));
  if (numbers.size() < least || numbers.size() > most) {
    fail<SettingError>("takes {} numbers, not '{}'",
                       least == most
                           ? std::to_string(least)
                           : fmt::format("{} {} {}", least, most > least + 1 ? "to" : "or", most),
                       text);
  }
  return numbers;
}

/// "A:B", either of which may be left out, or one number for both. Neither is negative.
template <class Int>
void read_range(std::string_view text, Int& first, Int& last, std::string_view example) {
  const auto read = [&](std::string_view part, Int& end) {
    if (part.empty()) return;
    const std::optional<Int> number = to_number<Int>(part);
    if (!number || std::cmp_less(*number, 0))
      fail<SettingError>("is like {}, and '{}' does not fit that", example, part);
    end = *number;
  };
  const std::size_t colon = text.find_first_of(":,");
  read(text.substr(0, colon), first);
  read(text.substr(colon + 1), last);
}

/// The type of a field, or of what it holds if it is optional.
template <class Field>
using Held = decltype(std::optional(std::declval<Field>()))::value_type;

template <class Field>
Value number(Field& field, Range range = {}) {
  return {.kind = Kind::number,
          .python_type = std::is_integral_v<Held<Field>> ? "int" : "float",
          .read = [&field](std::string_view text) { field = read_number<Held<Field>>(text); },
          .json = [&field] { return Json(field); },
          .check = [&field, range] { range.check(field); }};
}

/// One of two whole numbers.
template <class Field>
Value either(Field& field, int one, int other) {
  Value value = number(field);
  value.python_type = fmt::format("Literal[{}, {}]", one, other);
  value.check = [&field, one, other] {
    if (const int given = std::optional(field).value_or(one); given != one && given != other)
      fail<SettingError>("must be {} or {}, not {}", one, other, given);
  };
  return value;
}

/// One of `names` in any letter case. They are in the order of the enumeration.
template <class Field>
Value choice(Field& field, std::span<const std::string_view> names) {
  const auto read = [&field, names](std::string_view text) {
    const auto found = std::ranges::find(names, lower_case(text));
    if (found == names.end())
      fail<SettingError>("must be one of {}, not '{}'", fmt::join(names, ", "), text);
    field = static_cast<Held<Field>>(found - names.begin());
  };
  const auto json = [&field, names] {
    const std::optional chosen(field);
    return chosen ? Json(names[static_cast<std::size_t>(*chosen)]) : Json();
  };
  return {.kind = Kind::text,
          .python_type = fmt::format(R"(Literal["{}"])", fmt::join(names, R"(", ")")),
          .read = read,
          .json = json};
}

template <class Field>
Value text(Field& field, Kind kind = Kind::text) {
  return {.kind = kind,
          .python_type = kind == Kind::path ? "FilePath" : "str",
          .read = [&field](std::string_view given) { field = given; },
          .json = [&field] { return Json(field); }};
}

template <class Field>
Value path(Field& field) {
  return text(field, Kind::path);
}

Value paths(std::vector<std::string>& field);
Value flag(bool& field);

/// A flag that is true when the field is false.
Value opposite(bool& field);

/// An x and a y. If `may_be_one`, one number stands for both.
Value pair(std::optional<Vec2>& field, Range range, bool may_be_one = false);

/// The same value under another type in Python.
Value typed(std::string python_type, Value value);

}  // namespace braggart::options
