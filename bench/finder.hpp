/// The speed of a Finder, for bench/bindings.py to compare.
#pragma once

#include <string>

namespace braggart::bench {

/// For a stack of a CBF's frame in 16 bits on the device, and then for one, prints a line of the
/// frames, the spots and the seconds of a call. Only in a build with CUDA.
void time_finder(const std::string& path);

}  // namespace braggart::bench
