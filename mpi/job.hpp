/// What the MPI module gives the program.
#pragma once

#include <atomic>

#include "braggart/ranks.hpp"

namespace braggart {

class MpiJob : public Ranks {
 public:
  /// Waits until all ranks have called this.
  virtual void leave() = 0;

  /// Ends all ranks.
  [[noreturn]] virtual void abort(int status) = 0;
};

}  // namespace braggart

/// Starts MPI. Once `stop` is true, any wait for another rank throws.
extern "C" [[gnu::visibility("default")]] braggart::MpiJob* braggart_join_job(
    const std::atomic<bool>& stop);
