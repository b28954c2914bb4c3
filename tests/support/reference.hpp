/// The slow, obvious form of each stage. It shares no code with the product.
/// peers/check_against_dials.py compares the thresholds with DIALS itself.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "braggart/settings.hpp"
#include "braggart/sink.hpp"
#include "support/frames.hpp"

namespace braggart::test::reference {

struct Decoded {
  std::vector<std::uint32_t> values;
  std::size_t bytes_used = 0;
};

/// Every whole token of a byte-offset stream.
Decoded decode_byte_offset(std::span<const std::byte> stream, bool allow_64_bits);

/// The pixels, as uint32, that a decoder must give; nothing if it must refuse the stream.
std::optional<Pixels> decode_frame(std::span<const std::byte> stream, Shape shape);

/// The plain bytes of a bitshuffle-LZ4 frame; nothing if a decoder must refuse it.
std::optional<std::vector<std::byte>> decode_chunk(const EncodedFrame& frame);

/// For one panel.
Flags threshold(const Pixels& pixels, const Flags& valid, Algorithm algorithm,
                const Dispersion& settings);

struct Marked {
  Flags strong;
  PixelCounts counts;
};

/// For a whole frame, without resolution limits.
Marked mark(const Pixels& pixels, const Detector& detector, const Settings& settings);

struct Layer {
  Pixels pixels;
  Flags strong;
};

/// A flood fill over consecutive frames, the first of which is at `first_z`.
std::vector<Spot> label(std::span<const Layer> layers, const Detector& detector, int connectivity,
                        std::int64_t first_z = 0);

std::vector<Spot> filter(std::vector<Spot> spots, const SpotFilter& settings);

}  // namespace braggart::test::reference
