#include "io/text_table.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace braggart {
namespace {

constexpr std::size_t longest_line = std::size_t{1} << 20;
constexpr std::size_t most_title_lines = 1000;

/// As a separator, any run of spaces and tabs.
constexpr char blanks = ' ';

constexpr std::string_view no_break_space = "\xC2\xA0";

std::string_view bare(std::string_view field) {
  const auto is_padding = [](char c) { return c == ' ' || c == '\t' || c == '"' || c == '\''; };
  while (!field.empty() && (is_padding(field.front()) || field.starts_with(no_break_space)))
    field.remove_prefix(is_padding(field.front()) ? 1 : no_break_space.size());
  while (!field.empty() && (is_padding(field.back()) || field.ends_with(no_break_space)))
    field.remove_suffix(is_padding(field.back()) ? 1 : no_break_space.size());
  return field;
}

/// Like 12,345.
bool may_be_thousands(std::string_view field, char mark) {
  field = trim(field, "+-");
  const std::size_t place = field.find(mark);
  return place <= 3 && field.size() == place + 4 && !field.starts_with('0');
}

/// A table of tabs may have lines with spaces instead.
char separator_in(std::string_view line, char separator) {
  return separator == '\t' && line.find('\t') == npos ? blanks : separator;
}

void split_line(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  separator = separator_in(line, separator);
  bool is_quoted = false;
  std::size_t begin = 0;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size()) {
      const char c = line[i];
      is_quoted = is_quoted != (c == '"');
      if (is_quoted || (c != separator && (separator != blanks || c != '\t'))) continue;
    }
    if (i > begin || separator != blanks) fields.push_back(bare(line.substr(begin, i - begin)));
    begin = i + 1;
  }
}

std::optional<double> with_decimal_comma(std::string_view field) {
  std::string with_point(field);
  std::ranges::replace(with_point, ',', '.');
  return to_number<double>(with_point);
}

std::string unit_in(std::string_view name) {
  const std::size_t open = name.find_first_of("([");
  return open == npos ? "" : lower_case(trim(name.substr(open), "()[] "));
}

/// Like #DIV/0!, #N/A or #WERT!, or the ### of a column that was too narrow.
bool is_error_cell(std::string_view field) {
  return field.size() > 2 &&
         std::ranges::none_of(field,
                              [](unsigned char c) { return c == ' ' || std::islower(c) != 0; }) &&
         !to_number<double>(field.substr(1));
}

/// How the numbers of some rows use a point or a comma.
struct MarkUse {
  bool is_decimal = false;         ///< Somewhere it is a decimal mark beyond doubt.
  bool other_is_decimal = false;   ///< The same holds for the other of the two marks.
  bool has_whole_numbers = false;  ///< The column in question has numbers without it.

  void add(std::string_view field, char mark, bool is_in_column) {
    if (!with_decimal_comma(field)) return;
    const std::size_t place = field.find_first_of(".,");
    if (place == npos) {
      has_whole_numbers = has_whole_numbers || is_in_column;
    } else if (!may_be_thousands(field, field[place])) {
      (field[place] == mark ? is_decimal : other_is_decimal) = true;
    }
  }
};

}  // namespace

std::optional<double> nanoseconds_in(std::string_view unit) {
  static const std::map<std::string_view, double> units{
      {"ps", 1e-3}, {"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"μs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const std::size_t digits = std::min(unit.find_first_not_of("0123456789.,"), unit.size());
  const auto known = units.find(trim(unit.substr(digits)));
  const std::optional<double> count = digits == 0 ? 1 : with_decimal_comma(unit.substr(0, digits));
  if (known == units.end() || !count || *count == 0) return std::nullopt;
  return *count * known->second;
}

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name.substr(0, name.find_first_of("([", 1)));
  std::erase_if(plain, [](unsigned char c) { return std::isalnum(c) == 0; });
  return plain;
}

TextTable::TextTable(std::unique_ptr<ByteStream> stream,
                     const std::function<bool(const Names&)>& is_header, std::string_view wanted)
    : stream_(std::move(stream)) {
  start_text(*stream_);
  std::string first;
  while (line_number_ < most_title_lines && next_line()) {
    if (try_header(is_header) && !is_title(is_header)) return;
    if (first.empty()) first = excerpt(line_);
  }
  if (first.empty()) fail("{}", damage_.empty() ? "the file is empty" : damage_);
  fail("no header line names {}; the first line is '{}'", wanted, first);
}

bool TextTable::try_header(const std::function<bool(const Names&)>& is_header) {
  line_ = trim(line_, "# ");
  return std::ranges::any_of(std::array{',', ';', '\t', '|', blanks}, [&](char separator) {
    separator_ = separator;
    split_line(line_, separator_, fields_);
    names_ = plain_names(&units_);
    return is_header(names_);
  });
}

/// A title may name the columns too, but the real header then follows before any row.
bool TextTable::is_title(const std::function<bool(const Names&)>& is_header) const {
  constexpr std::size_t lookahead = 4096;
  const std::vector<std::string_view> lines =
      split(std::string_view(text_).substr(next_, lookahead), "\r\n");
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> words = split(line, " \t,;|\"");
    Names names(words.size());
    std::ranges::transform(words, names.begin(), plain_name);
    if (is_header(names)) return true;
    if (!words.empty() && to_number<double>(words.back())) break;
  }
  return false;
}

TextTable::Names TextTable::plain_names(std::vector<std::string>* units) const {
  Names names;
  std::vector<std::string> found_units;
  const bool splits_at_blanks = separator_in(line_, separator_) == blanks;
  bool is_in_brackets = false;
  for (const std::string_view field : fields_) {
    // Where spaces separate, a unit is apart from its name, and so are the words of Matrix Index.
    const bool is_unit = field.starts_with('(') || field.starts_with('[');
    if (splits_at_blanks && !names.empty() && (is_unit || is_in_brackets)) {
      found_units.back() += lower_case(trim(field, "()[]"));
      is_in_brackets = !field.ends_with(')') && !field.ends_with(']');
    } else if (!names.empty() && names.back() == "matrix" && plain_name(field) == "index") {
      names.back() += "index";
    } else {
      names.push_back(plain_name(field));
      found_units.push_back(unit_in(field.substr(std::min<std::size_t>(1, field.size()))));
    }
  }
  if (units != nullptr) *units = std::move(found_units);
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

std::optional<std::size_t> TextTable::column(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  return found == names_.end() ? std::nullopt : std::optional(found - names_.begin());
}

bool TextTable::next_line() {
  constexpr std::size_t chunk = 1 << 16;
  while (true) {
    const std::string_view rest = std::string_view(text_).substr(next_);
    const std::size_t end =
        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin();
    // A line's end may be two characters, so one more must be in sight.
    if (end + 1 < rest.size() || (has_read_all_ && !rest.empty())) {
      line_ = rest.substr(0, end);
      line_is_unended_ = end == rest.size();
      next_ += std::min(rest.size(), end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
      ++line_number_;
      return true;
    }
    if (has_read_all_) return false;
    if (rest.size() > longest_line) fail("line {} is longer than 1 MiB", line_number_ + 1);
    text_.erase(0, std::exchange(next_, 0));
    has_read_all_ = append(*stream_, text_, chunk) < chunk;
    if (has_read_all_) damage_ = damage_at_end(*stream_);
  }
}

/// A row of a spreadsheet can start with # too, if its first cell shows an error.
bool TextTable::is_comment() const {
  if (!fields_.front().starts_with('#')) return false;
  return !is_error_cell(fields_.front()) ||
         std::ranges::none_of(
             fields_, [](std::string_view field) { return with_decimal_comma(field).has_value(); });
}

bool TextTable::next_row() {
  while (next_line()) {
    split_line(line_, separator_, fields_);
    const std::size_t separated = fields_.size();
    while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
    if (fields_.empty() || is_comment()) continue;
    const std::string_view last = fields_.back();
    if (!std::ranges::all_of(last, [](char c) { return c <= '9'; }) && plain_names() == names_)
      continue;
    if (line_is_unended_ && (fields_.size() < names_.size() || !damage_.empty())) {
      damage_ = fmt::format("the file is cut short in line {}", line_number_);
      return false;
    }
    if (separated < names_.size() || fields_.size() > names_.size())
      fail("line {} has {} fields, and the header has {}: '{}'", line_number_, separated,
           names_.size(), excerpt(line_));
    fields_.resize(names_.size());
    return true;
  }
  return false;
}

void TextTable::refuse(std::size_t column, std::string_view cause) const {
  fail("line {}: '{}' in column {} {}", line_number_, excerpt(fields_[column]), names_[column],
       cause);
}

void TextTable::refuse_unit(std::size_t column, std::string_view wanted) const {
  fail("the header gives the column {} in '{}', and it must be in {}", names_[column],
       excerpt(units_[column]), wanted);
}

/// Whether the mark in a number like 1.500 or 1,500 starts its decimals, going by the rows in
/// sight. Where they do not show it, semicolons go with a decimal comma, and all else with a point.
/// But a spreadsheet that groups digits leaves the small numbers of the same column without a mark.
bool TextTable::is_decimal_mark(char mark, std::size_t column) const {
  if (separator_ == ',' && mark == '.') return true;
  const auto [known, is_new] = decimal_marks_.try_emplace({mark, column});
  if (!is_new) return known->second;
  MarkUse use;
  std::vector<std::string_view> fields;
  const std::string_view whole_lines =
      std::string_view(text_).substr(0, has_read_all_ ? npos : text_.find_last_of("\r\n"));
  for (const std::string_view line : split(whole_lines, "\r\n")) {
    split_line(line, separator_, fields);
    for (std::size_t i = 0; i < fields.size() && fields.size() >= names_.size(); ++i)
      use.add(fields[i], mark, i == column);
  }
  const bool is_usual = separator_ == ';' ? mark == ',' : mark == '.' && !use.has_whole_numbers;
  return known->second = use.is_decimal || (is_usual && !use.other_is_decimal);
}

bool TextTable::is_blank(std::size_t column) const {
  return fields_[column].empty() || std::isnan(to_any_number<double>(fields_[column]).value_or(0));
}

double TextTable::number(std::size_t column) const {
  const std::string_view field = fields_[column];
  std::optional<double> value = to_number<double>(field);
  const char mark = value ? '.' : ',';
  if (!value) value = with_decimal_comma(field);
  if (!value) refuse(column, "is not a number");
  if (field.size() > 4 && field[field.size() - 4] == mark && may_be_thousands(field, mark) &&
      !is_decimal_mark(mark, column))
    refuse(column,
           fmt::format("may have a decimal {} or a thousands separator; save it with neither",
                       mark == '.' ? "point" : "comma"));
  return *value;
}

std::optional<std::int64_t> TextTable::whole(std::size_t column) const {
  const std::string_view field = fields_[column];
  if (const auto value = to_number<std::int64_t>(field)) return value;
  const double value = number(column);
  if (value != std::floor(value)) return std::nullopt;
  // A spreadsheet shows 12 digits or more as 1.23457E+11, and saves what it shows.
  const std::size_t exponent = field.find_first_of("eE");
  if (std::abs(value) >= 0x1p53 || (exponent != npos && std::abs(value) >= 1e11 &&
                                    std::log10(std::abs(value)) >= exponent - 1.0))
    refuse(column,
           "is too large, or has lost digits, as in a spreadsheet; save the column as text");
  return static_cast<std::int64_t>(value);
}

std::int64_t TextTable::integer(std::size_t column, std::int64_t low, std::int64_t high) const {
  const std::optional<std::int64_t> value = whole(column);
  if (!value) refuse(column, "is not a whole number");
  if (*value < low || *value > high) refuse(column, fmt::format("is not from {} to {}", low, high));
  return *value;
}

std::uint64_t TextTable::key(std::size_t column) const {
  const auto value = to_number<std::uint64_t>(fields_[column]);
  return value ? *value : integer(column);
}

void demand_pixels(const TextTable& table, std::size_t column) {
  if (std::ranges::count(split("nm um µm μm micron microns mm cm m", " "), table.unit(column)) > 0)
    table.refuse_unit(column, "pixels");
}

}  // namespace braggart
