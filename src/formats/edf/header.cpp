#include "formats/edf/header.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "frame/image.hpp"

namespace braggart::edf {
namespace {

/// Up to the line break after its closing brace. A value may hold braces too.
std::string_view peek_header(ByteStream& stream) {
  constexpr std::size_t longest = 1 << 20;
  for (std::size_t count = 1024; count <= longest; count *= 2) {
    const std::string_view text = stream.peek(count);
    if (!trim(text).starts_with('{')) fail("there is no EDF header where a frame should start");
    const std::size_t end = std::min(text.find("}\n"), text.find("}\r\n"));
    if (end != npos) return text.substr(0, text.find('\n', end) + 1);
    if (text.size() < count) fail("the file ends inside its header");
  }
  fail("the header is longer than the limit of {} MiB", longest >> 20);
}

ElementType element_named(std::string_view name) {
  using enum ElementType::Kind;
  static const std::map<std::string, ElementType> types{
      {"signedbyte", {signed_integer, 1}},
      {"signed8", {signed_integer, 1}},
      {"signedshort", {signed_integer, 2}},
      {"signed16", {signed_integer, 2}},
      {"signedinteger", {signed_integer, 4}},
      {"signed32", {signed_integer, 4}},
      {"signedlong", {signed_integer, 4}},
      {"signed64", {signed_integer, 8}},
      {"unsignedbyte", {unsigned_integer, 1}},
      {"unsigned8", {unsigned_integer, 1}},
      {"unsignedshort", {unsigned_integer, 2}},
      {"unsigned16", {unsigned_integer, 2}},
      {"unsignedinteger", {unsigned_integer, 4}},
      {"unsigned32", {unsigned_integer, 4}},
      {"unsignedlong", {unsigned_integer, 4}},
      {"unsigned64", {unsigned_integer, 8}},
      {"float", {floating, 4}},
      {"floatvalue", {floating, 4}},
      {"float32", {floating, 4}},
      {"floatieee32", {floating, 4}},
      {"double", {floating, 8}},
      {"doublevalue", {floating, 8}},
      {"floatieee64", {floating, 8}},
      {"doubleieee64", {floating, 8}},
      {"", {unsigned_integer, 2}},
      {"unsignedshortinteger", {unsigned_integer, 2}}};
  const auto found = types.find(lower_case(name));
  if (found == types.end()) fail("the EDF data type '{}' cannot be read", excerpt(name));
  return found->second;
}

}  // namespace

Header::Header(ByteStream& stream, const Header* general) : general_(general) {
  std::string text(peek_header(stream));
  size_ = text.size();
  stream.skip(size_);
  std::ranges::replace(text, '\0', ' ');
  values_ = read_key_values(text, {.assigners = "=", .terminators = ";{}"});
}

std::string_view Header::text(std::string_view key) const {
  const std::string_view own = value_of(values_, key);
  // The keys that start with EDF_ describe only their own block.
  const bool inherits = own.empty() && general_ != nullptr && !key.starts_with("EDF_");
  return inherits ? value_of(general_->values_, key) : own;
}

std::optional<double> Header::number(std::string_view key, std::string_view unit,
                                     std::vector<std::string>& warnings) const {
  std::string_view value = text(key);
  if (value.empty()) return std::nullopt;
  if (value.ends_with(unit)) value = trim(value.substr(0, value.size() - unit.size()), " _");
  const std::optional<double> result = to_number<double>(value);
  if (!result) {
    warnings.push_back(
        fmt::format("the header's {} is '{}', which is not a usable number, and is ignored", key,
                    excerpt(text(key))));
  }
  return result;
}

std::optional<std::int64_t> Header::count(std::string_view key) const {
  const std::string_view value = text(key);
  if (value.empty()) return std::nullopt;
  const std::optional<double> result = to_number<double>(value);
  if (!result || *result < 0 || *result > 0x1p53 || *result != std::floor(*result))
    fail("{} is '{}', which is not a count", key, excerpt(value));
  return static_cast<std::int64_t>(*result);
}

std::optional<std::int64_t> Header::stated_block_size() const {
  const std::optional<std::int64_t> size = count("EDF_BinarySize");
  return size ? size : count("Size");
}

std::size_t Header::block_size() const {
  if (is_general()) return count("EDF_BinarySize").value_or(0);
  const std::optional<std::int64_t> size = stated_block_size();
  return size ? *size : shape().pixels() * element().size;
}

bool Header::is_of_errors() const {
  return lower_case(text("EDF_DataBlockID")).ends_with(".error");
}

Shape Header::shape() const {
  const std::optional<std::int64_t> width = count("Dim_1");
  const std::optional<std::int64_t> height = count("Dim_2");
  if (!width || !height) fail("the EDF header gives no {}", width ? "Dim_2" : "Dim_1");
  return checked_shape(*width, *height);
}

ElementType Header::element() const {
  ElementType element = element_named(text("DataType"));
  // A long has the size that it had on the writer's machine.
  if (lower_case(text("DataType")).ends_with("long") &&
      std::cmp_equal(stated_block_size().value_or(0), 8 * shape().pixels()))
    element.size = 8;
  const std::string order = lower_case(text("ByteOrder"));
  element.big_endian = order.starts_with("high");
  if (element.size > 1 && !element.big_endian && !order.starts_with("low"))
    fail("the ByteOrder is '{}', not LowByteFirst or HighByteFirst", excerpt(text("ByteOrder")));
  return element;
}

void Header::demand_plain_frame() const {
  if (const std::string_view name = text("Compression");
      !name.empty() && !lower_case(name).starts_with("no") && lower_case(name) != "uncompressed")
    fail("the EDF compression '{}' cannot be read", excerpt(name));
  if (const std::string_view name = text("EDF_BinaryFileName"); !name.empty())
    fail("the pixels are in another file, {}, which cannot be read", excerpt(name));
  if (const std::int64_t depth = count("Dim_3").value_or(1); depth > 1)
    fail("the block is a stack of {} frames, and only one a block can be read", depth);
  if (const std::size_t needed = shape().pixels() * element().size; block_size() < needed)
    fail("the block's size is {} bytes, but its pixels take {}", block_size(), needed);
}

}  // namespace braggart::edf
