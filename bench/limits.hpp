/// What the machine can do at best, in bytes a second.
#pragma once

#include <algorithm>
#include <vector>

namespace braggart::bench {

/// The median of several runs of `measure`, after one to warm up.
template <class Function>
double median_of(int runs, const Function& measure) {
  measure();
  std::vector<double> results(runs);
  std::ranges::generate(results, measure);
  std::ranges::sort(results);
  return results[results.size() / 2];
}

/// One core, from main memory.
double memory_read_rate();

/// From the page cache, in pieces the size of a frame.
double file_read_rate(int threads);

struct GpuLimits {
  double memory_read = 0;
  double upload = 0;
};

/// Only in a build with CUDA.
GpuLimits gpu_limits();

}  // namespace braggart::bench
