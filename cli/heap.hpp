/// The C library's heap, which is a program's to tune and not a library's.
#pragma once

#include <malloc.h>

namespace braggart::cli {

/// ZeroMQ allocates each message anew. If their memory went back to the system in between, page
/// faults would halve the rate of large ones. Call this before any thread is started.
inline void keep_freed_memory() {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  mallopt(M_TOP_PAD, 64 << 20);  // or a thread's empty heaps are unmapped
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace braggart::cli
