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
  std::vector<Place> places;       ///< One for each hit of a table that is linked by distance.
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
  std::vector<std::uint64_t> events;         ///< For a table without a column of events, by file.
  std::vector<std::string> warnings;
  HitFormat format = HitFormat::table;
};

/// Whether the file is one of hits by its name or its first bytes, and not one of frames.
bool is_hit_file(const std::string& name);

// What the readers are given must outlive them.

std::unique_ptr<HitReader> open_packets(const HitFiles& files, ChipLayout layout, int threads);

/// With no threads to copy them, the words stay where they are.
std::unique_ptr<HitReader> open_packets(std::span<const std::uint64_t> words, ChipLayout layout,
                                        int threads);

/// Reads packets that its caller adds as they come.
class PacketPieces : public HitReader {
 public:
  virtual void add(std::span<const std::byte> piece) = 0;

  /// No more pieces will come, so that a read can be the last.
  virtual void end() = 0;

  /// The words that have not been read, or 0 if a read would get no further with them.
  [[nodiscard]] virtual std::size_t words_waiting() const = 0;
};

std::unique_ptr<PacketPieces> open_packet_pieces(ChipLayout layout);

/// What the first table of a run states about its hits.
struct TableFacts : HitFacts {
  bool has_flights = false;  ///< Whether it has a column of times of flight.
};

TableFacts facts_of_tables(const HitFiles& files, const HitInputOptions& options);

/// Its reads must be of multiples of `step`. Tables promise no order, so if they hold more than the
/// first read takes, it looks through them all once for the horizons.
std::unique_ptr<HitReader> open_tables(const HitFiles& files, const HitInputOptions& options,
                                       const timepix::Decoding& decoding,
                                       const ClusterSettings& settings, std::size_t step);

}  // namespace braggart
