/// Which files an output may replace. A slip in typing a name must never cost data.
#pragma once

#include <cstdint>
#include <filesystem>

namespace braggart {

/// A table of hits can be the input of another run, so only a new table of hits replaces it.
enum class OutputKind : std::uint8_t { results, hits };

/// Our own TIFF files name this as their software, in their last bytes.
inline constexpr const char* own_image_mark = "braggart cluster counts";

/// Throws a SettingError if a file of that name is protected, is being written, or may hold data:
/// if it is a table of numbers or a binary file, and not one of braggart's results.
void check_replaceable(const std::filesystem::path& path, OutputKind kind = OutputKind::results);

}  // namespace braggart
