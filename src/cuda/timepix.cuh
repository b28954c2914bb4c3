/// Decodes a Timepix3's packets on a GPU.
#pragma once

#include <array>

#include "core/timepix.hpp"
#include "cuda/exchange.cuh"
#include "cuda/hit_clusterer.hpp"

namespace braggart::gpu {

/// The clock's advance and the hits, over some words.
struct PacketSums {
  std::int64_t advance = 0;
  std::int64_t hits = 0;
};

struct PacketTotals {
  PacketSums sums;
  std::int64_t last_time = 0;
  timepix::Disorder disorder;
  std::uint32_t triggers = 0;
};

/// Its calls are those of HitEngine.
class PacketDecoder {
 public:
  PacketDecoder(const timepix::Decoding& decoding, cudaStream_t stream);

  void upload(int slot, const timepix::Packets& packets);

  /// `hits` has room for a hit a word.
  timepix::Decoded decode(int slot, std::int64_t clock, std::int64_t promised, Hit* hits);

 private:
  struct Slot {
    DeviceArray<std::uint64_t> words;
    std::uint32_t count = 0;
    DeviceList<timepix::Chunk> chunk_room;
    ListView<timepix::Chunk> chunks;
  };

  cudaStream_t stream_;
  Stream upload_stream_ = make_stream();
  timepix::Tables<DeviceList> tables_;
  timepix::Decoding decoding_;
  std::array<Slot, 2> slots_;
  DeviceArray<std::uint8_t> chips_;
  DeviceArray<PacketSums> sums_;
  DeviceArray<timepix::Trigger> triggers_;
  DeviceArray<PacketTotals> totals_;
  DeviceArray<std::byte> scan_space_;
  Exchange<PacketTotals> host_totals_{stream_};
  Exchange<timepix::Trigger> host_triggers_{stream_};
};

}  // namespace braggart::gpu
