#include <algorithm>
#include <array>

#include "cpu/backend.hpp"
#include "cpu/hit_clusterer.hpp"

namespace braggart::cpu {
namespace {

/// The first `count` elements of a vector that only grows, and so is seldom cleared.
template <class Element>
std::span<Element> room_in(std::vector<Element>& vector, std::size_t count) {
  if (vector.size() < count) vector.resize(count);
  return {vector.data(), count};
}

class CpuHitEngine final : public HitEngine {
 public:
  CpuHitEngine(const timepix::Decoding& decoding, int threads)
      : decoding_(decoding), clusterer_(threads) {}

  std::pmr::memory_resource* packet_memory() override { return std::pmr::get_default_resource(); }

  void upload(int /*slot*/, const timepix::Packets& /*packets*/) override {}

  timepix::Decoded decode(int /*slot*/, const timepix::Packets& packets, std::int64_t clock,
                          std::int64_t promised) override {
    timepix::Decoded decoded;
    Hit* const first = room_in(batch_, count_ + packets.words.size()).data() + count_;
    Hit* next = first;
    timepix::Disorder disorder;
    for (const timepix::Chunk& chunk : packets.chunks) {
      for (const std::uint64_t word : packets.words.subspan(chunk.begin, chunk.end - chunk.begin)) {
        const timepix::Packet packet{word};
        if (packet.has_clock()) clock += timepix::clock_step(clock, packet.clock());
        if (packet.is_hit()) {
          *next = decoding_.hit(packet, chunk.chip, clock);
          disorder.add(next->time, next[next == first ? 0 : -1].time, promised);
          ++next;
        } else if (packet.is_trigger(decoding_.trigger)) {
          decoded.triggers.push_back({.packet = packet, .clock = clock});
        }
      }
    }
    decoded.hits = next - first;
    decoded.clock = clock;
    decoded.last_time = timepix::end_time(first, decoded.hits);
    decoded.disorder = disorder;
    count_ += decoded.hits;
    return decoded;
  }

  void add(std::span<const Hit> hits) override {
    std::ranges::copy(hits, room_in(batch_, count_ + hits.size()).begin() + count_);
    count_ += hits.size();
  }

  Settled settle(int slot, const Round& round) override {
    const Hit* hits = batch_.data();
    clusterer_.label(hits, count_, round.rule, true);
    Settled settled{.hits = count_};
    const Horizon horizon = round.horizon;
    const std::int64_t earlier_clusters = round.earlier_clusters;
    for (std::uint32_t i = 0; i < count_; ++i) {
      if (horizon.reaches(hits[i], round.rule))
        settled.hits = std::min(settled.hits, clusterer_.verdict(i).root);
    }
    for (std::uint32_t i = 0; i < count_; ++i)
      settled.decide(batch_[i], i, clusterer_.verdict(i), earlier_clusters);

    Slot& out = slots_.at(slot);
    const std::span<Cluster> table = room_in(out.clusters, settled.clusters);
    clusterer_.measure(hits, round.rule, table);
    if (round.returns_hits) out.hits.assign(hits, hits + settled.hits);
    out.results = {.clusters = table, .hits = out.hits};
    if (settled.hits > 0) std::copy(hits + settled.hits, hits + count_, batch_.begin());
    count_ -= settled.hits;
    return settled;
  }

  RoundResults results(int slot) override { return slots_.at(slot).results; }

 private:
  struct Slot {
    std::vector<Cluster> clusters;
    std::vector<Hit> hits;
    RoundResults results;
  };

  timepix::Decoding decoding_;
  HitClusterer clusterer_;
  std::vector<Hit> batch_;
  std::uint32_t count_ = 0;
  std::array<Slot, 2> slots_;
};

}  // namespace

std::unique_ptr<HitEngine> make_hit_engine(const timepix::Decoding& decoding, int threads) {
  return std::make_unique<CpuHitEngine>(decoding, threads);
}

std::unique_ptr<ArrayClusterer> make_clusterer(int threads) {
  return std::make_unique<HitClusterer>(threads);
}

}  // namespace braggart::cpu
