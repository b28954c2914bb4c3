#include "options/hit_values.hpp"

namespace braggart::options {
namespace {

/// Nothing if the text has no unit of time.
std::optional<double> nanoseconds_of(std::string_view text) {
  for (const auto& [unit, nanoseconds] : {std::pair<std::string_view, double>("ps", 1e-3),
                                          {"ns", 1},
                                          {"us", 1e3},
                                          {"µs", 1e3},
                                          {"μs", 1e3},
                                          {"ms", 1e6},
                                          {"s", 1e9}}) {
    if (!text.ends_with(unit)) continue;
    if (const auto number = to_number<double>(text.substr(0, text.size() - unit.size())))
      return *number * nanoseconds;
  }
  return std::nullopt;
}

}  // namespace

Value ticks(std::optional<std::int64_t>& field, Range range, bool* has_unit) {
  const auto read = [&field, has_unit](std::string_view given) {
    const std::string text = replaced(replaced(lower_case(given), " ", ""), "ticks", "");
    const std::optional<double> nanoseconds = nanoseconds_of(text);
    if (has_unit != nullptr) *has_unit = nanoseconds.has_value();
    if (nanoseconds) {
      if (*nanoseconds < 0 || *nanoseconds >= 1e18) fail<SettingError>("is out of range");
      field = static_cast<std::int64_t>(*nanoseconds / timepix_tick_ns + 1e-6);
    } else if (field = to_number<std::int64_t>(text); !field) {
      fail<SettingError>("is whole ticks, or like 200ns, 1.5us or 10ms, and '{}' does not fit that",
                         given);
    }
  };
  return {.python_type = "int | str",
          .read = read,
          .json = [&field] { return Json(field); },
          .check = [&field, range] { range.check(field); }};
}

Value flight_range(FlightBins& bins) {
  const auto read = [&bins](std::string_view given) {
    const std::string text = replaced(lower_case(given), " ", "");
    const std::size_t colon = text.find_first_of(":,");
    const auto time_of = [&](std::string_view part) -> std::optional<double> {
      if (part.empty() && colon != npos) return std::nullopt;
      const std::optional<double> time = to_number<double>(part) == 0 ? 0 : nanoseconds_of(part);
      if (!time || colon == npos)
        fail<SettingError>(
            "is two times with their units, like 1ms:20ms, and '{}' does not fit that", given);
      return time;
    };
    bins.start = time_of(std::string_view(text).substr(0, colon)).value_or(0);
    bins.end = time_of(std::string_view(text).substr(colon + 1));
  };
  const auto check = [&bins] {
    const double end = bins.end.value_or(1e18);
    const bool rises = bins.start >= 0 && bins.start < end && end <= 1e18;
    if (!rises)
      fail<SettingError>("must rise from 0 or more, and {} to {} ns does not", bins.start, end);
  };
  return {.python_type = "str | tuple[str, str]", .read = read, .check = check};
}

Value reach(std::optional<Reach>& field) {
  const auto read = [&field](std::string_view text) {
    const std::vector sides = read_numbers<int>(text, 1, 2);
    field = {.x = sides.front(), .y = sides.back()};
  };
  const auto check = [&field] {
    if (!field) return;
    for (const int side : {field->x, field->y}) Range{.low = 0, .high = 1e9}.check(side);
  };
  return {.kind = Kind::numbers,
          .python_type = "int | tuple[int, int]",
          .read = read,
          .json = [&field] { return field ? Json{field->x, field->y} : Json(); },
          .check = check,
          .most_words = 2};
}

Value sensor_size(std::optional<Shape>& field) {
  const auto read = [&field](std::string_view text) {
    const std::vector sides = read_numbers<int>(replaced(lower_case(text), "x", ","), 1, 2);
    field = {.width = sides.front(), .height = sides.back()};
  };
  const auto check = [&field] {
    if (!field) return;
    for (const int side : {field->width, field->height})
      Range{.low = 1, .high = max_frame_side}.check(side);
  };
  return {.kind = Kind::numbers,
          .python_type = "int | tuple[int, int]",
          .read = read,
          .check = check,
          .most_words = 2};
}

Value module_key(std::optional<std::uint64_t>& field) {
  Value value = number(field);
  value.read = [&field](std::string_view text) {
    field = text.starts_with('-') ? 0 - read_number<std::uint64_t>(text.substr(1))
                                  : read_number<std::uint64_t>(text);
  };
  return value;
}

Value column_names(std::map<std::string, std::string>& columns) {
  const auto read = [&columns](std::string_view text) {
    std::string* name = nullptr;
    for (const std::string_view entry : split(text, ",")) {
      if (const std::size_t equals = entry.find('='); equals != npos) {
        name = &(columns[lower_case(trim(entry.substr(0, equals)))] = entry.substr(equals + 1));
      } else if (name != nullptr) {
        name->append(",").append(entry);  // the comma was a part of the name
      } else {
        fail<SettingError>("is like x=col,y=row, not '{}'", entry);
      }
    }
  };
  return {.python_type = "dict[str, str]",
          .read = read,
          .json = [&columns] { return Json(columns); },
          .repeats = true};
}

}  // namespace braggart::options
