// Stands in for the back end where there is no CUDA compiler.

#include "core/fail.hpp"
#include "cuda/backend.hpp"

namespace braggart::gpu {

GpuSupport find_gpus() {
  return {.built = false, .gpus = {}, .problem = "this program was built without CUDA"};
}

std::unique_ptr<Engine> make_engine(int /*gpu*/, bool /*time_stages*/) {
  fail("{}", find_gpus().problem);
}

}  // namespace braggart::gpu
