/// Connected components and their moments on the CPU.
#pragma once

#include "core/engine.hpp"

namespace braggart::cpu {

FrameResult label(const AnyImageView& frame, BitmapView strong, const Plan& plan);

}  // namespace braggart::cpu
