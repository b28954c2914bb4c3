/// The time of each stage of an engine, beside its limit and its baseline.
#pragma once

#include <string>
#include <vector>

#include "frames.hpp"
#include "spots/engine.hpp"

namespace braggart::bench {

struct Machine {
  Engine& engine;
  bool is_gpu = false;
  double memory_read = 0;  ///< Bytes a second.
  double upload = 0;
};

void print_heading();

/// Checks the engine's answers for a frame, then times and prints its stages.
void time_stages(const Machine& machine, const Sample& sample, PixelType type, Codec codec,
                 std::span<const Algorithm> algorithms, std::span<const int> other_kernels);

}  // namespace braggart::bench
