/// Writing images of counts as TIFF.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "braggart/image.hpp"
#include "io/output_file.hpp"

namespace braggart::tiff {

/// Writes so many pages of unsigned 32-bit pixels, without compression, so that any program opens
/// them. A file of 4 GB or more is a BigTIFF. The caller commits the file.
void write_counts(const ReplacingFile& file, Shape shape, int pages,
                  const std::function<std::vector<std::uint32_t>(int page)>& pixels_of);

}  // namespace braggart::tiff
