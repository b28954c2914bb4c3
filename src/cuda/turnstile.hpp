/// Limits the batches whose kernels share a GPU.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace braggart::gpu {

/// A GPU shares itself evenly among its streams, so all batches would end together, and it would
/// then idle while all workers read. This lets a few through at a time, in the order of their
/// coming, which is that of their uploads.
class Turnstile {
 public:
  void lock() {
    std::unique_lock lock(mutex_);
    const std::size_t ticket = come_++;
    turn_.wait(lock, [&] { return ticket < gone_ + at_once; });
  }

  void unlock() {
    const std::scoped_lock lock(mutex_);
    ++gone_;
    turn_.notify_all();
  }

 private:
  static constexpr std::size_t at_once = 4;

  std::mutex mutex_;
  std::condition_variable turn_;
  std::size_t come_ = 0;
  std::size_t gone_ = 0;
};

}  // namespace braggart::gpu
