/// The rates of floats and raw Jungfrau frames, and the cost of what changes with each event.
#pragma once

#include <filesystem>

#include "stages.hpp"

namespace braggart::bench {

/// `frames` is the folder of real serial frames. A CPU times the conversion of one module too.
void time_serial(const Machine& machine, const std::filesystem::path& frames,
                 const Execution& execution, std::span<const Algorithm> algorithms);

}  // namespace braggart::bench
