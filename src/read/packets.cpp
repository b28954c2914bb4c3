// `.tpx3` and `.raw` files. The host follows the chunks' lengths, and an engine decodes the
// packets.

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "read/file_list.hpp"
#include "read/hit_reader.hpp"
#include "read/input_file.hpp"

namespace braggart {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

/// Finds the chunks of one file, from one stretch of it after another.
class ChunkWalk {
 public:
  ChunkWalk(std::string name, bool has_headers, ChipLayout layout)
      : name_(std::move(name)), has_headers_(has_headers), layout_(layout) {}

  /// The file's next words are the block's from `first` on.
  void walk(HitBlock& block, std::uint32_t first) {
    const std::span<const std::uint64_t> words = block.packets.words;
    for (std::uint32_t at = first; at < words.size();) {
      // Each header leads to the next, so the wait for its page's address would be all ours.
      __builtin_prefetch(&words[std::min<std::size_t>(at + 8192, words.size() - 1)]);
      const auto count = static_cast<std::uint32_t>(
          std::min<std::size_t>(has_headers_ ? words_left_ : SIZE_MAX, words.size() - at));
      if (count == 0) {
        read_header({words[at++]}, block);
        position_ += word_bytes;
        continue;
      }
      block.packets.chunks.push_back({.begin = at, .end = at + count, .chip = chip_});
      if (has_headers_) words_left_ -= count;
      at += count;
      position_ += count * word_bytes;
    }
  }

  /// `odd_bytes` came after the last whole word.
  void finish(HitBlock& block, std::size_t odd_bytes, const std::string& wrapper_damage) {
    end_damage(block);
    if (words_left_ > 0) {
      report(block, fmt::format("cut short at byte {}, in the chunk that starts at byte {}",
                                position_ + odd_bytes, chunk_start_));
    } else if (odd_bytes > 0) {
      report(block,
             fmt::format("cut short at byte {}, in the middle of a word", position_ + odd_bytes));
    } else if (!wrapper_damage.empty()) {
      report(block, fmt::format("{}, after byte {} of its contents", wrapper_damage, position_));
    }
  }

 private:
  void read_header(timepix::Packet header, HitBlock& block) {
    if (!header.is_chunk_header() || header.payload_bytes() % word_bytes != 0) {
      if (!damage_start_) damage_start_ = position_;
      return;
    }
    end_damage(block);
    chip_ = header.chip();
    words_left_ = header.payload_bytes() / word_bytes;
    chunk_start_ = position_;
    if (layout_ == ChipLayout::quad && chip_ >= timepix::quad_chips)
      fail("the chunk at byte {} is of chip {}, and --layout quad has only chips 0 to 3", position_,
           chip_);
  }

  void end_damage(HitBlock& block) {
    constexpr int most_reports = 10;
    if (damage_start_ && ++reports_ <= most_reports)
      report(block, fmt::format("the bytes from {} to {} are in no chunk, and are left out{}",
                                *damage_start_, position_,
                                reports_ == most_reports ? "; any more such are not listed" : ""));
    damage_start_.reset();
  }

  void report(HitBlock& block, const std::string& message) const {
    block.damage.push_back(name_ + ": " + message);
  }

  std::string name_;
  bool has_headers_;
  ChipLayout layout_;
  std::size_t position_ = 0;
  std::size_t chunk_start_ = 0;
  std::uint32_t words_left_ = 0;
  std::uint32_t chip_ = 0;
  std::optional<std::size_t> damage_start_;
  int reports_ = 0;
};

constexpr const char* no_magic = "not a .tpx3 file, for it does not start with TPX3";

template <class Direction>
std::optional<std::uint32_t> first_hit_clock(const timepix::Packets& packets,
                                             std::span<const timepix::Chunk> chunks,
                                             Direction direction) {
  for (const timepix::Chunk& chunk : direction(chunks)) {
    const std::span words = packets.words.subspan(chunk.begin, chunk.end - chunk.begin);
    for (const std::uint64_t word : direction(words)) {
      if (const timepix::Packet packet{word}; packet.is_hit()) return packet.clock();
    }
  }
  return std::nullopt;
}

class PacketFiles final : public HitReader {
 public:
  PacketFiles(const HitFiles& files, ChipLayout layout, int threads)
      : files_(files), layout_(layout), threads_(threads) {}

  void read(HitBlock& block, std::size_t count) override {
    const std::span<std::byte> room = block.buffer.take(count * word_bytes);
    block.packets.words = {};
    block.packets.chunks.clear();
    while (block.packets.words.size() < count && file_ < files_.names.size())
      naming_file(files_.names[file_], [&] { read_from_file(block, room); });
    block.is_last = file_ == files_.names.size();
    block.share = files_.share(file_, stream_ ? stream_->file_position() : 0);
  }

 private:
  void open() {
    constexpr std::array<std::string_view, 1> raw_ending{".raw"};
    const std::string& name = files_.names[file_];
    stream_ = open_input(name, threads_);
    const bool has_magic = std::string_view("TPX3").starts_with(stream_->peek(4));
    const bool is_raw = !has_magic && has_ending(name, raw_ending);
    if (!has_magic && !is_raw && file_ == 0) fail("{}", no_magic);
    walk_ = std::make_unique<ChunkWalk>(name, !is_raw, layout_);
  }

  /// A file whose hits start well before those of the last ended is most likely of another run.
  void follow_clock(HitBlock& block, std::span<const timepix::Chunk> chunks) {
    constexpr double step_seconds = 25e-9;
    constexpr double most_overlap = 0.1;
    const std::optional<std::uint32_t> first =
        first_hit_clock(block.packets, chunks, std::identity());
    if (!first) return;
    if (const double overlap =
            -timepix::clock_step(last_clock_.value_or(*first), *first) * step_seconds;
        std::exchange(clock_file_, file_) != file_ && overlap > most_overlap)
      block.damage.push_back(
          fmt::format("{}: its hits start {:.1f} s before those of the file before it end, and are "
                      "mixed with them. Give runs with clocks of their own one at a time",
                      files_.names[file_], overlap));
    last_clock_ = first_hit_clock(block.packets, chunks, std::views::reverse);
  }

  void read_from_file(HitBlock& block, std::span<std::byte> room) {
    if (!stream_) open();
    const std::size_t first = block.packets.words.size();
    const std::span<std::byte> rest = room.subspan(first * word_bytes);
    const std::size_t bytes = stream_->read(rest);
    block.packets.words = {reinterpret_cast<const std::uint64_t*>(room.data()),
                           first + bytes / word_bytes};
    const std::size_t known_chunks = block.packets.chunks.size();
    walk_->walk(block, first);
    follow_clock(block, std::span(block.packets.chunks).subspan(known_chunks));
    if (bytes == rest.size()) return;
    walk_->finish(block, bytes % word_bytes, damage_at_end(*stream_));
    stream_.reset();
    ++file_;
  }

  const HitFiles& files_;
  ChipLayout layout_;
  int threads_;
  std::size_t file_ = 0;
  std::unique_ptr<ByteStream> stream_;
  std::unique_ptr<ChunkWalk> walk_;
  std::optional<std::uint32_t> last_clock_;  ///< Of a hit,
  std::size_t clock_file_ = 0;               ///< and in which file.
};

class PacketsInMemory final : public HitReader {
 public:
  PacketsInMemory(std::span<const std::uint64_t> words, ChipLayout layout, int threads)
      : words_(words), threads_(threads), walk_("the data", true, layout) {
    if (!words.empty() && !timepix::Packet{words[0]}.is_chunk_header()) fail("{}", no_magic);
  }

  void read(HitBlock& block, std::size_t count) override {
    block.packets.words = words_.subspan(next_, std::min(count, words_.size() - next_));
    if (threads_ > 0) move_to_buffer(block);
    block.packets.chunks.clear();
    walk_.walk(block, 0);
    next_ += block.packets.words.size();
    block.is_last = next_ == words_.size();
    block.share =
        block.is_last ? 1 : static_cast<double>(next_) / static_cast<double>(words_.size());
    if (block.is_last) walk_.finish(block, 0, {});
  }

 private:
  void move_to_buffer(HitBlock& block) const {
    const std::span<const std::byte> bytes = std::as_bytes(block.packets.words);
    std::byte* copy = block.buffer.take(bytes.size()).data();
    in_parts(bytes.size(), copy_part, threads_, [&](std::size_t begin, std::size_t end) {
      std::ranges::copy(bytes.subspan(begin, end - begin), copy + begin);
    });
    block.packets.words = {reinterpret_cast<const std::uint64_t*>(copy), bytes.size() / word_bytes};
  }

  std::span<const std::uint64_t> words_;
  int threads_;
  std::size_t next_ = 0;
  ChunkWalk walk_;
};

}  // namespace

std::unique_ptr<HitReader> open_packets(const HitFiles& files, ChipLayout layout, int threads) {
  return std::make_unique<PacketFiles>(files, layout, threads);
}

std::unique_ptr<HitReader> open_packets(std::span<const std::uint64_t> words, ChipLayout layout,
                                        int threads) {
  return std::make_unique<PacketsInMemory>(words, layout, threads);
}

}  // namespace braggart
