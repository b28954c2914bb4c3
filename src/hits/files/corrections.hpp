/// A Timepix's corrections, from the user's files.
#pragma once

#include <array>
#include <string_view>

#include "hits/timepix.hpp"

namespace braggart {

/// A mask with one of these endings lists pixels. Any other is an image.
inline constexpr std::array<std::string_view, 3> text_endings{".csv", ".tsv", ".txt"};

namespace timepix {

Tables<Owned> read_tables(const TimepixOptions& options);

}  // namespace timepix
}  // namespace braggart
