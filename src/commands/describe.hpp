/// What `info` says about a frame and its source.
#pragma once

#include "base/json.hpp"
#include "braggart/source.hpp"

namespace braggart::commands {

struct Description {
  Json facts;
  std::vector<std::string> warnings;
};

/// With the detector as the settings change it. Throws if the frame cannot be read.
Description describe(const Source& source, std::size_t index, const Settings& settings);

/// A flag for each pixel that a run would leave out of this frame, by its place or by its value.
std::vector<std::uint8_t> masked_pixels(const Frame& frame);

}  // namespace braggart::commands
