/// The choice of instruction set. Each engine has its own, so none goes through Highway's global
/// one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace braggart::cpu {

enum class Simd : std::uint8_t { avx512, avx2, sse4, neon, scalar };

/// Those that this build has and this processor runs, best first.
std::vector<Simd> available_simd();

std::string_view name_of(Simd simd);

/// Throws a SettingError for an unknown name, and a DeviceError for one that is not available.
Simd simd_named(std::string_view name);

}  // namespace braggart::cpu

/// The build of a function for an instruction set, in a file that Highway compiles for each.
#define BRAGGART_FOR_SIMD(simd, function)                                              \
  std::array<decltype(HWY_CHOOSE_FALLBACK(function)), 5>{                              \
      HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_SSE4(function), \
      HWY_CHOOSE_NEON(function), HWY_CHOOSE_FALLBACK(function)}                        \
      .at(static_cast<std::size_t>(simd))
