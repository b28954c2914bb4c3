#include "stages.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/fail.hpp"
#include "cpu/backend.hpp"

namespace braggart::bench {
namespace {

/// Microseconds a frame on an H100: of the other program, and our aim.
struct Goal {
  std::string_view stage;
  std::string_view frame;
  std::size_t bits;
  std::string_view baseline;
  std::string_view target;
};

constexpr auto goals = std::to_array<Goal>({
    {"decode byte_offset", "P6", 32, "Jungfraujoch 235", "22"},
    {"decode byte_offset", "T16", 32, "Jungfraujoch 490", "55"},
    {"decode bitshuffle_lz4", "E16", 16, "nvCOMP, LZ4 alone, 51", "51"},
    {"decode bitshuffle_lz4", "T16", 16, "nvCOMP, LZ4 alone, 71", "71"},
    {"decode bitshuffle_lz4", "H16", 16, "nvCOMP, LZ4 alone, 64", "64"},
    {"dispersion", "T16", 16, "FFS 548", "45"},
    {"dispersion", "T16", 32, "FFS 537", "55"},
    {"dispersion_extended", "T16", 16, "FFS 1845", "50"},
    {"dispersion_extended", "T16", 32, "FFS 1833", "65"},
    {"adaptive", "T16", 16, "Jungfraujoch 651", "80"},
    {"peakfinder8", "T16", 16, "", "150 with labels"},
    {"label dispersion", "T16", 16, "CuPy 679", "13"},
    {"label dispersion", "T16", 32, "CuPy 679", "13"},
    {"dispersion", "B16", 0, "", "250"},
    {"dispersion_extended", "B16", 0, "", "250"},
    {"dispersion", "T16+20000", 0, "", "2 x T16"},
    {"dispersion_extended", "T16+20000", 0, "", "2 x T16"},
});

constexpr std::string_view stage_format = "{:<28} {:<10} {:>6} {:>8} {:>9} {:>8} {:>15}  {}\n";

class Table {
 public:
  Table(const Machine& machine, const Sample& sample, PixelType type)
      : has_goals_(machine.is_gpu), frame_(sample.name), type_(type) {}

  void row(std::string_view stage, const std::string& count, double seconds, double limit) const {
    const auto* goal = std::ranges::find_if(goals, [&](const Goal& entry) {
      return has_goals_ && entry.stage == stage && entry.frame == frame_ &&
             (entry.bits == 8 * size_of(type_) || entry.bits == 0);
    });
    const Goal shown = goal == goals.end() ? Goal{} : *goal;
    const auto micro = [](double time) { return fmt::format("{:.1f}", 1e6 * time); };
    fmt::print(stage_format, stage, frame_, name_of(type_), count, micro(seconds), micro(limit),
               shown.target, shown.baseline);
    std::ignore = std::fflush(stdout);
  }

 private:
  bool has_goals_;
  std::string_view frame_;
  PixelType type_;
};

/// Copies of a frame in the engine's own memory. Together they are far larger than any cache.
class Copies {
 public:
  Copies(const OwnedFrame& frame, Engine& engine) : engine_(engine) {
    constexpr int count = 16;
    for (int i = 0; i < count; ++i) {
      const std::span<std::byte> bytes =
          buffers_.emplace_back(engine.frame_memory()).take(frame.bytes.size());
      std::ranges::copy(frame.bytes, bytes.begin());
      frames_.push_back(
          {.bytes = bytes, .codec = frame.codec, .shape = frame.shape, .type = frame.type});
    }
  }

  /// The median time of each stage, a frame. Every answer must be the expected one.
  [[nodiscard]] StageTimes time(const Plan& plan, const FrameResult& expected, int runs) const {
    std::vector<StageTimes> all(runs + 1);
    for (StageTimes& times : all) {
      for (const FrameResult& result : engine_.find(frames_, plan, times)) {
        if (result != expected) fail("the answer differs from that of the scalar code");
      }
    }
    all.erase(all.begin());  // which allocated the work space
    StageTimes median;
    for (const auto stage :
         {&StageTimes::upload, &StageTimes::decode, &StageTimes::threshold, &StageTimes::label}) {
      std::ranges::sort(all, {}, stage);
      median.*stage = all[all.size() / 2].*stage / static_cast<double>(frames_.size());
    }
    return median;
  }

 private:
  Engine& engine_;
  std::vector<FrameBuffer> buffers_;
  std::vector<EncodedFrame> frames_;
};

}  // namespace

void print_heading() {
  fmt::print(stage_format, "stage", "frame", "type", "found", "us", "limit", "target", "baseline");
}

void time_stages(const Machine& machine, const Sample& sample, PixelType type, Codec codec,
                 std::span<const Algorithm> algorithms, std::span<const int> other_kernels) {
  const OwnedFrame plain = test::encode(sample.pixels, type);
  const OwnedFrame packed = test::encode(sample.pixels, type, codec);
  const Copies copies(packed, machine.engine);
  const Table table(machine, sample, type);
  const auto packed_bytes = static_cast<double>(packed.bytes.size());
  const auto plain_bytes = static_cast<double>(plain.bytes.size());

  const auto measure = [&](const Settings& settings) {
    const Need profile = settings.algorithm == Algorithm::adaptive ? Need::always : Need::never;
    const Plan plan =
        Planner(settings).plan(std::make_shared<Detector>(sample.detector), {}, profile);
    StageTimes ignored;
    FrameResult expected =
        cpu::make_engine(cpu::Simd::scalar)->find(std::array{plain.view()}, plan, ignored).front();
    const StageTimes times = copies.time(plan, expected, machine.is_gpu ? 9 : 3);
    return std::pair(times, std::move(expected));
  };
  for (const Algorithm algorithm : algorithms) {
    Settings settings = settings_for(algorithm);
    const auto [times, expected] = measure(settings);
    if (algorithm == algorithms.front()) {
      if (machine.is_gpu) table.row("upload", "", times.upload, packed_bytes / machine.upload);
      table.row(fmt::format("decode {}", name_of(codec)), "", times.decode,
                (packed_bytes + plain_bytes) / machine.memory_read);
    }
    const std::string name(name_of(algorithm));
    table.row(name, std::to_string(expected.pixels.strong), times.threshold,
              plain_bytes / machine.memory_read);
    table.row("label " + name, std::to_string(expected.components.size()), times.label,
              static_cast<double>(sample.pixels.values.size()) / 8 / machine.memory_read);
    if (uses_rings(algorithm)) continue;
    for (const int size : other_kernels) {
      settings.dispersion.kernel_size = {size, size};
      const auto [own, found] = measure(settings);
      table.row(fmt::format("{}, size {}", name, size), std::to_string(found.pixels.strong),
                own.threshold, plain_bytes / machine.memory_read);
    }
  }
}

}  // namespace braggart::bench
