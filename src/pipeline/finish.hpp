/// From what an engine found in a frame to its record and spots.
#pragma once

#include "pipeline/frame_queue.hpp"
#include "spots/engine.hpp"

namespace braggart {

/// The record has its name and header, and `joinable` is set. `ring_width` is the profile's.
void finish_frame(ProcessedFrame& frame, FrameResult result, const Plan& plan,
                  const Settings& settings, const Needs& needs, double ring_width);

/// The list of a frame's spots, as if it were a still.
SpotList still_of(const FrameRecord& record, std::vector<Spot> spots);

/// Of a finished frame by itself.
std::vector<Spot> kept_spots_of(const ProcessedFrame& frame, const Settings& settings);

}  // namespace braggart
