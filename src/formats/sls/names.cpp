#include "formats/sls/names.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "io/file_list.hpp"

namespace braggart::sls {
namespace {

/// Takes `label` and the number after it off the end of a name.
template <class Number>
std::optional<Number> take_last(std::string_view& name, std::string_view label) {
  const std::size_t start = name.rfind(label);
  if (start == npos) return std::nullopt;
  const std::string_view digits = name.substr(start + label.size());
  name = name.substr(0, start);
  return to_number<Number>(digits);
}

}  // namespace

bool is_master(std::string_view name) { return has_ending(name, {&master_ending, 1}); }

std::optional<DataName> parse_data_name(std::string_view name) {
  constexpr std::string_view ending = ".raw";
  if (!name.ends_with(ending)) return std::nullopt;
  name.remove_suffix(ending.size());
  const auto acquisition = take_last<std::uint64_t>(name, "_");
  const auto file = take_last<std::uint64_t>(name, "_f");
  const auto port = take_last<std::uint32_t>(name, "_d");
  if (!acquisition || !file || !port) return std::nullopt;
  return DataName{
      .master = fmt::format("{}_master_{}.json", name, *acquisition), .port = *port, .file = *file};
}

}  // namespace braggart::sls
