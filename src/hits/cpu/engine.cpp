#include <algorithm>
#include <array>

#include "hits/cpu/backend.hpp"
#include "hits/cpu/clusterer.hpp"
#include "hits/cpu/room.hpp"

namespace braggart::cpu {
namespace {

/// The start and the decoding are copies, which no store to a hit can change.
BRAGGART_INLINE timepix::Decoded decode_packets(const timepix::Packets& packets,
                                                timepix::BlockStart start,
                                                timepix::Decoding decoding, Hit* hits) {
  std::vector<timepix::Mark> marks;
  timepix::Progress total;
  for (const timepix::Chunk chunk : packets.chunks) {
    const auto read = [&](timepix::Packet packet) __attribute__((always_inline)) {
      const timepix::Progress own = timepix::Progress::of(packet, start.clock + total.clock);
      if (start.marks(packet, total)) [[unlikely]]
        marks.push_back({.packet = packet, .before = total, .chip = chunk.chip});
      total = total + own;
    };
    for (const std::uint64_t word : packets.words.subspan(chunk.begin, chunk.end - chunk.begin)) {
      const timepix::Packet packet{word};
      if (packet.is_hit()) [[likely]] {
        read(packet);
        *hits++ = decoding.hit(packet, chunk.chip, start.event, start.clock + total.clock);
      } else if (packet.has_clock()) {
        read(packet);
      }
    }
  }
  return {.total = total, .marks = std::move(marks)};
}

class CpuHitEngine final : public HitEngine {
 public:
  CpuHitEngine(const timepix::Decoding& decoding, int threads)
      : decoding_(decoding), clusterer_(threads) {}

  std::pmr::memory_resource* packet_memory() override { return std::pmr::get_default_resource(); }

  void upload(int /*slot*/, const timepix::Packets& /*packets*/) override {}

  timepix::Decoded decode(int /*slot*/, const timepix::Packets& packets,
                          const timepix::BlockStart& start) override {
    const std::size_t known = count_ + waiting_;
    Hit* const hits = room_in(batch_, known + packets.words.size()).data() + known;
    // Without tables, the compiler can leave all tests of them out of the loop.
    const timepix::Tables<ListView>& tables = decoding_.tables;
    const bool has_tables = tables.masked.size > 0 || tables.column_offsets.size > 0 ||
                            tables.time_walk.size > 0 || tables.energy.size > 0;
    timepix::Decoded decoded =
        has_tables ? decode_packets(packets, start, decoding_, hits)
                   : decode_packets(packets, start, {.layout = decoding_.layout}, hits);
    waiting_ += decoded.total.hits;
    return decoded;
  }

  timepix::Admitted admit(const timepix::Admission& admission) override {
    Hit* const hits = batch_.data() + count_;
    if (admission.mends.size > 0) {
      for (std::uint32_t i = 0; i < waiting_; ++i) timepix::mend_hit(hits[i], i, admission.mends);
    }
    timepix::Disorder disorder;
    for (std::uint32_t i = 0; i < admission.hits; ++i)
      disorder.add(hits[i], hits[i > 0 ? i - 1 : 0], admission.promised);
    count_ += admission.hits;
    waiting_ -= admission.hits;
    return {.disorder = disorder, .last_time = timepix::end_time(hits, admission.hits)};
  }

  void add(std::span<const Hit> hits, std::span<const Place> places) override {
    places_.insert(places_.end(), places.begin(), places.end());
    std::ranges::copy(hits, room_in(batch_, count_ + hits.size()).begin() + count_);
    count_ += hits.size();
  }

  Settled settle(int slot, const Round& round) override {
    const Hit* hits = batch_.data();
    // The last hits are mostly so late that they must wait for another round. Whatever they are
    // linked to must wait too, with or without them, so they are left out of this one.
    linked_ = count_;
    while (linked_ > 0 && round.horizon.surrounds(hits[linked_ - 1], round.rule)) --linked_;
    clusterer_.label(hits, places_.empty() ? nullptr : places_.data(), linked_, round.rule, true);
    const Settled settled = decide(find_front(round.horizon, round.rule), round);

    Slot& out = slots_.at(slot);
    const std::span<Cluster> table = room_in(out.clusters, settled.clusters);
    clusterer_.measure(hits, round.rule, table);
    if (round.returns_hits) out.hits.assign(hits, hits + settled.hits);
    out.results = {.clusters = table, .hits = out.hits};
    if (settled.hits > 0) std::copy(hits + settled.hits, hits + count_ + waiting_, batch_.begin());
    if (!places_.empty()) places_.erase(places_.begin(), places_.begin() + settled.hits);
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

  [[nodiscard]] HitVerdict verdict_on(std::uint32_t i, const HitRule& rule) const {
    return i < linked_ ? clusterer_.verdict(i) : HitVerdict{.root = rule.first_root(batch_[i], i)};
  }

  /// The first hit of the first cluster that may still grow.
  [[nodiscard]] std::uint32_t find_front(Horizon horizon, HitRule rule) const {
    std::uint32_t front = count_;
    for (std::size_t i = 0; i < count_; ++i) {
      if (horizon.reaches(batch_[i], rule)) [[unlikely]]
        front = std::min(front, verdict_on(i, rule).root);
    }
    return front;
  }

  Settled decide(std::uint32_t front, const Round& round) {
    Settled settled{.hits = front};
    const std::uint32_t unwanted = round.returns_hits ? 0 : std::min(front, linked_);
    for (std::uint32_t i = 0; i < unwanted; ++i) {
      // Nobody will see these hits again, so the usual one need not be given its label.
      const HitVerdict verdict = clusterer_.verdict(i);
      if (verdict.label >= 0 && !verdict.is_duplicate) [[likely]] {
        settled.clusters = std::max<std::uint32_t>(settled.clusters, verdict.label + 1);
      } else {
        settled.decide(batch_[i], i, verdict, round.earlier_clusters);
      }
    }
    for (std::uint32_t i = unwanted; i < count_; ++i)
      settled.decide(batch_[i], i, verdict_on(i, round.rule), round.earlier_clusters);
    return settled;
  }

  timepix::Decoding decoding_;
  HitClusterer clusterer_;
  std::vector<Hit> batch_;
  std::vector<Place> places_;  ///< One for each hit of the batch, or none.
  std::uint32_t count_ = 0;
  std::uint32_t linked_ = 0;   ///< So many of the first take part in this round.
  std::uint32_t waiting_ = 0;  ///< Hits behind those of the batch.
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
