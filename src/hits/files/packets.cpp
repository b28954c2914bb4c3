// `.tpx3` and `.raw` files. The host follows the chunks' lengths, and an engine decodes the
// packets.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "hits/files/chunk_walk.hpp"
#include "hits/files/read_ahead.hpp"
#include "hits/files/reader.hpp"
#include "io/file_list.hpp"
#include "io/input_file.hpp"

namespace braggart {
namespace {

using timepix::ChunkPlace;
using timepix::ChunkWalk;
using timepix::word_bytes;

constexpr const char* no_magic = "not a .tpx3 file, for it does not start with TPX3";

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

bool are_aligned(std::span<const ChunkPlace> places) {
  return std::ranges::all_of(places,
                             [](const ChunkPlace& p) { return p.offset % word_bytes == 0; });
}

/// Moves each chunk down to the start of a word. A header or the damage before it leaves room.
void align(std::span<ChunkPlace> places, std::byte* bytes) {
  for (ChunkPlace& place : places) {
    const std::size_t excess = place.offset % word_bytes;
    if (excess == 0) continue;
    std::memmove(bytes + place.offset - excess, bytes + place.offset, place.words * word_bytes);
    place.offset -= excess;
  }
}

/// The places are aligned.
void set_packets(HitBlock& block, const std::byte* bytes, std::span<const ChunkPlace> places) {
  std::vector<timepix::Chunk>& chunks = block.packets.chunks;
  chunks.clear();
  for (const ChunkPlace& place : places) {
    const auto begin = static_cast<std::uint32_t>(place.offset / word_bytes);
    chunks.push_back({.begin = begin, .end = begin + place.words, .chip = place.chip});
  }
  block.packets.words = {reinterpret_cast<const std::uint64_t*>(bytes),
                         chunks.empty() ? 0 : chunks.back().end};
}

/// A block holds packets of one file only.
class PacketFiles final : public HitReader {
 public:
  PacketFiles(const HitFiles& files, ChipLayout layout, int threads)
      : files_(files), layout_(layout), threads_(threads) {}

  void read(HitBlock& block, std::size_t count) override {
    block.file = file_;
    naming_file(files_.names[file_], [&] { read_from_file(block, count); });
    block.is_last = file_ == files_.names.size();
    block.share = files_.share(file_, pieces_ ? pieces_->file_position() : 0);
  }

 private:
  void open(std::pmr::memory_resource* memory) {
    constexpr std::array<std::string_view, 1> raw_ending{".raw"};
    constexpr std::size_t raw_sample = 4096;  // bytes, so that later damage does not refuse a file
    const std::string& name = files_.names[file_];
    stream_ = open_input(name, threads_);
    const bool has_magic = std::string_view("TPX3").starts_with(stream_->peek(4));
    const bool is_raw = !has_magic && has_ending(name, raw_ending);
    const std::string_view start = has_magic ? "" : stream_->peek(timepix::longest_chunk + 4);
    if (is_raw && !timepix::looks_like_packets(start.substr(0, raw_sample)))
      fail("its words are not the packets of a Timepix3, as those of pymepix's .raw files are");
    if (!has_magic && !is_raw && file_ == 0 && start.find("TPX3") == std::string_view::npos)
      fail("{}", no_magic);
    walk_ = std::make_unique<ChunkWalk>(name, !is_raw, layout_);
    pieces_ = std::make_unique<ReadAhead>(*stream_, memory, threads_ > 1);
  }

  void read_from_file(HitBlock& block, std::size_t count) {
    if (!stream_) open(block.memory);
    const std::size_t size = std::max(rest_.size() + count * word_bytes, walk_->bytes_needed());
    const std::span<std::byte> bytes = pieces_->read(block.buffer, rest_, size - rest_.size());
    const bool ends_file = bytes.size() < size;
    places_.clear();
    const std::span<std::byte> rest =
        bytes.subspan(walk_->walk(as_text(bytes), ends_file, places_));
    rest_.assign(rest.begin(), rest.end());
    align(places_, bytes.data());
    set_packets(block, bytes.data(), places_);
    if (ends_file) {
      pieces_.reset();
      walk_->finish(damage_at_end(*stream_));
      stream_.reset();
      ++file_;
    }
    block.damage = walk_->take_damage();
  }

  const HitFiles& files_;
  ChipLayout layout_;
  int threads_;
  std::size_t file_ = 0;
  std::unique_ptr<ByteStream> stream_;
  std::unique_ptr<ReadAhead> pieces_;
  std::unique_ptr<ChunkWalk> walk_;
  std::vector<ChunkPlace> places_;
  std::vector<std::byte> rest_;  ///< What the walk has left for the next block.
};

class PacketsInMemory final : public HitReader {
 public:
  PacketsInMemory(ChipLayout layout, int threads)
      : threads_(threads), walk_("the data", true, layout) {}

  /// These bytes take the place of those that are left(), and must start with them.
  void go_on_with(std::span<const std::byte> bytes, bool are_last) {
    if (!has_started_ && !std::string_view("TPX3").starts_with(as_text(bytes).substr(0, 4)))
      fail("{}", no_magic);
    bytes_ = bytes;
    next_ = 0;
    are_last_ = are_last;
  }

  [[nodiscard]] std::size_t left() const { return bytes_.size() - next_; }
  [[nodiscard]] bool can_go_on() const { return left() >= walk_.bytes_needed(); }

  void read(HitBlock& block, std::size_t count) override {
    const std::span<const std::byte> bytes =
        bytes_.subspan(next_, std::min(left(), std::max(count * word_bytes, walk_.bytes_needed())));
    const bool starts_at_word = next_ % word_bytes == 0;
    block.is_last = are_last_ && bytes.size() == left();
    places_.clear();
    next_ += walk_.walk(as_text(bytes), block.is_last, places_);
    has_started_ = has_started_ || next_ > 0;
    const bool may_stay = threads_ == 0 && starts_at_word && are_aligned(places_);
    set_packets(block, may_stay ? bytes.data() : aligned_copy(bytes, block), places_);
    block.share =
        block.is_last ? 1 : static_cast<double>(next_) / static_cast<double>(bytes_.size());
    if (block.is_last) walk_.finish({});
    block.damage = walk_.take_damage();
  }

 private:
  const std::byte* aligned_copy(std::span<const std::byte> bytes, HitBlock& block) {
    std::byte* copy = block.buffer.take(bytes.size()).data();
    // A GPU's block is short, and with the usual parts too few threads would keep up with it.
    in_parts(bytes.size(), copy_part / 2, std::max(threads_, 1),
             [&](std::size_t begin, std::size_t end) {
               std::ranges::copy(bytes.subspan(begin, end - begin), copy + begin);
             });
    align(places_, copy);
    return copy;
  }

  std::span<const std::byte> bytes_;
  int threads_;
  std::size_t next_ = 0;
  bool has_started_ = false;
  bool are_last_ = false;
  ChunkWalk walk_;
  std::vector<ChunkPlace> places_;
};

class PacketQueue final : public PacketPieces {
 public:
  explicit PacketQueue(ChipLayout layout) : reader_(layout, 1) {}

  void add(std::span<const std::byte> piece) override { go_on_with(piece, false); }
  void end() override { go_on_with({}, true); }

  [[nodiscard]] std::size_t words_waiting() const override {
    return reader_.can_go_on() ? reader_.left() / word_bytes : 0;
  }

  void read(HitBlock& block, std::size_t count) override { reader_.read(block, count); }

 private:
  void go_on_with(std::span<const std::byte> piece, bool is_last) {
    bytes_.erase(bytes_.begin(), bytes_.end() - static_cast<std::ptrdiff_t>(reader_.left()));
    bytes_.insert(bytes_.end(), piece.begin(), piece.end());
    reader_.go_on_with(bytes_, is_last);
  }

  std::vector<std::byte> bytes_;
  PacketsInMemory reader_;
};

}  // namespace

std::unique_ptr<HitReader> open_packets(const HitFiles& files, ChipLayout layout, int threads) {
  return std::make_unique<PacketFiles>(files, layout, threads);
}

std::unique_ptr<HitReader> open_packets(std::span<const std::uint64_t> words, ChipLayout layout,
                                        int threads) {
  auto reader = std::make_unique<PacketsInMemory>(layout, threads);
  reader->go_on_with(std::as_bytes(words), true);
  return reader;
}

std::unique_ptr<PacketPieces> open_packet_pieces(ChipLayout layout) {
  return std::make_unique<PacketQueue>(layout);
}

}  // namespace braggart
