#include "braggart/source.hpp"
#include "core/fail.hpp"
#include "cpu/decode.hpp"
#include "read/cbf.hpp"
#include "read/npy.hpp"

namespace braggart {
namespace {

Mask mask_from(const EncodedFrame& frame) {
  Image image;
  cpu::decode(frame, image, cpu::available_simd().front());
  Mask mask{.shape = frame.shape, .masked = {}};
  mask.masked.reserve(frame.shape.pixels());
  with_pixel_size(frame.type, [&]<class Pixel>(Pixel) {
    for (int y = 0; y < frame.shape.height; ++y) {
      for (const Pixel value : std::span(image.view().as<Pixel>().row(y), frame.shape.width)) {
        mask.masked.push_back(value != 0 ? 1 : 0);
      }
    }
  });
  return mask;
}

}  // namespace

Mask read_mask(const std::filesystem::path& path) {
  try {
    std::string start;
    append(*open_input(path), start, npy::magic.size());
    if (start == npy::magic) return npy::read_mask(*open_input(path));
    FrameBuffer buffer;
    return mask_from(cbf::read(*open_input(path), buffer, false).data);
  } catch (const Error& error) {
    fail("{} (--mask): {}", path.string(), error.what());
  }
}

}  // namespace braggart
