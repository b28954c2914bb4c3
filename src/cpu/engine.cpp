#include <cstring>

#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "cpu/backend.hpp"
#include "cpu/decode/convert.hpp"
#include "cpu/spots/label.hpp"
#include "cpu/spots/rings.hpp"
#include "cpu/spots/threshold.hpp"
#include "frame/encoded.hpp"
#include "frame/frame_bits.hpp"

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

  void decode(const EncodedFrame& frame, const Rows<void>& pixels) override {
    cpu::decode(frame, pixels, simd_);
  }

  void convert(const EncodedFrame& frame, const Plan& plan, const Rows<void>& pixels) override {
    const auto image = converted(frame, plan.units, room_, simd_).as<std::int32_t>();
    for (int y = 0; y < frame.shape.height; ++y)
      std::memcpy(static_cast<std::byte*>(pixels.data) + y * pixels.pitch, image.row(y),
                  frame.shape.width * sizeof(std::int32_t));
  }

  PixelCounts threshold(const EncodedFrame& frame, const Plan& plan,
                        const Rows<void>& bits) override {
    StageTimes unused;
    std::optional<PixelCounts> counts = mark(frame, plan, unused);
    if (!counts) fail("{}", describe_damage(frame));
    const FrameBits layout = bits_of(plan);
    const Shape bytes = FrameBits::bytes_of(frame.shape);
    for (int y = 0; y < bytes.height; ++y) {
      std::uint8_t* row = static_cast<std::uint8_t*>(bits.data) + y * bits.pitch;
      for (int i = 0; i < bytes.width; ++i) {
        row[i] = layout.frame_byte(strong(plan), i, y);
        if (row[i] != 0) counts->strong += std::popcount(row[i]);
      }
    }
    return *counts;
  }

  FrameResult label(const EncodedFrame& frame, const Rows<const void>& bits,
                    const Plan& plan) override {
    image_ = converted(frame, plan.units, room_, simd_);
    const ImageView<const std::uint8_t> given{
        static_cast<const std::uint8_t*>(bits.data), {}, bits.pitch};
    const BitmapView usable = plan.mask->usable.view();
    const BitmapTarget target = given_.reset(usable.shape);
    for (int y = 0; y < usable.shape.height; ++y) {
      for (int i = 0; i < usable.pitch; ++i)
        target.row(y)[i] = usable.row(y)[i] & bits_of(plan).bitmap_word(given, i, y);
    }
    return cpu::label(image_, target, plan);
  }

  std::vector<RingSums> profile(const EncodedFrame& frame, const Plan& plan) override {
    image_ = converted(frame, plan.units, room_, simd_);
    FrameResult result;
    rings_.complete(image_, plan.without_rings(), result);
    return std::move(result.rings);
  }

 private:
  static FrameBits bits_of(const Plan& plan) {
    return {plan.layout().panels.data(), static_cast<int>(plan.layout().panels.size())};
  }

  [[nodiscard]] BitmapView strong(const Plan& plan) const {
    return (uses_rings(plan.algorithm) ? rings_.strong() : thresholder_.strong()).view();
  }

  /// Decodes, converts and thresholds. Nothing if the frame is damaged.
  std::optional<PixelCounts> mark(const EncodedFrame& frame, const Plan& plan, StageTimes& times) {
    Stopwatch watch;
    PixelSupply decoder(frame, plan.units, room_, simd_);
    image_ = decoder.view();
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
        counts = thresholder_.mark(image_, plan, supply);
      }
      if (decoder.finish()) break;
      if (!decoder.prepare_second_try()) return std::nullopt;
    }
    if (by_rings) counts = rings_.mark(image_, plan);
    times.threshold += watch.lap();
    return counts;
  }

  FrameResult find_one(const EncodedFrame& frame, const Plan& plan, StageTimes& times) {
    const std::optional<PixelCounts> counts = mark(frame, plan, times);
    if (!counts) return {.error = describe_damage(frame)};
    Stopwatch watch;
    FrameResult result = cpu::label(image_, strong(plan), plan);
    times.label += watch.lap();
    rings_.complete(image_, plan, result);
    times.threshold += watch.lap();
    if (!plan.keep_runs) result.runs.clear();
    result.pixels += *counts;
    return result;
  }

  Simd simd_;
  SupplyRoom room_;
  AnyImageView image_;  ///< The latest frame, as the algorithms take it.
  Thresholder thresholder_;
  RingFinder rings_;
  Bitmap given_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(Simd simd) { return std::make_unique<CpuEngine>(simd); }

}  // namespace braggart::cpu
