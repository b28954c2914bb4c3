#include "braggart/finder.hpp"

#include <map>

#include "analysis/metrics.hpp"
#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "cpu/backend.hpp"
#include "cpu/decode/decode.hpp"
#include "cuda/backend.hpp"
#include "formats/negative_pixels.hpp"
#include "frame/encoded.hpp"
#include "frame/frame_bits.hpp"
#include "geometry/detector.hpp"
#include "pipeline/devices.hpp"
#include "pipeline/driver.hpp"
#include "pipeline/finish.hpp"
#include "pipeline/step_check.hpp"
#include "pipeline/still_stage.hpp"

namespace braggart {
namespace {

/// While one waits for the GPU, the others make the spots of their batches.
constexpr int default_threads_on_a_gpu = 8;

constexpr int on_cpu = -1;

/// With the pitch filled in.
template <class Void>
Rows<Void> checked_rows(std::string_view name, Rows<Void> rows, std::ptrdiff_t width,
                        std::ptrdiff_t size) {
  if (rows.pitch == 0) rows.pitch = width * size;
  if (rows.data == nullptr || rows.pitch < width * size ||
      (reinterpret_cast<std::uintptr_t>(rows.data) | rows.pitch) % size != 0)
    fail<SettingError>("{} must be aligned rows of {} bytes or more", name, width * size);
  return rows;
}

Rows<void> checked_pixels(const Rows<void>& pixels, const EncodedFrame& frame) {
  return checked_rows("the pixels", pixels, frame.shape.width,
                      static_cast<int>(size_of(frame.type)));
}

Findings findings_of(std::span<FrameTask> batch) {
  Findings findings;
  std::size_t spots = 0;
  for (const FrameTask& task : batch) spots += task.frame.spots.size();
  findings.spots.reserve(spots);
  for (FrameTask& task : batch) {
    const FrameRecord& record = findings.frames.emplace_back(std::move(task.frame.record));
    if (record.error.empty())
      add_rows(still_of(record, std::move(task.frame.spots)), findings.spots);
  }
  return findings;
}

/// Up to the first part that was not begun.
Findings joined(std::vector<Findings> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  parts.erase(std::ranges::find_if(parts, [](const Findings& part) { return part.frames.empty(); }),
              parts.end());
  std::size_t spots = 0;
  for (const Findings& part : parts) spots += part.spots.size();
  Findings all;
  all.spots.reserve(spots);
  prefer_huge_pages(std::as_writable_bytes(std::span(all.spots.data(), spots)));
  for (Findings& part : parts) {
    std::ranges::move(part.frames, std::back_inserter(all.frames));
    all.spots.insert(all.spots.end(), part.spots.begin(), part.spots.end());
  }
  return all;
}

}  // namespace

class Finder::State {
 public:
  State(const Detector& stated, Settings all_settings, const Execution& execution)
      : settings(std::move(all_settings)),
        planner_(settings),
        execution_(execution),
        device_(execution, 0) {
    detector = planner_.amend(std::make_shared<Detector>(stated));
    planner_.plan(detector, {.type = settings.raw_maps ? PixelType::uint16 : PixelType::int32});
    if (settings.indexing) validate(*settings.indexing);
  }

  /// Calls `function(driver, task)`, with the frame planned unless there are no `needs`.
  template <class Function>
  void with_frame(const EncodedFrame& frame, const std::optional<Needs>& needs, Memory other,
                  GpuStream stream, const Function& function) {
    const int gpu = place_of({&frame, 1});
    if (gpu == on_cpu && other == Memory::gpu) refuse_gpu_memory();
    learn_sign(frame, gpu, stream);
    Driver& driver = drivers_on(gpu, 1).front();
    use(gpu, [&] {
      if (frame.memory == Memory::gpu || other == Memory::gpu) driver.engine().follow(stream);
      FrameTask task = needs ? task_for(driver, frame, 0, *needs) : FrameTask{.data = frame};
      function(driver, task);
    });
  }

  Findings find(std::span<const EncodedFrame> frames, const Needs& needs, GpuStream stream) {
    if (frames.empty()) return {};
    const int gpu = place_of(frames);
    learn_sign(frames.front(), gpu, stream);
    check_first(frames.front());
    const std::size_t most_drivers = gpu == on_cpu || execution_.threads > 0
                                         ? device_.threads
                                         : std::min(device_.threads, default_threads_on_a_gpu);
    const std::size_t batch =
        batch_size(drivers_on(gpu, 1).front().engine(), frames.size(), most_drivers);
    std::vector<Findings> parts(ceil_div(frames.size(), batch));
    const std::span<Driver> drivers = drivers_on(gpu, std::min(parts.size(), most_drivers));
    // Here, since CUDA has a stream that means another on each thread.
    if (frames[0].memory == Memory::gpu)
      use(gpu, [&] {
        for (const Driver& driver : drivers) driver.engine().follow(stream);
      });
    in_parallel(parts.size(), static_cast<int>(drivers.size()), [&](std::size_t part, int thread) {
      if (execution_.stop != nullptr && *execution_.stop) return;
      const std::size_t first = part * batch;
      const auto own = frames.subspan(first, std::min(batch, frames.size() - first));
      use(gpu, [&] { parts[part] = find_batch(drivers[thread], own, first, needs); });
    });
    return joined(std::move(parts));
  }

  const Settings settings;
  std::shared_ptr<const Detector> detector;

 private:
  /// `index` is the frame's number in the call.
  FrameTask task_for(Driver& driver, const EncodedFrame& frame, std::size_t index,
                     const Needs& needs) const {
    FrameTask task{.data = frame, .needs = needs};
    FrameRecord& record = task.frame.record;
    record.frame = record.sweep = index;
    record.name.image = static_cast<std::int64_t>(index) + 1;
    record.header.detector = detector;
    driver.plan(task);
    return task;
  }

  Findings find_batch(Driver& driver, std::span<const EncodedFrame> frames, std::size_t first,
                      const Needs& needs) const {
    std::vector<FrameTask> batch;
    batch.reserve(frames.size());
    for (const EncodedFrame& frame : frames)
      batch.push_back(task_for(driver, frame, first + batch.size(), needs));
    StageTimes unused;
    driver.run(batch, unused);
    return findings_of(batch);
  }

  /// As in a run, the first floats show whether their scale is known. A call gives no warnings.
  void check_first(const EncodedFrame& frame) {
    if (has_checked_step_ || frame.type != PixelType::float32 || frame.memory == Memory::gpu)
      return;
    FrameHeader header{.detector = detector};
    check_step(frame, units_of(*detector, settings, form_of(frame)), settings, header);
    has_checked_step_ = true;
  }

  /// As in a file, the first frame that has negative pixels shows what they mean. After the first
  /// call only the top of a frame is looked at, as some detectors never give any.
  void learn_sign(EncodedFrame frame, int gpu, GpuStream stream) {
    if (settings.trusted_range || !has_open_sign(*detector, frame.type)) return;
    const std::size_t sample = unsettled_ ? quick_sample : max_frame_pixels;
    unsettled_ = detector;
    if (frame.memory == Memory::gpu) frame = top_on_host(frame, sample, gpu, stream);
    if (const Negatives known = negatives_in(frame, sample); known != Negatives::absent)
      detector = std::make_shared<Detector>(with_sign(*detector, frame.type, known));
  }

  EncodedFrame top_on_host(EncodedFrame frame, std::size_t pixels, int gpu, GpuStream stream) {
    if (frame.codec == Codec::none && holds_plain_pixels(frame)) {
      frame.shape.height = rows_holding(pixels, frame.shape);
      frame.bytes =
          frame.bytes.first((frame.shape.height - 1) * pitch_of(frame) + row_bytes_of(frame));
    }
    Engine& engine = drivers_on(gpu, 1).front().engine();
    const std::span<std::byte> rows = top_.take(frame.shape.pixels() * size_of(frame.type));
    use(gpu, [&] {
      engine.follow(stream);
      engine.decode(frame, {.data = rows.data(), .pitch = row_bytes_of(frame)});
    });
    return {.bytes = rows, .shape = frame.shape, .type = frame.type};
  }

  [[noreturn]] void refuse_gpu_memory() const {
    fail<SettingError>("memory on that GPU is out of reach of {} {}", option("device"),
                       execution_.device);
  }

  /// Checks the frames, and returns their GPU.
  int place_of(std::span<const EncodedFrame> frames) {
    const EncodedFrame& first = frames.front();
    for (const EncodedFrame& frame : frames) {
      check_frame(frame, *detector);
      if (frame.type != first.type || frame.codec != first.codec || frame.memory != first.memory)
        fail<SettingError>("the frames of a call must have one pixel type, codec and memory");
    }
    if (first.memory == Memory::gpu) {
      const int gpu = gpu::gpu_of(first.bytes.data());
      for (const EncodedFrame& frame : frames.subspan(1)) {
        if (gpu::gpu_of(frame.bytes.data()) != gpu)
          fail<SettingError>("the frames of a call must be on one GPU");
      }
      if (!device_.is_auto && std::ranges::count(device_.gpus, gpu, &Gpu::index) == 0)
        refuse_gpu_memory();
      return gpu;
    }
    if (!usual_place_) {
      const std::vector<Gpu> gpus = device_.is_auto ? gpu::find_gpus().gpus : device_.gpus;
      usual_place_ = gpus.empty() ? on_cpu : gpus.front().index;
    }
    return *usual_place_;
  }

  [[nodiscard]] std::size_t batch_size(const Engine& engine, std::size_t frames,
                                       std::size_t threads) const {
    constexpr std::size_t worth_a_thread = 4;
    const BatchLimit limit = engine.batch_limit();
    const std::size_t wanted = execution_.batch > 0
                                   ? execution_.batch
                                   : std::max(ceil_div(frames, threads), worth_a_thread);
    return std::min({wanted, limit.frames, limit.pixels / detector->shape.pixels()});
  }

  std::span<Driver> drivers_on(int gpu, std::size_t count) {
    std::vector<Driver>& drivers = drivers_[gpu];
    while (drivers.size() < count) {
      use(gpu, [&] {
        auto engine =
            gpu == on_cpu ? cpu::make_engine(device_.simd) : gpu::make_engine(gpu, {.spins = true});
        const std::size_t most_pixels = engine->batch_limit().pixels;
        drivers.emplace_back(settings, planner_, std::move(engine), most_pixels);
      });
      if (!settings.indexing) continue;
      DeviceChoice own = device_;
      own.gpus = gpu == on_cpu ? std::vector<Gpu>() : std::vector<Gpu>{{.index = gpu}};
      drivers.back().add_stage(std::make_unique<StillStage>(*settings.indexing, own.searchers()));
    }
    return {drivers.data(), count};
  }

  template <class Function>
  static void use(int gpu, const Function& function) {
    if (gpu == on_cpu) {
      function();
    } else {
      gpu::on_gpu(gpu, function);
    }
  }

  std::shared_ptr<const Detector> unsettled_;  ///< A caller may still hold a reference to it.
  Planner planner_;  ///< The drivers start from copies of it, and so share its mask.
  Execution execution_;
  DeviceChoice device_;
  std::optional<int> usual_place_;
  std::map<int, std::vector<Driver>> drivers_;
  FrameBuffer top_;
  bool has_checked_step_ = false;
};

Finder::Finder(const Detector& detector, const Settings& settings, const Execution& execution) {
  validate(settings);
  validate(detector);
  state_ = std::make_unique<State>(detector, settings, execution);
}

Finder::Finder(Finder&&) noexcept = default;
Finder& Finder::operator=(Finder&&) noexcept = default;
Finder::~Finder() = default;

const Detector& Finder::detector() const { return *state_->detector; }

Findings Finder::find(std::span<const EncodedFrame> frames, const Needs& needs, GpuStream stream) {
  return state_->find(frames, needs, stream);
}

void Finder::decode(const EncodedFrame& frame, const Rows<void>& pixels, GpuStream stream) {
  const Rows<void> rows = checked_pixels(pixels, frame);
  state_->with_frame(
      frame, std::nullopt, pixels.memory, stream,
      [&](Driver& driver, FrameTask& task) { driver.engine().decode(task.data, rows); });
}

PixelCounts Finder::threshold(const EncodedFrame& frame, const Rows<void>& bits, GpuStream stream) {
  const Rows<void> rows = checked_rows("the bits", bits, FrameBits::bytes_of(frame.shape).width, 1);
  PixelCounts counts;
  state_->with_frame(frame, Needs(), bits.memory, stream, [&](Driver& driver, FrameTask& task) {
    counts = driver.engine().threshold(task.data, *task.plan, rows);
  });
  return counts;
}

std::vector<SpotRow> Finder::label(const EncodedFrame& frame, const Rows<const void>& bits,
                                   GpuStream stream) {
  const auto rows = checked_rows("the bits", bits, FrameBits::bytes_of(frame.shape).width, 1);
  Findings findings;
  state_->with_frame(frame, Needs(), bits.memory, stream, [&](Driver& driver, FrameTask& task) {
    driver.finish(task, driver.engine().label(task.data, rows, *task.plan));
    findings = findings_of({&task, 1});
  });
  return std::move(findings.spots);
}

Profile Finder::profile(const EncodedFrame& frame, GpuStream stream) {
  Profile profile;
  const Needs needs{.profile = Need::always};
  state_->with_frame(frame, needs, Memory::host, stream, [&](Driver& driver, FrameTask& task) {
    profile = profile_of(driver.engine().profile(task.data, *task.plan), *task.plan->profile,
                         task.ring_width, task.plan->units.step);
  });
  return profile;
}

void decode(const EncodedFrame& frame, const Rows<void>& pixels, int threads) {
  check_frame(frame, plain_detector(frame.shape, frame.type));
  if (frame.memory == Memory::gpu || pixels.memory == Memory::gpu)
    fail<SettingError>("decode() takes host memory, and Finder::decode() a GPU's too");
  const DeviceChoice cpu({.device = "cpu", .threads = threads}, 0);
  cpu::decode(frame, checked_pixels(pixels, frame), cpu.simd, cpu.threads);
}

}  // namespace braggart
