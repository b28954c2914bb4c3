/// The text of a CrystFEL `.geom` file.
#pragma once

#include <memory>
#include <string_view>

#include "geometry/geom.hpp"

namespace braggart::crystfel {

/// Starts a line that CrystFEL takes for a comment, and that holds a key of ours.
inline constexpr std::string_view own_key_mark = ";braggart ";

/// Whether a text, or the name of its file, is that of a `.geom`.
bool is_geom(std::string_view text, std::string_view file);

/// A wavelength or distance that is `known` replaces the file's. No mask is read yet. Throws a
/// GeomError that names the file and the line.
std::unique_ptr<Geom> parse_geom(std::string_view text, const std::string& file,
                                 const Geometry& known = {});

}  // namespace braggart::crystfel
