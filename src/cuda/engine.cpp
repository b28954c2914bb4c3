#include "base/fail.hpp"
#include "cuda/backend.hpp"
#include "cuda/decode/convert.hpp"
#include "cuda/decode/decode.hpp"
#include "cuda/spots/frame_bits.hpp"
#include "cuda/spots/label.hpp"
#include "cuda/spots/ring_results.hpp"
#include "cuda/spots/threshold.hpp"
#include "cuda/spots/values.hpp"
#include "frame/encoded.hpp"

namespace braggart::gpu {
namespace {

/// A plan's static mask and panels on the device.
class DeviceMask {
 public:
  Batch prepare_async(const Plan& plan, const ImageStack& images, cudaStream_t stream) {
    const Layout& layout = plan.layout();
    if (plan.mask != source_) {
      const std::vector<Word>& words = plan.mask->usable.words();
      copy_async(usable_.reserve(words.size()), words.data(), words.size(), stream);
      copy_async(panels_.reserve(layout.panels.size()), layout.panels.data(), layout.panels.size(),
                 stream);
      source_ = plan.mask;
    }
    int tallest = 0;
    for (const PanelSlot& panel : layout.panels)
      tallest = std::max(tallest, panel.area.shape().height);
    return {.images = images,
            .panels = panels_.data(),
            .panel_count = static_cast<int>(layout.panels.size()),
            .largest_panel = {.width = layout.bitmap.width, .height = tallest},
            .bitmap_shape = layout.bitmap};
  }

  [[nodiscard]] const Word* usable() const { return usable_.data(); }

 private:
  std::shared_ptr<const StaticMask> source_;
  DeviceArray<Word> usable_;
  DeviceArray<PanelSlot> panels_;
};

/// Events between the stages in a stream.
class StageClock {
 public:
  StageClock(cudaStream_t stream, const EngineOptions& options)
      : stream_(stream), is_running_(options.time_stages), spins_(options.spins) {}

  void start() {
    used_ = 0;
    mark(nullptr);
  }

  /// What was queued since the last mark belongs to this stage.
  void mark(double StageTimes::* stage) {
    if (!is_running_) return;
    if (used_ == marks_.size()) marks_.push_back({.event = make_event(), .stage = nullptr});
    Mark& next = marks_[used_++];
    next.stage = stage;
    check(cudaEventRecord(next.event.get(), stream_));
  }

  /// Waits for all that was queued.
  void finish(StageTimes& times) const {
    if (!spins_) check(cudaEventRecord(end_.get(), stream_));
    check(spins_ ? cudaStreamSynchronize(stream_) : cudaEventSynchronize(end_.get()));
    for (std::size_t i = 1; i < used_; ++i) {
      times.*marks_[i].stage += seconds_between(marks_[i - 1].event, marks_[i].event);
    }
  }

 private:
  struct Mark {
    Event event;
    double StageTimes::* stage;
  };
  cudaStream_t stream_;
  bool is_running_;
  bool spins_;
  Event end_ = make_event(cudaEventDisableTiming);
  std::vector<Mark> marks_;
  std::size_t used_ = 0;
};

class CudaEngine final : public Engine {
 public:
  explicit CudaEngine(const EngineOptions& options) : clock_(stream(), options) {}

  [[nodiscard]] BatchLimit batch_limit() const override {
    return {.frames = max_batch_frames, .pixels = max_batch_pixels};
  }

  std::pmr::memory_resource* frame_memory() override { return pinned_memory(); }

  std::vector<FrameResult> find(std::span<const EncodedFrame> frames, const Plan& plan,
                                StageTimes& times) override {
    clock_.start();
    const ImageStack stored = decoder_.upload_async(frames, plan.layout().is_one_panel(), stream());
    const Batch batch = mask_.prepare_async(
        plan, converter_.upload_async(frames, stored, plan.units, stream()), stream());
    clock_.mark(&StageTimes::upload);
    process(batch, plan, times);
    if (decoder_.prepare_second_try()) {
      clock_.start();
      process(batch, plan, times);
    }
    std::vector<FrameResult> results = labelled(batch, plan);
    for (int frame = 0; frame < batch.images.frames; ++frame) {
      FrameResult& result = results[frame];
      result.pixels.valid = thresholder_.tally(frame).valid;
      result.pixels.saturated = thresholder_.tally(frame).saturated;
      if (decoder_.damaged(frame)) result = {.error = decoder_.describe_damage(frame)};
    }
    return results;
  }

  void follow(GpuStream other) override {
    check(cudaEventRecord(queued_.get(), other));
    check(cudaStreamWaitEvent(stream(), queued_.get()));
  }

  void decode(const EncodedFrame& frame, const Rows<void>& pixels) override {
    download(decode_on_device(frame).first, pixels);
  }

  void convert(const EncodedFrame& frame, const Plan& plan, const Rows<void>& pixels) override {
    download(batch_of(frame, plan).images.first, pixels);
  }

  PixelCounts threshold(const EncodedFrame& frame, const Plan& plan,
                        const Rows<void>& bits) override {
    const Batch batch = batch_of(frame, plan);
    bits_.export_async(batch, thresholder_.mark_async(batch, mask_.usable(), plan, stream()), bits,
                       stream());
    thresholder_.download_async(batch, stream());
    check(cudaStreamSynchronize(stream()));
    return {.valid = thresholder_.tally(0).valid,
            .saturated = thresholder_.tally(0).saturated,
            .strong = bits_.set_bits()};
  }

  FrameResult label(const EncodedFrame& frame, const Rows<const void>& bits,
                    const Plan& plan) override {
    const Batch batch = batch_of(frame, plan);
    StageTimes ignored;
    clock_.start();
    Plan bare = plan.without_rings();
    bare.profile = nullptr;
    label_and_wait(batch, bits_.import_async(batch, bits, mask_.usable(), stream()), bare, ignored);
    return labelled(batch, bare).front();
  }

  std::vector<RingSums> profile(const EncodedFrame& frame, const Plan& plan) override {
    const Batch batch = batch_of(frame, plan);
    const Plan bare = plan.without_rings();
    rings_.sum_async(batch, bare, thresholder_.rings(), stream());
    rings_.download_async(batch, stream());
    check(cudaStreamSynchronize(stream()));
    FrameResult result;
    rings_.add_to(result, bare, 0, 0);
    return std::move(result.rings);
  }

 private:
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  void download(const AnyImageTarget& image, const Rows<void>& pixels) const {
    const auto size = static_cast<int>(size_of(image.type));
    copy_rows_async(pixels.data, pixels.pitch, image.data, image.pitch * size,
                    {image.shape.width * size, image.shape.height}, stream());
    check(cudaStreamSynchronize(stream()));
  }

  /// Queues every stage, and waits once.
  void process(const Batch& batch, const Plan& plan, StageTimes& times) {
    decoder_.decode_async(stream());
    converter_.convert_async(stream());
    clock_.mark(&StageTimes::decode);
    const Word* strong = thresholder_.mark_async(batch, mask_.usable(), plan, stream());
    rings_.sum_async(batch, plan, thresholder_.rings(), stream());
    clock_.mark(&StageTimes::threshold);
    thresholder_.download_async(batch, stream());
    clock_.mark(&StageTimes::download);
    label_and_wait(batch, strong, plan, times);
  }

  void label_and_wait(const Batch& batch, const Word* strong, const Plan& plan, StageTimes& times) {
    while (true) {
      labeller_.label_async(batch, strong, plan, stream());
      clock_.mark(&StageTimes::label);
      rings_.complete_async(batch, plan, thresholder_.rings(), labeller_.tables(batch), stream());
      clock_.mark(&StageTimes::threshold);
      labeller_.download_async(batch, plan, stream());
      clock_.mark(&StageTimes::download);
      clock_.finish(times);
      if (!labeller_.grow(batch)) return;
      clock_.start();
    }
  }

  std::vector<FrameResult> labelled(const Batch& batch, const Plan& plan) {
    std::vector<FrameResult> results(batch.images.frames);
    for (int frame = 0; frame < batch.images.frames; ++frame) {
      if (decoder_.damaged(frame)) continue;
      results[frame] = labeller_.result(frame);
      rings_.add_to(results[frame], plan, frame, labeller_.offset(frame).component);
    }
    if (plan.keep_values) values_.fetch(batch, plan.range.high, results, stream());
    return results;
  }

  ImageStack decode_on_device(const EncodedFrame& frame, bool is_one_panel = false) {
    const ImageStack images = decoder_.upload_async({&frame, 1}, is_one_panel, stream());
    do {
      decoder_.decode_async(stream());
      check(cudaStreamSynchronize(stream()));
    } while (decoder_.prepare_second_try());
    if (decoder_.damaged(0)) fail("{}", decoder_.describe_damage(0));
    return images;
  }

  Batch batch_of(const EncodedFrame& frame, const Plan& plan) {
    const ImageStack stored = decode_on_device(frame, plan.layout().is_one_panel());
    const ImageStack images = converter_.upload_async({&frame, 1}, stored, plan.units, stream());
    converter_.convert_async(stream());
    return mask_.prepare_async(plan, images, stream());
  }

  Stream stream_ = make_stream();
  StageClock clock_;
  DeviceMask mask_;
  Decoder decoder_;
  StackConverter converter_;
  Thresholder thresholder_;
  Labeller labeller_;
  RingResults rings_;
  ValueFetcher values_;
  BitConverter bits_;
  Event queued_ = make_event(cudaEventDisableTiming);
};

}  // namespace

std::unique_ptr<Engine> make_engine(int gpu, const EngineOptions& options) {
  check(cudaSetDevice(gpu));
  return std::make_unique<CudaEngine>(options);
}

}  // namespace braggart::gpu
