#include "formats/negative_pixels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cpu/decode/decode.hpp"
#include "geometry/detector.hpp"

namespace braggart {
namespace {

/// Markers take a few fixed values, and lie in gaps or on rare pixels. Noise takes many values or,
/// where it is under a count, scatters -1 all over the frame.
template <class Pixel>
class NegativeTally {
 public:
  void add(const Pixel* above, const Pixel* row, int width) {
    pixels_ += width;
    Pixel lowest = 0;
    for (int x = 0; x < width; ++x) lowest = std::min(lowest, row[x]);
    has_any_ |= lowest < 0;
    constexpr int least_gap = 32;
    for (int x = 0, run = 0; lowest < 0 && x < width; ++x) {
      run = row[x] == -1 ? run + 1 : 0;
      has_gap_ |= run >= least_gap;
      if (row[x] == -1) {
        const bool is_alone = x > 0 && x + 1 < width && row[x - 1] >= 0 && row[x + 1] >= 0;
        scattered_ += is_alone && above != nullptr && above[x] >= 0 ? 1 : 0;
      } else if (row[x] < -2 && row[x] != std::numeric_limits<Pixel>::min()) {
        has_several_deep_ |= deep_ != 0 && deep_ != row[x];
        deep_ = row[x];
        ++deep_pixels_;
      }
    }
  }

  [[nodiscard]] Negatives verdict() const {
    constexpr std::int64_t pixels_for_each_bad_one = 500;
    constexpr std::int64_t few = 16;
    const bool is_noisy = has_several_deep_ && (!has_gap_ || deep_pixels_ > few);
    if (is_noisy || (!has_gap_ && scattered_ > std::max(pixels_ / pixels_for_each_bad_one, few)))
      return Negatives::measured;
    return has_any_ ? Negatives::markers : Negatives::absent;
  }

 private:
  std::int64_t pixels_ = 0;
  std::int64_t scattered_ = 0;
  std::int64_t deep_pixels_ = 0;
  Pixel deep_ = 0;  ///< The last value below the usual markers, -1 and -2.
  bool has_several_deep_ = false;
  bool has_any_ = false;
  bool has_gap_ = false;  ///< A stretch of -1 marks a gap between modules.
};

/// Whole floats are judged as integers. A negative fraction is no marker, so it becomes a deep
/// value.
void make_whole(const AnyImageTarget& image, int rows) {
  for (std::int32_t& pixel :
       std::span(static_cast<std::int32_t*>(image.data), rows * image.pitch)) {
    const auto value = std::bit_cast<float>(pixel);
    const float judged = std::max(value == std::floor(value) ? value : 256 * value - 3, -1e9F);
    pixel = value < 0 && std::isfinite(value) ? static_cast<std::int32_t>(judged) : 0;
  }
}

}  // namespace

bool has_open_sign(const Detector& detector, PixelType type) {
  return detector.sign_is_unstated && limits_of(type).low < 0;
}

int rows_holding(std::size_t pixels, Shape shape) {
  return static_cast<int>(
      std::min<std::size_t>(ceil_div<std::size_t>(pixels, shape.width), shape.height));
}

Negatives negatives_in(const EncodedFrame& frame, std::size_t pixels) {
  const int rows = rows_holding(pixels, frame.shape);
  // A block of bitshuffle may reach past the last row that is asked for.
  const int room = frame.codec == Codec::bitshuffle_lz4 ? frame.shape.height : rows;
  Image image;
  const Shape shape{.width = frame.shape.width, .height = room};
  const AnyImageTarget target = image.reset(shape, frame.type, shape.width);
  if (!cpu::Decoder(frame, target, cpu::available_simd().front()).advance_to(rows))
    return Negatives::absent;
  if (frame.type == PixelType::float32) make_whole(target, rows);
  return with_pixel_size(frame.type, [&]<class Bits>(Bits) {
    using Pixel = std::make_signed_t<Bits>;
    const ImageView<const Pixel> view = image.view().as<Pixel>();
    NegativeTally<Pixel> tally;
    for (int y = 0; y < rows; ++y)
      tally.add(y > 0 ? view.row(y - 1) : nullptr, view.row(y), shape.width);
    return tally.verdict();
  });
}

Detector with_sign(Detector detector, PixelType type, Negatives known) {
  if (known == Negatives::measured) trust_negative_pixels(detector, type);
  detector.sign_is_unstated = known == Negatives::absent;
  return detector;
}

void settle_sign(Frame& frame, Negatives known) {
  const EncodedFrame& data = frame.data;
  if (!has_open_sign(*frame.header.detector, data.type)) return;
  // A compressed frame may be on its way to a GPU, so the host decodes little of it.
  if (known == Negatives::absent)
    known = negatives_in(data, data.codec == Codec::none ? 8 * quick_sample : quick_sample);
  if (known != Negatives::measured) return;
  frame.header.detector =
      std::make_shared<Detector>(with_sign(*frame.header.detector, data.type, known));
}

}  // namespace braggart
