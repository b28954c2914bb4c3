/// The text before each block of an EDF file.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/key_values.hpp"
#include "braggart/detector.hpp"
#include "formats/elements.hpp"
#include "io/input_file.hpp"

namespace braggart::edf {

/// The entries `Key = value ;` between two braces.
class Header {
 public:
  /// Takes it from the stream. `general`, if not null, gives the keys that it lacks.
  Header(ByteStream& stream, const Header* general);

  /// Its bytes in the file.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// The bytes from its end to the next header.
  [[nodiscard]] std::size_t block_size() const;

  /// Whether it has no frame, and holds keys for all the headers after it.
  [[nodiscard]] bool is_general() const { return values_.contains("edf_dataformatversion"); }

  /// Whether its block holds the variances of another block's pixels.
  [[nodiscard]] bool is_of_errors() const;

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] ElementType element() const;

  /// Throws unless its block is one frame of plain numbers.
  void demand_plain_frame() const;

  /// Empty for a key that is absent.
  [[nodiscard]] std::string_view text(std::string_view key) const;

  /// The number may be followed by `unit`. Anything else gives a warning.
  std::optional<double> number(std::string_view key, std::string_view unit,
                               std::vector<std::string>& warnings) const;

 private:
  [[nodiscard]] std::optional<std::int64_t> count(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> stated_block_size() const;

  KeyValues values_;
  const Header* general_;
  std::size_t size_;
};

/// The keys of the ESRF's small-angle scattering programs.
void read_geometry(const Header& header, Detector& detector, std::vector<std::string>& warnings);

}  // namespace braggart::edf
