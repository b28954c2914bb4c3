/// One thread's share of a run: it reads a batch into its engine's memory, and has it processed.
/// While one worker waits for its GPU stream the others read, so reading, copying and kernels
/// overlap.
#pragma once

#include "braggart/settings.hpp"
#include "braggart/source.hpp"
#include "core/ring_maps.hpp"
#include "pipeline/devices.hpp"
#include "pipeline/frame_queue.hpp"
#include "pipeline/usual_wavelength.hpp"

namespace braggart {

Needs needs_of(std::span<Sink* const> sinks);

/// What the workers of a run share.
struct Job {
  const Source& source;
  const Settings& settings;
  std::span<Sink* const> sinks;  ///< Only to ask which frames they want.
  Needs needs = needs_of(sinks);
  std::shared_ptr<RingMaps> maps = std::make_shared<RingMaps>(settings);
  UsualWavelength wavelength;
};

/// Returns when the queue has no more frames.
StageTimes work(Job& job, Engine& engine, const BatchPolicy& policy, FrameQueue& queue);

}  // namespace braggart
