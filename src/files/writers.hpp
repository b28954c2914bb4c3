/// The formats in which results are written.
#pragma once

#include <string_view>
#include <vector>

#include "braggart/writers.hpp"
#include "options/effects.hpp"

namespace braggart {

struct OutputFormat {
  std::vector<std::string_view> endings;  ///< Messages name the first.
  options::Products products;             ///< What it holds besides spots.
  std::unique_ptr<Sink> (*open)(const std::filesystem::path&, const WriterOptions&);
  /// Whether it holds frames, or counts those of a file that does. They must then be of one size.
  bool holds_frames = false;
  bool shows_grid = false;
  bool names_files = false;  ///< Whether it is of no use for frames that are in no file.
};

std::unique_ptr<Sink> open_hit_list(const std::filesystem::path& path);

/// Throws a SettingError if no format has such a name.
const OutputFormat& output_format_of(const std::filesystem::path& path);

}  // namespace braggart
