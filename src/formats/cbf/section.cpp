#include "formats/cbf/section.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.hpp"
#include "base/key_values.hpp"
#include "base/text.hpp"
#include "frame/image.hpp"

namespace braggart::cbf {
namespace {

/// Keys ignore case, and a line that starts with white space and holds no key continues the last.
class Fields {
 public:
  explicit Fields(std::string_view text)
      : values_(read_key_values(text, {.assigners = ":", .runs_on = true})) {}

  /// Without quotes; empty if absent.
  [[nodiscard]] std::string_view text(std::string_view key) const {
    return trim(value_of(values_, key), " \t\"'");
  }

  [[nodiscard]] std::optional<std::int64_t> count(std::string_view key) const {
    const std::string_view value = text(key);
    if (value.empty()) return std::nullopt;
    const auto number = to_number<std::int64_t>(value);
    if (!number || *number < 0) fail("{} is '{}', which is not a count", key, excerpt(value));
    return number;
  }

  [[nodiscard]] std::int64_t required_count(std::string_view key) const {
    const std::optional<std::int64_t> number = count(key);
    if (!number) fail("the binary section has no {}", key);
    return *number;
  }

  /// Throws if the field is there and says anything else.
  void expect(std::string_view key, std::string_view wanted) const {
    const std::string_view value = text(key);
    if (value.empty() || lower_case(value) == lower_case(wanted)) return;
    fail("{} is {}, and only {} can be read", key, excerpt(value), wanted);
  }

 private:
  KeyValues values_;
};

/// The flag "uncorrelated_sections" makes no difference to a single frame. Canonical and
/// nibble-offset data are refused, since damage makes CBFlib's decoders of them write out of
/// bounds.
void read_compression(std::string_view content_type, BinarySection& section) {
  const std::size_t start = lower_case(content_type).find("x-cbf_");
  if (start == std::string::npos) return;
  const std::vector<std::string_view> words = split(content_type.substr(start), " \t\"';");
  const std::string name = lower_case(words.front());
  if (name == "x-cbf_byte_offset") {
    section.codec = Codec::byte_offset;
  } else if (name == "x-cbf_packed" || name == "x-cbf_packed_v2") {
    section.packing = name == "x-cbf_packed" ? Packing::version_1 : Packing::version_2;
    section.is_flat = std::ranges::count(words, "flat", lower_case) > 0;
  } else if (name != "x-cbf_none") {
    fail("the compression {} cannot be read; `cif2cbf -c byte_offset` converts it",
         excerpt(words.front()));
  }
}

PixelType type_of(std::string_view element_type) {
  constexpr auto types = std::to_array<std::pair<std::string_view, PixelType>>(
      {{"", PixelType::uint32},
       {"unsigned 8-bit integer", PixelType::uint8},
       {"signed 8-bit integer", PixelType::int8},
       {"unsigned 16-bit integer", PixelType::uint16},
       {"signed 16-bit integer", PixelType::int16},
       {"unsigned 32-bit integer", PixelType::uint32},
       {"signed 32-bit integer", PixelType::int32}});
  const std::string name = lower_case(element_type);
  for (const auto& [known, type] : types) {
    if (split(name, white_space) == split(known, white_space)) return type;
  }
  fail("pixels of type '{}' cannot be read, only integers of 8, 16 or 32 bits",
       excerpt(element_type));
}

Shape shape_of(const Fields& fields) {
  const std::int64_t width = fields.required_count("X-Binary-Size-Fastest-Dimension");
  const Shape shape = checked_shape(width, fields.required_count("X-Binary-Size-Second-Dimension"));
  if (const auto depth = fields.count("X-Binary-Size-Third-Dimension"); depth && *depth > 1) {
    fail("the data is a stack of {} frames, and only one a file can be read", *depth);
  }
  const auto elements = fields.count("X-Binary-Number-of-Elements");
  if (elements && std::cmp_not_equal(*elements, shape.pixels())) {
    fail("X-Binary-Number-of-Elements is {}, but the frame is {} x {} pixels", *elements,
         shape.width, shape.height);
  }
  return shape;
}

}  // namespace

BinarySection parse_binary_section(std::string_view text) {
  const Fields fields(text);
  fields.expect("Content-Transfer-Encoding", "BINARY");
  fields.expect("X-Binary-Element-Byte-Order", "LITTLE_ENDIAN");
  BinarySection section;
  read_compression(fields.text("Content-Type"), section);
  section.type = type_of(fields.text("X-Binary-Element-Type"));
  section.shape = shape_of(fields);
  section.size = fields.count("X-Binary-Size").value_or(0);
  section.md5 = fields.text("Content-MD5");
  return section;
}

}  // namespace braggart::cbf
