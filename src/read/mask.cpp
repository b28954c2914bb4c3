#include "read/mask.hpp"

#include "core/fail.hpp"
#include "cpu/decode.hpp"
#include "read/any_file.hpp"

namespace braggart {

void mask_non_zero(const EncodedFrame& frame, std::span<std::uint8_t> masked) {
  Image image;
  cpu::decode(frame, image, cpu::available_simd().front());
  with_pixel_size(frame.type, [&]<class Pixel>(Pixel) {
    std::uint8_t* flag = masked.data();
    for (int y = 0; y < frame.shape.height; ++y) {
      for (const Pixel value : std::span(image.view().as<Pixel>().row(y), frame.shape.width))
        *flag++ |= value != 0 ? 1 : 0;
    }
  });
}

Mask read_mask(const std::filesystem::path& path) try {
  FrameBuffer buffer;
  const EncodedFrame frame =
      read_only_frame(path, {.counts_per_photon = mask_counts_per_photon}, buffer).data;
  Mask mask{.shape = frame.shape,
            .masked = std::vector<std::uint8_t>(frame.shape.pixels()),
            .file = path};
  mask_non_zero(frame, mask.masked);
  return mask;
} catch (const Error& error) {
  fail("{} (--mask): {}", path.string(), error.what());
}

}  // namespace braggart
