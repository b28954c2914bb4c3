#include "read/text_table.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace braggart {
namespace {

constexpr std::size_t npos = std::string_view::npos;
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

}  // namespace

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
    split_line(separator_ = separator);
    names_ = plain_names();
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

TextTable::Names TextTable::plain_names() const {
  Names names;
  for (const std::string_view field : fields_) {
    // Pixet's one name of two words, where spaces separate.
    if (!names.empty() && names.back() == "matrix" && plain_name(field) == "index") {
      names.back() += "index";
    } else {
      names.push_back(plain_name(field));
    }
  }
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

void TextTable::split_line(char separator) {
  fields_.clear();
  if (separator == '\t' && line_.find('\t') == npos) separator = blanks;
  bool is_quoted = false;
  std::size_t begin = 0;
  for (std::size_t i = 0; i <= line_.size(); ++i) {
    if (i < line_.size()) {
      const char c = line_[i];
      is_quoted = is_quoted != (c == '"');
      if (is_quoted || (c != separator && (separator != blanks || c != '\t'))) continue;
    }
    if (i > begin || separator != blanks) fields_.push_back(bare(line_.substr(begin, i - begin)));
    begin = i + 1;
  }
}

bool TextTable::next_row() {
  while (next_line()) {
    split_line(separator_);
    const std::size_t separated = fields_.size();
    while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
    if (fields_.empty() || fields_.front().starts_with('#')) continue;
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

double TextTable::number(std::size_t column) const {
  const std::string_view field = fields_[column];
  if (const auto value = to_number<double>(field)) return *value;
  if (separator_ != ';' && may_be_thousands(field, ','))
    refuse(column, "may have a decimal comma or a thousands separator; save it with neither");
  std::string with_point(field);
  std::ranges::replace(with_point, ',', '.');
  if (const auto value = to_number<double>(with_point)) return *value;
  refuse(column, "is not a number");
}

std::optional<std::int64_t> TextTable::whole(std::size_t column) const {
  const std::string_view field = fields_[column];
  if (const auto value = to_number<std::int64_t>(field)) return value;
  if (separator_ == ';' && may_be_thousands(field, '.'))
    refuse(column, "may have a decimal point or a thousands separator; save it with neither");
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

}  // namespace braggart
