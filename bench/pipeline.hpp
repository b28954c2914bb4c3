/// The rate from compressed bytes in host memory to spots in host memory.
#pragma once

#include "frames.hpp"
#include "stages.hpp"

namespace braggart::bench {

void print_pipeline_heading();

/// Checks the answers, and prints the rate of each algorithm on bitshuffle-LZ4. That of
/// `adaptive` includes the profile and the metrics.
void time_pipeline(const Machine& machine, Execution execution, std::span<const int> batches,
                   const Sample& sample, PixelType type, std::span<const Algorithm> algorithms);

}  // namespace braggart::bench
