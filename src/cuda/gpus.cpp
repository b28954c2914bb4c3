#include <fmt/format.h>

#include "core/fail.hpp"
#include "cuda/backend.hpp"
#include "cuda/runtime.hpp"

namespace braggart::gpu {

GpuSupport find_gpus() {
  GpuSupport support{.built = true, .gpus = {}, .problem = {}};
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    support.problem =
        status == cudaErrorInsufficientDriver
            ? fmt::format("there is no NVIDIA driver for CUDA {}", CUDART_VERSION / 1000)
            : cudaGetErrorString(status);
    return support;
  }
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp gpu{};
    check(cudaGetDeviceProperties(&gpu, index));
    const int architecture = 10 * gpu.major + gpu.minor;
    if (architecture >= BRAGGART_OLDEST_GPU) {
      support.gpus.push_back({.index = index, .name = gpu.name, .memory = gpu.totalGlobalMem});
    } else {
      support.problem = fmt::format("the {} needs a build with -DCMAKE_CUDA_ARCHITECTURES={}",
                                    gpu.name, architecture);
    }
  }
  return support;
}

int gpu_of(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory));
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged)
    fail<SettingError>("memory that is said to be a GPU's is not");
  return attributes.device;
}

void on_gpu(int gpu, const std::function<void()>& function) {
  const CurrentGpu current(gpu);
  function();
}

}  // namespace braggart::gpu
