/// What the machine can do at best, in bytes a second.
#pragma once

#include <algorithm>
#include <span>
#include <string>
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

struct Floor {
  double frames_a_second = 0;
  int threads = 0;
};

/// The rate at which frames are only read into pinned memory and uploaded, on as many threads as is
/// best. Each of several files is a frame, and a lone file is cut into frames of `frame_bytes`.
Floor gpu_floor(std::span<const std::string> files, std::size_t frame_bytes);

}  // namespace braggart::bench
