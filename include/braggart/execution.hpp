/// \file
/// Where and how work is carried out. None of this changes its results.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

#pragma GCC visibility push(default)
namespace braggart {

/// A `cudaStream_t`, without CUDA's headers.
using GpuStream = CUstream_st*;

/// Where an array lies.
enum class Memory : std::uint8_t {
  host,  ///< The host's memory.
  gpu,   ///< A GPU's memory.
};

/// Where and how the work is done.
struct Execution {
  /// The device: "auto", "cpu", "cpu:avx2" (see simd_targets()), "cuda" for every GPU, or
  /// "cuda:0,1".
  std::string device = "auto";
  int threads = 0;  ///< The number of threads; 0 takes all cores that the process may use.
  /// The frames that a GPU takes at once, or the hits that are read at once; 0 chooses.
  int batch = 0;
  /// Whether Summary::times has a GPU's stages. That slows the GPU by a few per cent.
  bool time_gpu_stages = false;
  /// Once this is true, the frames or hits in hand are finished and no more are read.
  const std::atomic<bool>* stop = nullptr;
};

}  // namespace braggart
#pragma GCC visibility pop
