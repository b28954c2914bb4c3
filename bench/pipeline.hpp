/// The rate from compressed bytes in host memory to spots in host memory.
#pragma once

#include "frames.hpp"
#include "stages.hpp"

namespace braggart::bench {

void print_pipeline_heading();

/// Checks the answers, and prints the rate of both algorithms on bitshuffle-LZ4.
void time_pipeline(const Machine& machine, Execution execution, std::span<const int> batches,
                   const Sample& sample, PixelType type);

}  // namespace braggart::bench
