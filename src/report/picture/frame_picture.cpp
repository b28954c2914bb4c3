#include "report/picture/frame_picture.hpp"

#include <algorithm>

#include "cpu/decode/convert.hpp"
#include "report/picture/assembly.hpp"
#include "spots/plan.hpp"
#include "spots/static_mask.hpp"

namespace braggart {
namespace {

/// Calls `function(usable, x, y)` for each row of each panel, which starts at (x, y) in the frame.
template <class Function>
void for_each_row(const StaticMask& mask, const Function& function) {
  for (const PanelSlot& panel : mask.layout.panels) {
    const BitmapView usable = panel.part_of(mask.usable.view());
    for (int y = 0; y < usable.shape.height; ++y)
      function(usable.part(y, {usable.shape.width, 1}), panel.area.x0, panel.area.y0 + y);
  }
}

/// Keeps the background in the lighter half of the greys, whatever its level.
template <class Pixel>
void choose_greys(ImageView<const Pixel> image, const StaticMask& mask, PixelRange range,
                  FramePicture& drawing) {
  const int step = 1 + static_cast<int>(image.shape.pixels() >> 16);
  std::vector<std::int64_t> sample;
  for_each_row(mask, [&](BitmapView usable, int left, int y) {
    for (int x = y % step; x < usable.shape.width; x += step) {
      const std::int64_t value = image.row(y)[left + x];
      if (usable.test(x, 0) && range.is_valid(value)) sample.push_back(value);
    }
  });
  if (sample.empty()) sample.push_back(0);
  const auto per_mille = [&](std::ptrdiff_t rank) {
    const auto place = sample.begin() + std::ssize(sample) * rank / 1000;
    std::ranges::nth_element(sample, place);
    return *place;
  };
  const auto least_span =
      static_cast<std::int64_t>(std::ceil(6 * std::min(1 / drawing.step, 256.0)));
  // Under a pedestal, gaps and shadows are far below zero.
  drawing.white = std::max(per_mille(10), std::min<std::int64_t>(per_mille(900), 0));
  drawing.black = drawing.white + std::max(2 * (per_mille(990) - drawing.white), least_span);
}

template <class Pixel>
void paint(ImageView<const Pixel> image, const StaticMask& mask, PixelRange range,
           FramePicture& drawing) {
  const PixelClasses<Pixel> classes(range);
  const auto white = static_cast<float>(drawing.white);
  const float scale = 1 / static_cast<float>(drawing.black - drawing.white);
  for_each_row(mask, [&](BitmapView usable, int left, int y) {
    const Pixel* pixels = image.row(y) + left;
    std::uint8_t* inks =
        &drawing.picture.inks[static_cast<std::size_t>(y) * image.shape.width + left];
    const auto ink_of = [classes, white, scale](Widened<Pixel> value) -> std::uint8_t {
      return classes.valid.holds(value) * grey_ink((static_cast<float>(value) - white) * scale) +
             classes.saturated.holds(value) * saturated_ink;
    };
    std::transform(pixels, pixels + usable.shape.width, inks, ink_of);
    for (int first = 0; first < usable.shape.width; first += word_bits) {
      for (Word bad = ~usable.data[first / word_bits]; bad != 0; bad &= bad - 1) {
        if (const int x = first + std::countr_zero(bad); x < usable.shape.width)
          inks[x] = masked_ink;
      }
    }
  });
}

}  // namespace

FramePicture draw_frame(const FrameRecord& record, const Settings& settings) {
  const Detector& detector = *record.header.detector;
  const StaticMask mask = build_static_mask(detector, settings);
  const EncodedFrame frame = record.data->view();
  const Units units = units_of(detector, settings, form_of(frame));
  cpu::SupplyRoom room;
  const AnyImageView image = cpu::converted(frame, units, room);
  FramePicture drawing{.picture = Picture(detector.shape, 1), .step = units.step};
  with_pixel_type(image.type, [&]<class Pixel>(Pixel) {
    choose_greys(image.as<Pixel>(), mask, units.range, drawing);
    paint(image.as<Pixel>(), mask, units.range, drawing);
  });
  drawing.picture = Assembly(detector).assemble(std::move(drawing.picture));
  return drawing;
}

}  // namespace braggart
