/// Running as one rank among those that mpirun or srun has started.
#pragma once

#include <functional>

#include "braggart/ranks.hpp"
#include "status.hpp"

namespace braggart::cli {

/// 1 without a launcher.
int launched_ranks();

/// Joins the job and calls `run`. If that throws, it reports why and ends all ranks.
Status run_as_rank(const std::function<Status(Ranks&)>& run);

}  // namespace braggart::cli
