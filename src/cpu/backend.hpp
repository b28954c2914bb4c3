/// The CPU back end.
#pragma once

#include <memory>

#include "core/engine.hpp"
#include "cpu/simd.hpp"

namespace braggart::cpu {

std::unique_ptr<Engine> make_engine(Simd simd);

}  // namespace braggart::cpu
