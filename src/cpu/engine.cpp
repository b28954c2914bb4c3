#include "core/stopwatch.hpp"
#include "cpu/backend.hpp"
#include "cpu/decode.hpp"
#include "cpu/label.hpp"
#include "cpu/rings.hpp"
#include "cpu/threshold.hpp"

namespace braggart::cpu {
namespace {

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(Simd simd) : simd_(simd), thresholder_(simd), rings_(simd) {}

  [[nodiscard]] BatchLimit batch_limit() const override { return {}; }

  std::pmr::memory_resource* frame_memory() override { return std::pmr::new_delete_resource(); }

  std::vector<FrameResult> find(std::span<const EncodedFrame> frames, const Plan& plan,
                                StageTimes& times) override {
    std::vector<FrameResult> results;
    for (const EncodedFrame& frame : frames) results.push_back(find_one(frame, plan, times));
    return results;
  }

  void decode(const EncodedFrame& frame, Image& image) override {
    cpu::decode(frame, image, simd_);
  }

  FrameResult label(const EncodedFrame& frame, const Bitmap& strong, const Plan& plan) override {
    decode(frame, image_);
    return cpu::label(image_.view(), masked_by(plan, strong).view(), plan);
  }

 private:
  FrameResult find_one(const EncodedFrame& frame, const Plan& plan, StageTimes& times) {
    Stopwatch watch;
    Decoder decoder(frame, image_, simd_);
    const auto supply = [&](int rows) {
      times.threshold += watch.lap();
      decoder.advance_to(rows);
      times.decode += watch.lap();
    };
    const bool by_rings = uses_rings(plan.algorithm);
    PixelCounts counts;
    while (true) {
      if (by_rings) {
        supply(frame.shape.height);
      } else {
        counts = thresholder_.mark(image_.view(), plan, supply);
      }
      if (decoder.finish()) break;
      if (!decoder.prepare_second_try()) return {.error = describe_damage(frame)};
    }
    if (by_rings) counts = rings_.mark(image_.view(), plan);
    times.threshold += watch.lap();
    FrameResult result = cpu::label(
        image_.view(), (by_rings ? rings_.strong() : thresholder_.strong()).view(), plan);
    times.label += watch.lap();
    rings_.complete(image_.view(), plan, result);
    times.threshold += watch.lap();
    if (!plan.keep_runs) result.runs.clear();
    result.pixels += counts;
    return result;
  }

  Simd simd_;
  Image image_;
  Thresholder thresholder_;
  RingFinder rings_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(Simd simd) { return std::make_unique<CpuEngine>(simd); }

}  // namespace braggart::cpu
