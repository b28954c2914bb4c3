/// What `braggart find` says about a finished run.
#pragma once

#include <string>

#include "braggart/find.hpp"

namespace braggart::cli {

/// `detector` is that of the first frame.
std::string format_summary(const Summary& summary, const Settings& settings,
                           const Detector& detector);

std::string format_timings(const Summary& summary);

std::string format_crystals(const Grid& grid, std::span<const Crystal> crystals);

}  // namespace braggart::cli
