/// The benchmark frames, made from real data. docs/performance.md describes them.
#pragma once

#include <filesystem>
#include <string>

#include "braggart/settings.hpp"
#include "support/frames.hpp"

namespace braggart::bench {

struct Sample {
  std::string name;
  test::Pixels pixels;  ///< Negative where masked.
  Detector detector;
};

/// `images` is the folder of real frames.
Sample p6(const std::filesystem::path& images);
Sample e16(const std::filesystem::path& images);
Sample bright16(const std::filesystem::path& images);
Sample h16(const Sample& p6);
Sample t16(const Sample& h16);
Sample on_high_background(const Sample& t16);

/// The defaults, but with peakfinder8's floor at 0 as counting detectors have it.
inline Settings settings_for(Algorithm algorithm) {
  return {.algorithm = algorithm, .peakfinder8 = {.threshold = 0}};
}

/// Masked pixels become all ones, and counts stop one below that.
Sample as_unsigned(Sample sample, PixelType type);

/// Writes still_###.cbf, which are copies, and one whole turn of sweep_###.cbf, in which the
/// pattern moves on every third image so that its spots have ends.
void write_files(const Sample& sample, const std::filesystem::path& folder, int stills, int sweep);

/// Writes the two patterns of that sweep as 16-bit bitshuffle-LZ4, in 0.chunk and 1.chunk.
void write_chunks(const Sample& sample, const std::filesystem::path& folder);

}  // namespace braggart::bench
