#include "report/picture/picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/fail.hpp"
#include "base/portable.hpp"

namespace braggart {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr auto palette = [] {
  std::array<Colour, rejected_ink + 1> colours{};
  for (int ink = white_ink; ink <= black_ink; ++ink)
    colours[ink].fill(255 * (black_ink - ink) / (black_ink - white_ink));
  colours[masked_ink] = {190, 214, 240};
  colours[saturated_ink] = {255, 176, 0};
  colours[marker_ink] = {226, 40, 60};
  colours[ring_ink] = {31, 98, 184};
  colours[rejected_ink] = {0, 150, 70};
  return colours;
}();

}  // namespace

Picture::Picture(Shape frame, int binning)
    : shape{ceil_div(frame.width, binning), ceil_div(frame.height, binning)},
      bin(binning),
      inks(shape.pixels()) {}

Picture Picture::binned(int factor) const {
  if (factor == 1) return *this;
  Picture small(shape, factor);
  small.bin *= bin;
  std::vector<std::uint8_t> band(static_cast<std::size_t>(small.shape.width) * factor);
  auto target = small.inks.begin();
  for (int top = 0; top < shape.height; top += factor) {
    std::ranges::fill(band, masked_ink);
    for (int y = top; y < std::min(top + factor, shape.height); ++y) {
      const std::uint8_t* row = &inks[static_cast<std::size_t>(y) * shape.width];
      std::transform(row, row + shape.width, band.begin(), band.begin(), std::ranges::max);
    }
    for (auto left = band.begin(); left != band.end(); left += factor)
      *target++ = std::ranges::max(std::span(left, factor));
  }
  return small;
}

Picture Picture::cropped(const Rect& part, int zoom) const {
  Picture crop({part.shape().width * zoom, part.shape().height * zoom}, 1);
  auto target = crop.inks.begin();
  for (int y = 0; y < crop.shape.height; ++y) {
    const std::uint8_t* row = &inks[static_cast<std::size_t>(part.y0 + y / zoom) * shape.width];
    for (int x = part.x0; x < part.x1; ++x) target = std::fill_n(target, zoom, row[x]);
  }
  return crop;
}

void Picture::fill(const Rect& area, Ink ink) {
  for (int y = std::max(area.y0, 0); y < std::min(area.y1, shape.height); ++y) {
    for (int x = std::max(area.x0, 0); x < std::min(area.x1, shape.width); ++x)
      inks[static_cast<std::size_t>(y) * shape.width + x] = ink;
  }
}

std::string Picture::png() const {
  png_image image{
      .version = PNG_IMAGE_VERSION,
      .width = static_cast<png_uint_32>(shape.width),
      .height = static_cast<png_uint_32>(shape.height),
      .format = PNG_FORMAT_RGB_COLORMAP,
      .flags = PNG_IMAGE_FLAG_FAST,
      .colormap_entries = std::max<png_uint_32>(std::ranges::max(inks), marker_ink) + 1};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, inks.data(), 0, &palette) == 0)
    fail("cannot make a picture: {}", image.message);
  bytes.resize(size);
  return bytes;
}

}  // namespace braggart
