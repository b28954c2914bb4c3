// Unwrapping the clock is a running sum of each reading's step from the one before. The same scan
// counts the hits, and so gives each its place.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "cuda/device/atomic.cuh"
#include "cuda/device/scan.cuh"
#include "cuda/device/shuffle.cuh"
#include "hits/cuda/timepix.cuh"

namespace braggart::gpu {
namespace {

using timepix::Packet;
using timepix::Progress;

struct PacketJob {
  std::uint64_t* words;
  std::uint32_t count;
  ListView<timepix::Chunk> chunks;
  timepix::BlockStart start;
  std::uint8_t* chips;
  Progress* sums;
  Hit* hits;
  timepix::Mark* marks;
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

struct ProgressOfWord {
  const std::uint64_t* words;
  std::int64_t first_clock;

  __device__ Progress operator()(std::uint32_t i) const {
    const Packet packet{words[i]};
    if (!packet.has_clock()) return {};
    while (i > 0 && !Packet{words[i - 1]}.has_clock()) --i;
    return Progress::of(packet, i > 0 ? Packet{words[i - 1]}.clock() : first_clock);
  }
};

struct AddProgress {
  __device__ Progress operator()(const Progress& a, const Progress& b) const { return a + b; }
};

__global__ void emit(PacketJob job, timepix::Decoding decoding) {
  const std::uint32_t i = thread_index();
  if (i >= job.count) return;
  const Packet packet{job.words[i]};
  const Progress after = job.sums[i];
  if (i + 1 == job.count) job.totals->progress = after;
  if (!packet.has_clock()) return;
  if (packet.is_hit())
    job.hits[after.hits - 1] =
        decoding.hit(packet, job.chips[i], job.start.event, job.start.clock + after.clock);
  const Progress before = i > 0 ? job.sums[i - 1] : Progress();
  if (job.start.marks(packet, before))
    job.marks[atomicAdd(&job.totals->marks, 1)] = {
        .packet = packet, .before = before, .chip = job.chips[i]};
}

__global__ void mend_hits(Hit* hits, std::uint32_t count, ListView<timepix::Mend> mends) {
  const std::uint32_t i = thread_index();
  if (i < count) timepix::mend_hit(hits[i], i, mends);
}

__global__ void measure_disorder(const Hit* hits, int count, timepix::Moment promised,
                                 timepix::Admitted* admitted) {
  timepix::Disorder disorder;
  for (int i = thread_index(); i < count; i += thread_count())
    disorder.add(hits[i], hits[max(i - 1, 0)], promised);
  if (thread_index() == 0) admitted->last_time = timepix::end_time(hits, count);
  merge_over_warp(disorder);
  if (lane_index() != 0) return;
  AtomicUpdate::max(admitted->disorder.longest_step_back, disorder.longest_step_back);
  if (disorder.late_hits > 0) AtomicUpdate::add(admitted->disorder.late_hits, disorder.late_hits);
}

}  // namespace

PacketDecoder::PacketDecoder(const timepix::Decoding& decoding, cudaStream_t stream)
    : stream_(stream), decoding_(decoding) {
  const timepix::Tables<ListView>& host = decoding.tables;
  decoding_.tables = {
      .masked = tables_.masked.assign_async(host.masked, stream),
      .column_offsets = tables_.column_offsets.assign_async(host.column_offsets, stream),
      .time_walk = tables_.time_walk.assign_async(host.time_walk, stream),
      .energy = tables_.energy.assign_async(host.energy, stream)};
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

timepix::Decoded PacketDecoder::decode(int slot, const timepix::BlockStart& start, Hit* hits) {
  const Slot& source = slots_.at(slot);
  const int count = static_cast<int>(source.count);
  if (count == 0) return {};
  const PacketJob job{.words = source.words.data(),
                      .count = source.count,
                      .chunks = source.chunks,
                      .start = start,
                      .chips = chips_.reserve_ample(count),
                      .sums = sums_.reserve_ample(count),
                      .hits = hits,
                      .marks = marks_.reserve_ample(count),
                      .totals = totals_.reserve(1)};
  find_chips<<<blocks_for_threads(count), block_size, 0, stream_>>>(job);
  scan_async(thrust::make_transform_iterator(thrust::make_counting_iterator(0U),
                                             ProgressOfWord{job.words, start.clock}),
             job.sums, count, AddProgress(), scan_space_, stream_);
  emit<<<blocks_for_threads(count), block_size, 0, stream_>>>(job, decoding_);
  check_launch();

  const PacketTotals totals = host_totals_.fetch(job.totals).front();
  const std::span marks = host_marks_.fetch(job.marks, totals.marks);
  return {.total = totals.progress, .marks = {marks.begin(), marks.end()}};
}

timepix::Admitted PacketDecoder::admit(const timepix::Admission& admission, Hit* hits,
                                       std::uint32_t count) {
  if (count == 0) return {};
  if (admission.mends.size > 0) {
    const ListView<timepix::Mend> mends = mends_.send_async(admission.mends);
    mend_hits<<<blocks_for_threads(static_cast<int>(count)), block_size, 0, stream_>>>(hits, count,
                                                                                       mends);
  }
  const timepix::Admitted nothing;
  timepix::Admitted* admitted = admitted_.send_async(&nothing, 1);
  measure_disorder<<<blocks_for_up_to(admission.hits / 8 + 1), block_size, 0, stream_>>>(
      hits, static_cast<int>(admission.hits), admission.promised, admitted);
  check_launch();
  return admitted_.fetch(admitted).front();
}

}  // namespace braggart::gpu
