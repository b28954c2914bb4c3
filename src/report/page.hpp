/// The page of a report: page.html with its style and scripts, which draw it from one JSON object.
#pragma once

#include <string_view>

#include "io/output_file.hpp"
#include "report/json.hpp"

namespace braggart::report {

/// The build embeds these two, and the report's JSON goes between them.
extern const std::string_view page_start;
extern const std::string_view page_end;

inline constexpr std::size_t most_warnings = 40;

/// The stored settings of a run, with each value that is set as short text.
Json settings_table(const std::string& settings);

/// Writes the page and commits the file.
void write_page(ReplacingFile& file, const Json& report);

}  // namespace braggart::report
