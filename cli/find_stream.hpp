/// `braggart find` on a detector's stream: one run for each series.
#pragma once

#include "find_options.hpp"
#include "status.hpp"

namespace braggart::cli {

Status find_in_stream(const FindOptions& options);

}  // namespace braggart::cli
