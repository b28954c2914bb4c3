// Unwrapping the clock is a running sum of each reading's step from the one before. The same scan
// counts the hits, and so gives each its place.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "cuda/atomic.cuh"
#include "cuda/scan.cuh"
#include "cuda/shuffle.cuh"
#include "cuda/timepix.cuh"

namespace braggart::gpu {
namespace {

using timepix::Packet;

struct PacketJob {
  std::uint64_t* words;
  std::uint32_t count;
  ListView<timepix::Chunk> chunks;
  std::int64_t clock;
  std::uint8_t* chips;
  PacketSums* sums;
  Hit* hits;
  timepix::Trigger* triggers;
  PacketTotals* totals;
};

/// A word outside the chunks could pass for a packet, so it is blanked.
__global__ void find_chips(PacketJob job) {
  const std::uint32_t i = thread_index();
  if (i == 0) *job.totals = {};
  if (i >= job.count) return;
  const std::uint32_t chunk =
      partition_point(0U, job.chunks.size, [&](std::uint32_t k) { return job.chunks[k].end <= i; });
  if (chunk < job.chunks.size && job.chunks[chunk].begin <= i) {
    job.chips[i] = job.chunks[chunk].chip;
  } else {
    job.words[i] = 0;
  }
}

struct SumsOfWord {
  const std::uint64_t* words;
  std::int64_t first_clock;

  __device__ PacketSums operator()(std::uint32_t i) const {
    const Packet packet{words[i]};
    if (!packet.has_clock()) return {};
    while (i > 0 && !Packet{words[i - 1]}.has_clock()) --i;
    const std::int64_t before = i > 0 ? Packet{words[i - 1]}.clock() : first_clock;
    return {.advance = timepix::clock_step(before, packet.clock()),
            .hits = packet.is_hit() ? 1 : 0};
  }
};

struct AddSums {
  __device__ PacketSums operator()(const PacketSums& a, const PacketSums& b) const {
    return {.advance = a.advance + b.advance, .hits = a.hits + b.hits};
  }
};

__global__ void emit(PacketJob job, timepix::Decoding decoding) {
  const std::uint32_t i = thread_index();
  if (i >= job.count) return;
  const Packet packet{job.words[i]};
  const PacketSums sums = job.sums[i];
  const std::int64_t clock = job.clock + sums.advance;
  if (packet.is_hit()) {
    job.hits[sums.hits - 1] = decoding.hit(packet, job.chips[i], clock);
  } else if (packet.is_trigger(decoding.trigger)) {
    job.triggers[atomicAdd(&job.totals->triggers, 1)] = {.packet = packet, .clock = clock};
  }
  if (i + 1 == job.count) job.totals->sums = sums;
}

__global__ void measure_disorder(const Hit* hits, std::int64_t promised, PacketTotals* totals) {
  timepix::Disorder disorder;
  const std::int64_t count = totals->sums.hits;
  for (int i = thread_index(); i < count; i += thread_count())
    disorder.add(hits[i].time, hits[max(i - 1, 0)].time, promised);
  if (thread_index() == 0) totals->last_time = timepix::end_time(hits, count);
  merge_over_warp(disorder);
  if (lane_index() != 0) return;
  AtomicUpdate::max(totals->disorder.longest_step_back, disorder.longest_step_back);
  if (disorder.late_hits > 0) AtomicUpdate::add(totals->disorder.late_hits, disorder.late_hits);
}

}  // namespace

PacketDecoder::PacketDecoder(const timepix::Decoding& decoding, cudaStream_t stream)
    : stream_(stream), decoding_(decoding) {
  const timepix::Tables<ListView>& host = decoding.tables;
  decoding_.tables = {
      .masked = tables_.masked.assign_async(host.masked, stream),
      .column_offsets = tables_.column_offsets.assign_async(host.column_offsets, stream),
      .time_walk = tables_.time_walk.assign_async(host.time_walk, stream)};
}

void PacketDecoder::upload(int slot, const timepix::Packets& packets) {
  Slot& target = slots_.at(slot);
  target.count = packets.words.size();
  if (target.count == 0) return;
  cudaStream_t stream = upload_stream_.get();
  target.chunks = target.chunk_room.assign_async(view_of(packets.chunks), stream);
  copy_async(target.words.reserve_ample(target.count), packets.words.data(), target.count, stream);
  check(cudaStreamSynchronize(stream));
}

timepix::Decoded PacketDecoder::decode(int slot, std::int64_t clock, std::int64_t promised,
                                       Hit* hits) {
  const Slot& source = slots_.at(slot);
  const int count = static_cast<int>(source.count);
  if (count == 0) return {.clock = clock};
  const PacketJob job{.words = source.words.data(),
                      .count = source.count,
                      .chunks = source.chunks,
                      .clock = clock,
                      .chips = chips_.reserve_ample(count),
                      .sums = sums_.reserve_ample(count),
                      .hits = hits,
                      .triggers = triggers_.reserve_ample(count),
                      .totals = totals_.reserve(1)};
  find_chips<<<blocks_for_threads(count), block_size, 0, stream_>>>(job);
  scan_async(thrust::make_transform_iterator(thrust::make_counting_iterator(0U),
                                             SumsOfWord{job.words, clock}),
             job.sums, count, AddSums(), scan_space_, stream_);
  emit<<<blocks_for_threads(count), block_size, 0, stream_>>>(job, decoding_);
  measure_disorder<<<blocks_for_up_to(count / 8 + 1), block_size, 0, stream_>>>(hits, promised,
                                                                                job.totals);
  check_launch();

  const PacketTotals totals = host_totals_.fetch(job.totals).front();
  const std::span triggers = host_triggers_.fetch(job.triggers, totals.triggers);
  return {.hits = static_cast<std::uint32_t>(totals.sums.hits),
          .clock = clock + totals.sums.advance,
          .last_time = totals.last_time,
          .disorder = totals.disorder,
          .triggers = {triggers.begin(), triggers.end()}};
}

}  // namespace braggart::gpu
