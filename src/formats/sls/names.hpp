/// The names that the SLS receiver gives its files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace braggart::sls {

/// The `#` stands for the number of the acquisition.
inline constexpr std::string_view master_ending = "_master_#.json";

bool is_master(std::string_view name);

/// What the name `NAME_dP_fK_I.raw` says.
struct DataName {
  std::string master;  ///< `NAME_master_I.json`
  std::uint32_t port = 0;
  std::uint64_t file = 0;
};

/// None for any other name.
std::optional<DataName> parse_data_name(std::string_view name);

}  // namespace braggart::sls
