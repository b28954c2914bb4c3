#include "pipeline/devices.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"

namespace braggart {
namespace {

constexpr int max_threads = 1024;

/// A GPU takes about half a second to start, in which a core does this many large frames.
constexpr std::size_t frames_worth_a_gpu = 24;

/// More than enough to fill the bus, and each has a batch's worth of the GPU's memory.
constexpr int default_workers_per_gpu = 32;

/// `list` is like "0,1", or empty for all.
std::vector<Gpu> gpus_named(std::string_view list) {
  std::vector<int> indices;
  for (const std::string_view word : split(list, ", ")) {
    const auto index = to_number<int>(word);
    if (!index || *index < 0) fail<SettingError>("--device: '{}' is not the number of a GPU", word);
    indices.push_back(*index);
  }
  const GpuSupport support = gpu::find_gpus();
  if (support.gpus.empty())
    fail<DeviceError>("no GPU can be used: {}; try --device cpu", support.problem);
  if (indices.empty()) return support.gpus;
  std::vector<Gpu> chosen;
  for (const int index : indices) {
    const auto found = std::ranges::find(support.gpus, index, &Gpu::index);
    if (found == support.gpus.end())
      fail<DeviceError>("there is no GPU {}; `braggart info` lists those that --device can name",
                        index);
    chosen.push_back(*found);
  }
  return chosen;
}

}  // namespace

Devices::Devices(const Execution& execution, std::size_t frames)
    : workers_(execution.threads > 0 ? execution.threads : usable_cores()),
      batch_(execution.batch),
      time_stages_(execution.time_gpu_stages) {
  if (execution.threads < 0 || execution.threads > max_threads) {
    fail<SettingError>("--threads must be from 1 to {}, or 0 for all cores, not {}", max_threads,
                       execution.threads);
  }
  if (batch_ < 0) fail<SettingError>("--batch must be 1 or more, or 0 to choose, not {}", batch_);

  const std::string name = lower_case(execution.device);
  if (name == "auto") {
    if (frames > frames_worth_a_gpu * workers_) gpus_ = gpu::find_gpus().gpus;
  } else if (name == "cuda" || name.starts_with("cuda:")) {
    gpus_ = gpus_named(trim(std::string_view(name).substr(4), ":"));
  } else if (name.starts_with("cpu:")) {
    simd_ = cpu::simd_named(name.substr(4));
  } else if (name != "cpu") {
    fail<SettingError>("--device must be auto, cpu, cuda, or like cuda:0,1 or cpu:avx2, not '{}'",
                       execution.device);
  }

  if (const int gpus = static_cast<int>(gpus_.size()); gpus > 0 && execution.threads == 0) {
    workers_ = std::clamp(workers_, gpus, gpus * default_workers_per_gpu);
  }
  workers_ = static_cast<int>(std::clamp<std::size_t>(frames, 1, workers_));
  gpus_.resize(std::min<std::size_t>(gpus_.size(), workers_));
}

std::string Devices::description() const {
  if (gpus_.empty()) return fmt::format("cpu:{}", cpu::name_of(simd_));
  std::vector<std::string> names;
  names.reserve(gpus_.size());
  for (const Gpu& gpu : gpus_) names.push_back(fmt::format("cuda:{} ({})", gpu.index, gpu.name));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::unique_ptr<Engine> Devices::make_engine(int worker) const {
  return gpus_.empty() ? cpu::make_engine(simd_)
                       : gpu::make_engine(gpus_[worker % gpus_.size()].index, time_stages_);
}

BatchPolicy Devices::batch_policy(const Engine& engine) const {
  const BatchLimit limit = engine.batch_limit();
  // By default, enough bytes to hide the cost of a launch, yet few enough to pin quickly. The time
  // keeps slow files, such as bzip2, from holding back the output.
  BatchPolicy policy{.frames = limit.frames,
                     .pixels = limit.pixels,
                     .bytes = std::size_t{16} << 20,
                     .seconds = 0.02};
  if (batch_ > 0) {
    policy.frames = std::min<std::size_t>(policy.frames, batch_);
    policy.bytes = std::numeric_limits<std::size_t>::max();
    policy.seconds = std::numeric_limits<double>::infinity();
  }
  constexpr std::size_t bytes_per_pixel =
      12;  // twice the usual need, to leave half of the GPU free
  for (const Gpu& gpu : gpus_) {
    const std::size_t share = gpu.memory / ceil_div<std::size_t>(workers_, gpus_.size());
    policy.pixels = std::min(policy.pixels, share / bytes_per_pixel);
  }
  return policy;
}

}  // namespace braggart
