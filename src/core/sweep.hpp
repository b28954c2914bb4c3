/// Which frames form a sweep.
#pragma once

#include "braggart/sink.hpp"

namespace braggart {

/// Whether the numbers and the angles run on from one frame to a later one. Frames that could not
/// be read may lie between them.
bool continues_sweep(const FrameRecord& earlier, const FrameRecord& later);

}  // namespace braggart
