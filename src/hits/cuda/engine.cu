#include <array>

#include "braggart/frame.hpp"
#include "cuda/device/atomic.cuh"
#include "cuda/device/shuffle.cuh"
#include "hits/cuda/backend.hpp"
#include "hits/cuda/clusterer.hpp"
#include "hits/cuda/timepix.cuh"

namespace braggart::gpu {
namespace {

/// Each warp ends in atomics at one address, so it should have many hits.
constexpr std::uint32_t hits_a_thread = 8;

__global__ void find_front(const Hit* hits, HitWork work, Horizon horizon, Settled* settled) {
  std::uint32_t front = work.count;
  for (std::uint32_t i = thread_index(); i < work.count; i += thread_count()) {
    if (horizon.reaches(hits[i], work.rule)) front = min(front, work.roots[i]);
  }
  if (front < Atomic<std::uint32_t>(settled->hits).load(relaxed))
    AtomicUpdate::min(settled->hits, front);
}

__global__ void decide_hits(Hit* hits, HitWork work, std::int64_t earlier_clusters,
                            Settled* settled) {
  Settled part{.hits = settled->hits};
  for (std::uint32_t i = thread_index(); i < work.count; i += thread_count()) {
    const HitVerdict verdict{.root = work.roots[i],
                             .label = work.targets.labels[i],
                             .is_duplicate = work.duplicates[i] != 0};
    part.decide(hits[i], i, verdict, earlier_clusters);
  }
  merge_over_warp(part);
  if (lane_index() != 0) return;
  AtomicUpdate::max(settled->clusters, part.clusters);
  AtomicUpdate::add(settled->duplicates, part.duplicates);
  AtomicUpdate::add(settled->unlabelled, part.unlabelled);
  AtomicUpdate::min(settled->earliest_left, part.earliest_left);
}

class GpuHitEngine final : public HitEngine {
 public:
  GpuHitEngine(const timepix::Decoding& decoding, int gpu)
      : gpu_(gpu), current_(gpu), decoder_(decoding, stream_.get()) {}

  std::pmr::memory_resource* packet_memory() override { return pinned_memory(); }

  [[nodiscard]] bool wants_copy_of(const void* packets) const override {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, packets));
    return attributes.type != cudaMemoryTypeHost;
  }

  void upload(int slot, const timepix::Packets& packets) override {
    const CurrentGpu current(gpu_);
    decoder_.upload(slot, packets);
  }

  timepix::Decoded decode(int slot, const timepix::Packets& packets,
                          const timepix::BlockStart& start) override {
    timepix::Decoded decoded = decoder_.decode(slot, start, open(packets.words.size()));
    waiting_ += decoded.total.hits;
    return decoded;
  }

  timepix::Admitted admit(const timepix::Admission& admission) override {
    const timepix::Admitted admitted = decoder_.admit(admission, front_ + count_, waiting_);
    count_ += admission.hits;
    waiting_ -= admission.hits;
    return admitted;
  }

  void add(std::span<const Hit> hits, std::span<const Place> /*places*/) override {
    Hit* end = open(hits.size());
    if (!hits.empty()) copy_async(end, hits.data(), hits.size(), stream_.get());
    count_ += hits.size();
  }

  Settled settle(int slot, const Round& round) override {
    Slot& out = slots_.at(slot);
    out.results = {};
    if (count_ == 0) return {};
    cudaStream_t stream = stream_.get();
    HitRule rule = round.rule;
    rule.cuts = cuts_.send_async(rule.cuts);
    rule.triggers = triggers_.send_async(rule.triggers);
    Settled settled{.hits = count_};
    Settled* outcome = settled_.send_async(&settled, 1);
    const HitWork work = clusterer_.cluster_async<const Hit*>(
        front_, count_, rule, {.clusters = out.table.reserve_ample(count_)}, stream);
    const unsigned blocks = blocks_for_up_to(count_ / hits_a_thread + 1);
    find_front<<<blocks, block_size, 0, stream>>>(front_, work, round.horizon, outcome);
    decide_hits<<<blocks, block_size, 0, stream>>>(front_, work, round.earlier_clusters, outcome);
    check_launch();
    settled = settled_.fetch(outcome).front();

    out.results = {
        .clusters = out.fetch_async(out.clusters, out.table.data(), settled.clusters),
        .hits = out.fetch_async(out.hits, front_, round.returns_hits ? settled.hits : 0)};
    front_ += settled.hits;
    count_ -= settled.hits;
    return settled;
  }

  RoundResults results(int slot) override {
    check(cudaStreamSynchronize(slots_.at(slot).stream.get()));
    return slots_.at(slot).results;
  }

 private:
  struct Slot {
    Stream stream = make_stream();
    DeviceArray<Cluster> table;
    // These are of huge pages, which are pinned in far less time than a HostArray's.
    FrameBuffer clusters{pinned_memory()};
    FrameBuffer hits{pinned_memory()};
    RoundResults results;

    /// A run that ends in an error may leave a copy under way.
    ~Slot() { cudaStreamSynchronize(stream.get()); }

    template <class Row>
    std::span<const Row> fetch_async(FrameBuffer& room, const Row* rows, std::size_t count) {
      if (count == 0) return {};
      Row* copy = reinterpret_cast<Row*>(room.take(count * sizeof(Row)).data());
      copy_async(copy, rows, count, stream.get());
      return {copy, count};
    }
  };

  /// Moves what is left of the batch to the other array, since the last round's hits may still be
  /// on their way down. Returns its end, where there is room for more.
  Hit* open(std::size_t more) {
    std::swap(batch_, last_batch_);
    const std::uint32_t known = count_ + waiting_;
    Hit* front = batch_.reserve_ample(known + more);
    if (known > 0) copy_async(front, front_, known, stream_.get());
    front_ = front;
    return front_ + known;
  }

  int gpu_;
  CurrentGpu current_;
  Stream stream_ = make_stream();
  PacketDecoder decoder_;
  HitClusterer clusterer_;
  Exchange<ClusterCut> cuts_{stream_.get()};
  Exchange<TriggerTime> triggers_{stream_.get()};
  Exchange<Settled> settled_{stream_.get()};
  DeviceArray<Hit> batch_;
  DeviceArray<Hit> last_batch_;
  Hit* front_ = nullptr;
  std::uint32_t count_ = 0;
  std::uint32_t waiting_ = 0;  ///< Hits behind those of the batch.
  std::array<Slot, 2> slots_;
};

}  // namespace

std::unique_ptr<HitEngine> make_hit_engine(const timepix::Decoding& decoding, int gpu) {
  return std::make_unique<GpuHitEngine>(decoding, gpu);
}

}  // namespace braggart::gpu
