/// Sources of hits.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "braggart/frame.hpp"
#include "hits/engine.hpp"

namespace braggart {

/// Either hits or packets.
struct HitBlock {
  explicit HitBlock(std::pmr::memory_resource* from = std::pmr::get_default_resource())
      : memory(from), buffer(from) {}

  std::vector<Hit> hits;
  bool has_float_charges = false;  ///< Here or in an earlier block.
  Horizon horizon;                 ///< Of the hits after these.

  std::pmr::memory_resource* memory;  ///< A reader may swap the buffer for another from here.
  FrameBuffer buffer;
  timepix::Packets packets;
  std::size_t file = 0;  ///< The packets are all of this one.

  bool is_last = false;
  double share = 0;                   ///< Of the input, so far.
  std::vector<std::string> warnings;  ///< The reader adds to these two, and its caller clears them.
  std::vector<std::string> damage;
};

class HitReader {
 public:
  HitReader() = default;
  HitReader(const HitReader&) = delete;
  HitReader& operator=(const HitReader&) = delete;
  virtual ~HitReader() = default;

  /// The next `count` hits, or all that are left; or the whole chunks in about so many words.
  virtual void read(HitBlock& block, std::size_t count) = 0;
};

enum class HitFormat : std::uint8_t {
  packets,  ///< `.tpx3` or `.raw`.
  pixet,    ///< `.t3pa`.
  table
};

/// The files of a run, which are all of one format.
struct HitFiles {
  explicit HitFiles(std::span<const std::string> inputs);

  /// Of all their bytes, when reading has got so far in this one.
  [[nodiscard]] double share(std::size_t file, std::size_t position) const;

  std::vector<std::string> names;
  std::vector<std::size_t> bytes_before{0};  ///< Each file, and the end.
  std::vector<std::string> warnings;
  HitFormat format = HitFormat::table;
};

// What the readers are given must outlive them.

std::unique_ptr<HitReader> open_packets(const HitFiles& files, ChipLayout layout, int threads);

/// With no threads to copy them, the words stay where they are.
std::unique_ptr<HitReader> open_packets(std::span<const std::uint64_t> words, ChipLayout layout,
                                        int threads);

/// Its reads must be of multiples of `step`. Tables promise no order, so if they hold more than the
/// first read takes, it looks through them all once for the horizons.
std::unique_ptr<HitReader> open_tables(const HitFiles& files, const HitInputOptions& options,
                                       const timepix::Decoding& decoding,
                                       const ClusterSettings& settings, std::size_t step);

}  // namespace braggart
