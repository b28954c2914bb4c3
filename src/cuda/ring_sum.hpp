/// The one pass over all pixels that the ring algorithms and the profile take.
#pragma once

#include "core/pixel_range.hpp"
#include "core/ring_sums.hpp"
#include "cuda/batch.hpp"
#include "cuda/ring_table.hpp"

namespace braggart::gpu {

/// Each frame has a RingSums for each ring and, unless that is null, Extremes for each slot.
void sum_rings_async(const ImageStack& images, const DeviceRingTable& table,
                     const PixelRange& range, RingSums* sums, void* extremes, cudaStream_t stream);

}  // namespace braggart::gpu
