/// Frames as CrystFEL takes them: from lists of files and events, and as a `.geom` lays them out.
#pragma once

#include "braggart/source.hpp"

namespace braggart {

/// Whether any input is a list, or the options have a `.geom`.
bool needs_events(std::span<const std::string> inputs, const SourceOptions& options);

/// A list keeps its order. A file or event that is missing is a frame that cannot be read.
std::unique_ptr<Source> open_events(std::span<const std::string> inputs,
                                    const SourceOptions& options);

}  // namespace braggart
