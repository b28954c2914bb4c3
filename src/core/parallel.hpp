/// Sharing a loop among the cores.
#pragma once

#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

namespace braggart {

/// A batch system may have given the process only some of the machine's.
int usable_cores();

/// Calls `function(index, thread)` for each index below `count`, with `thread` below `threads`.
template <class Function>
void in_parallel(std::size_t count, int threads, const Function& function) {
  std::atomic<std::size_t> next = 0;
  const auto serve = [&](int thread) {
    for (std::size_t index = next++; index < count; index = next++) function(index, thread);
  };
  std::vector<std::future<void>> helpers;
  for (int thread = 1; thread < threads; ++thread)
    helpers.push_back(std::async(std::launch::async, serve, thread));
  serve(0);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace braggart
