#include "files/mask.hpp"

#include "base/fail.hpp"
#include "cpu/decode/decode.hpp"
#include "files/any_file.hpp"
#include "formats/dials/mask.hpp"
#include "formats/dials/pickle.hpp"

namespace braggart {

void mask_non_zero(const EncodedFrame& frame, std::span<std::uint8_t> masked) {
  Image image;
  cpu::decode(frame, image, cpu::available_simd().front());
  with_stored_type(frame.type, [&]<class Pixel>(Pixel) {
    std::uint8_t* flag = masked.data();
    for (int y = 0; y < frame.shape.height; ++y) {
      for (const Pixel value : std::span(image.view().as<Pixel>().row(y), frame.shape.width))
        *flag++ |= value != 0 ? 1 : 0;
    }
  });
}

std::optional<Mask> read_if_pickled(const std::filesystem::path& path) {
  const std::unique_ptr<ByteStream> stream = open_input(split_selector(path).first);
  if (!pickle::is_start(stream->peek(3))) return std::nullopt;
  constexpr std::size_t longest = max_frame_pixels + max_header_bytes;
  constexpr std::size_t step = 1 << 20;
  std::string bytes;
  while (append(*stream, bytes, step) > 0) {
    if (std::max(bytes.size(), stream->remaining().value_or(0)) > longest)
      fail("the pickle is longer than the limit of {} MiB", longest >> 20);
  }
  stream->check_end();
  Mask mask = parse_dials_mask(bytes);
  mask.file = path;
  return mask;
}

Mask read_mask(const std::filesystem::path& path) try {
  if (std::optional<Mask> of_dials = read_if_pickled(path)) return *std::move(of_dials);
  FrameBuffer buffer;
  const EncodedFrame frame = read_only_frame(path, {}, buffer).data;
  Mask mask{.shape = frame.shape,
            .masked = std::vector<std::uint8_t>(frame.shape.pixels()),
            .file = path};
  mask_non_zero(frame, mask.masked);
  return mask;
} catch (const Error& error) {
  fail("{} ({}): {}", path.string(), option("mask"), error.what());
}

}  // namespace braggart
