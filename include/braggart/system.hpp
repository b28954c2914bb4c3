/// \file
/// What this build can do on this machine.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace braggart {

/// Gives braggart's version, such as "1.0.0".
std::string_view version();

/// Names the instruction sets that the CPU back end can use here, the best first.
std::vector<std::string> simd_targets();

/// A GPU that braggart can use.
struct Gpu {
  int index = 0;           ///< Its number in CUDA, as in the device "cuda:0".
  std::string name;        ///< The name of its model.
  std::size_t memory = 0;  ///< The bytes of its memory.
};

/// The GPUs of this machine, as this build sees them.
struct GpuSupport {
  bool built = false;         ///< Whether this build has the CUDA back end.
  std::vector<Gpu> gpus;      ///< The GPUs that the build can use.
  std::string problem;        ///< Why there is no GPU, or why one was left out.
  bool has_unusable = false;  ///< Whether the machine has a GPU that this build cannot use.
};

/// Looks for GPUs. It does not throw if there is no driver.
GpuSupport gpu_support();

}  // namespace braggart
#pragma GCC visibility pop
