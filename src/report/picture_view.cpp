#include "report/picture_view.hpp"

#include <algorithm>

#include "base/portable.hpp"
#include "base/text.hpp"

namespace braggart::report {
namespace {

/// Roughly, from a few of its rows.
std::size_t png_size_of(const Picture& picture) {
  constexpr int step = 32;
  const auto [width, height] = picture.shape;
  Picture sample({width, ceil_div(height, step)}, 1);
  for (std::ptrdiff_t y = 0; y < sample.shape.height; ++y)
    std::copy_n(&picture.inks[y * step * width], width, &sample.inks[y * width]);
  return sample.png().size() * height / sample.shape.height;
}

}  // namespace

/// Noise does not compress, so a picture is binned until it fits.
Json picture_view(const Picture& picture, Shape whole) {
  constexpr std::size_t most_pixels = 6'500'000;
  constexpr std::size_t most_bytes = 1'650'000;
  for (int factor = 1;; ++factor) {
    if (picture.shape.pixels() > most_pixels * factor * factor) continue;
    const Picture binned = picture.binned(factor);
    if (png_size_of(binned) > most_bytes) continue;
    const std::string png = binned.png();
    if (png.size() > most_bytes) continue;
    return {{"width", whole.width},
            {"height", whole.height},
            {"bin", binned.bin},
            {"png", base64(std::as_bytes(std::span(png)))}};
  }
}

Json density_view(std::span<const std::uint32_t> counts, Shape whole, int bin) {
  // Black is set by the common bins, as a hot pixel would turn all the others white.
  std::vector<std::uint32_t> filled;
  std::ranges::remove_copy(counts, std::back_inserter(filled), 0);
  std::ranges::sort(filled);
  const std::uint32_t black = filled.empty() ? 1 : filled[filled.size() * 95 / 100];
  Picture picture(whole, bin);
  std::ranges::transform(counts, picture.inks.begin(), [&](std::uint32_t count) {
    return grey_ink(std::sqrt(static_cast<float>(count) / static_cast<float>(black)));
  });
  Json view = picture_view(picture, whole);
  view["greys"] = {0, black};
  return view;
}

}  // namespace braggart::report
