// A tracker's hits on a GPU, with the results by module that CMS uses.

#include <cuda_runtime.h>

#include <algorithm>
#include <braggart/braggart.hpp>
#include <iostream>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Managed memory keeps this short. Any memory of the GPU will do.
template <class Value>
Value* on_gpu(const std::vector<Value>& values) {
  Value* copy = nullptr;
  check(cudaMallocManaged(&copy, values.size() * sizeof(Value)));
  std::ranges::copy(values, copy);
  return copy;
}

}  // namespace

int main() try {
  constexpr std::uint32_t modules = 1856;
  const braggart::HitArrays hits{.count = 4,
                                 .module = on_gpu<std::uint16_t>({5, 5, 9999, 200}),
                                 .x = on_gpu<std::uint16_t>({10, 11, 0, 3}),
                                 .y = on_gpu<std::uint16_t>({10, 11, 0, 7}),
                                 .charge = on_gpu<std::uint16_t>({1500, 4500, 0, 3000}),
                                 .memory = braggart::Memory::gpu};
  const auto table = [] { return on_gpu(std::vector<std::uint32_t>(modules + 1)); };
  const braggart::ModuleTables tables{.modules = modules,
                                      .starts = table(),
                                      .ids = table(),
                                      .clusters = table(),
                                      .offsets = table(),
                                      .labels = on_gpu(std::vector<std::int32_t>(hits.count))};
  cudaStream_t stream = cudaStreamPerThread;

  braggart::Clusterer clusterer({.invalid_module = 9999,
                                 .cuts = {{.last_module = 95, .charge_above = 2000},
                                          {.first_module = 96, .charge_above = 4000}}});
  clusterer.cluster_async(hits, {.by_module = tables}, stream);

  check(cudaStreamSynchronize(stream));
  std::cout << tables.starts[0] << " modules, " << tables.offsets[modules] << " cluster\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
