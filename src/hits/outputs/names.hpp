/// What the names of a run's outputs say.
#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>

#include "base/text.hpp"

namespace braggart {

/// The endings are in lower case, and the name may be in any.
inline bool ends_in(const std::filesystem::path& path,
                    std::initializer_list<std::string_view> endings) {
  const std::string name = lower_case(path.filename().string());
  return std::ranges::any_of(endings,
                             [&](std::string_view ending) { return name.ends_with(ending); });
}

inline bool is_tiff_name(const std::filesystem::path& path) {
  return ends_in(path, {".tif", ".tiff"});
}

inline bool is_table_name(const std::filesystem::path& path) {
  return ends_in(path, {".csv", ".h5", ".hdf5"});
}

/// `run_Spectra.txt`, for a stack named `run.tif` or `run_####.tif`.
inline std::filesystem::path spectrum_beside(const std::filesystem::path& stack) {
  const std::string stem = replaced(stack.stem().string(), "#", "");
  return stack.parent_path() / (stem.substr(0, stem.find_last_not_of('_') + 1) + "_Spectra.txt");
}

}  // namespace braggart
