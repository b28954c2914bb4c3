/// The CUDA back end, as the rest of the program sees it. A build without CUDA has these too.
#pragma once

#include <memory>

#include "braggart/system.hpp"
#include "core/engine.hpp"

namespace braggart::gpu {

/// Starts the driver, which takes some tenths of a second.
GpuSupport find_gpus();

/// An engine with a stream of its own. Use and destroy it on the thread that made it.
std::unique_ptr<Engine> make_engine(int gpu, bool time_stages);

}  // namespace braggart::gpu
