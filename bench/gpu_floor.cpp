#include <array>

#include "base/descriptor.hpp"
#include "base/parallel.hpp"
#include "base/stopwatch.hpp"
#include "braggart/frame.hpp"
#include "cuda/device/runtime.hpp"
#include "limits.hpp"

namespace braggart::bench {
namespace {

/// While one buffer is uploaded, its thread reads into the other.
class Uploader {
 public:
  explicit Uploader(std::size_t bytes) {
    for (Turn& turn : turns_) turn.bytes = turn.buffer.take(bytes);
    on_device_.reserve(bytes);
  }

  void pass_on(const Descriptor& file, std::size_t offset) {
    const Turn& turn = turns_.at(count_++ % turns_.size());
    gpu::check(cudaEventSynchronize(turn.uploaded.get()));
    gpu::copy_async(on_device_.data(), turn.bytes.data(), file.read_at(offset, turn.bytes),
                    stream_.get());
    gpu::check(cudaEventRecord(turn.uploaded.get(), stream_.get()));
  }

 private:
  struct Turn {
    FrameBuffer buffer{gpu::pinned_memory()};
    std::span<std::byte> bytes;
    gpu::Event uploaded = gpu::make_event(cudaEventDisableTiming);
  };

  gpu::Stream stream_ = gpu::make_stream();
  std::array<Turn, 2> turns_;
  gpu::DeviceArray<std::byte> on_device_;
  std::size_t count_ = 0;
};

}  // namespace

Floor gpu_floor(std::span<const std::string> files, std::size_t frame_bytes) {
  const Descriptor first = open_regular_file(files.front());
  const std::size_t bytes = files.size() == 1 ? frame_bytes : first.size();
  const std::size_t pieces = first.size() / bytes;
  const std::size_t frames = (std::size_t{6} << 30) / bytes;
  std::vector<Uploader> uploaders;
  Floor best;
  const int cores = usable_cores();
  for (const int threads : {ceil_div(cores, 4), ceil_div(cores, 2), cores - cores / 4, cores}) {
    while (std::ssize(uploaders) < threads) uploaders.emplace_back(bytes);
    const double rate = median_of(3, [&] {
      const Stopwatch watch;
      in_parallel(frames, threads, [&](std::size_t frame, int thread) {
        if (files.size() == 1) {
          uploaders[thread].pass_on(first, frame % pieces * bytes);
        } else {
          uploaders[thread].pass_on(open_regular_file(files[frame % files.size()]), 0);
        }
      });
      gpu::check(cudaDeviceSynchronize());
      return static_cast<double>(frames) / watch.seconds();
    });
    if (rate > best.frames_a_second) best = {.frames_a_second = rate, .threads = threads};
  }
  return best;
}

}  // namespace braggart::bench
