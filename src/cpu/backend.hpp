/// The CPU back end.
#pragma once

#include <memory>

#include "core/engine.hpp"
#include "core/hit_engine.hpp"
#include "cpu/simd.hpp"

namespace braggart::cpu {

std::unique_ptr<Engine> make_engine(Simd simd);

/// The decoding's tables must outlive the engine.
std::unique_ptr<HitEngine> make_hit_engine(const timepix::Decoding& decoding, int threads);

std::unique_ptr<ArrayClusterer> make_clusterer(int threads);

}  // namespace braggart::cpu
