#include "cuda/runtime.hpp"

#include "core/fail.hpp"

namespace braggart::gpu {
namespace {

class PinnedMemory final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    return OnHost::allocate(bytes);
  }
  void do_deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    OnHost{}(block);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next check of a launch would report this again
  if (status == cudaErrorMemoryAllocation) {
    fail<DeviceError>("CUDA is out of memory; try fewer --threads, or --device cpu");
  }
  fail<DeviceError>("CUDA failed: {}", cudaGetErrorString(status));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync));
  return Event(event);
}

double seconds_between(const Event& start, const Event& stop) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
  return milliseconds / 1e3;
}

void* OnDevice::allocate(std::size_t bytes) {
  void* block = nullptr;
  check(cudaMalloc(&block, bytes));
  return block;
}

void* OnHost::allocate(std::size_t bytes) {
  void* block = nullptr;
  check(cudaHostAlloc(&block, bytes, cudaHostAllocPortable | cudaHostAllocMapped));
  return block;
}

std::pmr::memory_resource* pinned_memory() {
  static PinnedMemory memory;
  return &memory;
}

}  // namespace braggart::gpu
