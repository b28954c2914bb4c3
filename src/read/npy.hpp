/// NumPy's .npy files.
#pragma once

#include <cstddef>
#include <string_view>

#include "braggart/image.hpp"
#include "read/input_file.hpp"

namespace braggart::npy {

inline constexpr std::string_view magic = "\x93NUMPY";

/// A 2D array of booleans, integers or floats, in either order of axes or bytes.
Mask read_mask(ByteStream& stream);

}  // namespace braggart::npy
