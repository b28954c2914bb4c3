// A run over packets that come in pieces. Unlike a file they cannot be looked through first, so
// while the triggers leave their edge in doubt, the blocks are held back.

#include <algorithm>
#include <deque>

#include "base/fail.hpp"
#include "hits/run/cluster_run.hpp"
#include "hits/run/run_start.hpp"
#include "hits/run/timepix_edge.hpp"

namespace braggart {

class PacketClusterer::State {
 public:
  State(const ClusterSettings& settings, std::span<ClusterSink* const> sinks,
        const TimepixOptions& options, const Execution& execution)
      : run_(start_of(settings, {.timepix = options}, HitFormat::packets,
                      std::array<std::string, 1>{"the data"}),
             sinks, execution, 0),
        pieces_(open_packet_pieces(options.layout)),
        has_edge_(options.trigger.has_value()) {
    run_.begin(std::nullopt, [this] { return edges_.choice(); }, {});
  }

  void add(std::span<const std::byte> piece) {
    close();
    pieces_->add(piece);
    // What is held over is clustered again, so waiting for more keeps the time linear.
    while (pieces_->words_waiting() > run_.held() / 2) read_block();
    is_open_ = true;
  }

  ClusterSummary finish() {
    close();
    pieces_->end();
    while (!read_block()) {
    }
    return run_.finish();
  }

 private:
  /// It stays closed if the call throws.
  void close() {
    if (!std::exchange(is_open_, false)) fail("the run over these packets has ended");
  }

  /// Returns whether it was the last.
  bool read_block() {
    HitBlock& block = blocks_.emplace_back();
    pieces_->read(block, run_.next_count());
    const bool is_last = block.is_last;
    if (!has_edge_ && is_edge_in_doubt(block) && !is_last) return false;
    for (; !blocks_.empty(); blocks_.pop_front()) run_.take(blocks_.front());
    return is_last;
  }

  bool is_edge_in_doubt(const HitBlock& block) {
    constexpr std::int64_t telling_triggers = 64;
    constexpr std::size_t most_words_held = std::size_t{1} << 24;
    edges_.add(block.packets);
    std::int64_t triggers = 0;
    for (const TriggerEdge edge : timepix::all_edges) triggers += edges_.on(edge);
    if (triggers == 0) return false;
    words_held_ += block.packets.words.size();
    has_edge_ = edges_.on(TriggerEdge::rise1) >= 2 || triggers >= telling_triggers ||
                words_held_ >= most_words_held;
    return !has_edge_;
  }

  ClusterRun run_;
  std::unique_ptr<PacketPieces> pieces_;
  std::deque<HitBlock> blocks_;
  timepix::EdgeCounts edges_;
  std::size_t words_held_ = 0;
  bool has_edge_;
  bool is_open_ = true;
};

PacketClusterer::PacketClusterer(const ClusterSettings& settings,
                                 std::span<ClusterSink* const> sinks, const TimepixOptions& options,
                                 const Execution& execution)
    : state_(std::make_unique<State>(settings, sinks, options, execution)) {}

PacketClusterer::PacketClusterer(PacketClusterer&&) noexcept = default;
PacketClusterer& PacketClusterer::operator=(PacketClusterer&&) noexcept = default;
PacketClusterer::~PacketClusterer() = default;

void PacketClusterer::add(std::span<const std::byte> piece) { state_->add(piece); }

ClusterSummary PacketClusterer::finish() { return state_->finish(); }

}  // namespace braggart
