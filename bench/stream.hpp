/// `braggart find` on a stream over loopback, beside a receiver that discards everything.
#pragma once

#include "frames.hpp"

namespace braggart::bench {

/// `program` is the path of braggart, and `seconds` the length of the longest run.
void time_streams(const std::string& program, const std::filesystem::path& images,
                  const Execution& execution, double seconds);

}  // namespace braggart::bench
