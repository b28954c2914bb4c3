/// The values on the lines of a `.geom` file. Messages leave the line to the caller.
#pragma once

#include <string_view>

#include "geometry/geom.hpp"

namespace braggart::crystfel {

/// A number of at most this size. Text in brackets or after a # may follow it.
double read_real(std::string_view text, double largest = 1e12);

/// An array index, which may be written as 1029.0.
int read_index(std::string_view text);

/// A decimal or hexadecimal number.
std::uint32_t read_bits(std::string_view text);

/// `true`, `false` or a number.
bool read_truth(std::string_view text);

/// Such as "-0.002x +0.999y" or "-y".
Vec3 read_direction(std::string_view text);

/// `ss`, `fs`, `%` or an index.
std::int64_t read_axis(std::string_view text);

/// A number or a path with its unit, for a key in lower case. There is none for other keys.
std::optional<GeomQuantity> read_quantity(std::string_view key, std::string_view text);

}  // namespace braggart::crystfel
