/// From the name of a device to the engines of a run.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "braggart/find.hpp"
#include "braggart/system.hpp"
#include "core/engine.hpp"
#include "cpu/simd.hpp"

namespace braggart {

/// When a worker stops reading, and hands what it has to its engine.
struct BatchPolicy {
  std::size_t frames = 1;
  std::size_t pixels = max_frame_pixels;
  std::size_t bytes = 0;
  double seconds = 0;
};

class Devices {
 public:
  /// Throws if the name makes no sense, or names something that is not here.
  Devices(const Execution& execution, std::size_t frames);

  [[nodiscard]] int workers() const { return workers_; }
  [[nodiscard]] std::string description() const;

  /// Call this on the worker's own thread.
  [[nodiscard]] std::unique_ptr<Engine> make_engine(int worker) const;

  [[nodiscard]] BatchPolicy batch_policy(const Engine& engine) const;

 private:
  cpu::Simd simd_ = cpu::available_simd().front();
  std::vector<Gpu> gpus_;  ///< None for the CPU.
  int workers_ = 1;
  int batch_ = 0;
  bool time_stages_;
};

}  // namespace braggart
