/// Tables of numbers in text, as programs write them and as spreadsheets save them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace braggart {

/// A column's name in lower case, without punctuation, spaces or a unit in brackets.
std::string plain_name(std::string_view name);

/// The nanoseconds in a unit of time such as "ns", "µs" or "25 ns"; nothing for any other text.
std::optional<double> nanoseconds_in(std::string_view unit);

/// Reads a row at a time. Messages name the line, and leave the file to the caller.
class TextTable {
 public:
  using Names = std::vector<std::string>;

  /// The header is the first line whose plain names, with some separator, pass `is_header`. If none
  /// does, the message says that one with `wanted` is missing.
  TextTable(std::unique_ptr<ByteStream> stream, const std::function<bool(const Names&)>& is_header,
            std::string_view wanted);

  [[nodiscard]] const Names& names() const { return names_; }
  [[nodiscard]] std::optional<std::size_t> column(std::string_view name) const;

  /// What the header has in brackets after the column's name, in lower case; else empty.
  [[nodiscard]] const std::string& unit(std::size_t column) const { return units_[column]; }

  /// Throws, to say that the column cannot be in its unit. `wanted` names those that it can be in.
  [[noreturn]] void refuse_unit(std::size_t column, std::string_view wanted) const;

  /// False at the end. Passes over empty rows, comments and repeats of the header.
  bool next_row();

  /// Says so if the text ended in the middle of a row, which was then left out; else empty.
  [[nodiscard]] const std::string& damage() const { return damage_; }

  [[nodiscard]] std::size_t file_position() const { return stream_->file_position(); }

  [[nodiscard]] std::string_view text(std::size_t column) const { return fields_[column]; }

  /// Whether the field is empty or NaN, as programs write a value that they lack.
  [[nodiscard]] bool is_blank(std::size_t column) const;

  [[nodiscard]] double number(std::size_t column) const;

  /// Nothing if the field is a number with a fraction.
  [[nodiscard]] std::optional<std::int64_t> whole(std::size_t column) const;

  /// Throws unless it is a whole number in this range.
  [[nodiscard]] std::int64_t integer(std::size_t column, std::int64_t low = INT64_MIN,
                                     std::int64_t high = INT64_MAX) const;

  /// A whole number of 64 bits, with or without a sign.
  [[nodiscard]] std::uint64_t key(std::size_t column) const;

  [[noreturn]] void refuse(std::size_t column, std::string_view cause) const;

 private:
  bool next_line();
  bool try_header(const std::function<bool(const Names&)>& is_header);
  [[nodiscard]] bool is_title(const std::function<bool(const Names&)>& is_header) const;
  [[nodiscard]] Names plain_names(std::vector<std::string>* units = nullptr) const;
  [[nodiscard]] bool is_comment() const;
  [[nodiscard]] bool is_decimal_mark(char mark, std::size_t column) const;

  std::unique_ptr<ByteStream> stream_;
  std::string text_;
  std::size_t next_ = 0;
  bool has_read_all_ = false;
  std::string_view line_;
  bool line_is_unended_ = false;
  std::size_t line_number_ = 0;
  char separator_ = ',';
  std::vector<std::string_view> fields_;
  Names names_;
  std::vector<std::string> units_;
  mutable std::map<std::pair<char, std::size_t>, bool> decimal_marks_;  ///< By mark and column.
  std::string damage_;
};

/// Throws if the header gives a column of pixel coordinates in a unit of length.
void demand_pixels(const TextTable& table, std::size_t column);

}  // namespace braggart
