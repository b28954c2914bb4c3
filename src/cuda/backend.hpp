/// The CUDA back end, as the rest of the program sees it. A build without CUDA has these too.
#pragma once

#include <memory>
#include <optional>

#include "braggart/system.hpp"
#include "core/engine.hpp"
#include "core/hit_engine.hpp"

namespace braggart::gpu {

/// Starts the driver, which takes some tenths of a second.
GpuSupport find_gpus();

/// An engine with a stream of its own. Use and destroy it on the thread that made it.
std::unique_ptr<Engine> make_engine(int gpu, bool time_stages);

/// Likewise.
std::unique_ptr<HitEngine> make_hit_engine(const timepix::Decoding& decoding, int gpu);

/// Every call must have the same cuts.
class DeviceClusterer : public ArrayClusterer {
 public:
  virtual void cluster_async(const HitArrays& hits, HitRule rule, const ClusterTargets& targets,
                             GpuStream stream) = 0;
};

/// By default on the current GPU.
std::unique_ptr<DeviceClusterer> make_clusterer(std::optional<int> gpu);

}  // namespace braggart::gpu
