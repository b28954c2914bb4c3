#include "cuda/decode.hpp"

#include "core/engine.hpp"

namespace braggart::gpu {

ImageStack Decoder::upload_async(std::span<const EncodedFrame> frames, cudaStream_t stream) {
  frames_ = frames;
  const Shape shape = frames.front().shape;
  const PixelType type = frames.front().type;
  const std::size_t pitch_bytes = aligned_pitch(shape.width) * size_of(type);
  const std::size_t image_bytes = pitch_bytes * shape.height;
  std::byte* pixels = pixels_.reserve(image_bytes * frames.size());
  images_ = {
      .first = {.data = pixels, .type = type, .shape = shape, .pitch = aligned_pitch(shape.width)},
      .frames = static_cast<int>(frames.size())};

  if (codec() == Codec::byte_offset) {
    byte_offset_.upload_async(frames, stream);
    return images_;
  }
  const std::size_t row_bytes = shape.width * size_of(type);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (!holds_plain_pixels(frames[i])) continue;
    check(cudaMemcpy2DAsync(pixels + i * image_bytes, pitch_bytes, frames[i].bytes.data(),
                            row_bytes, row_bytes, shape.height, cudaMemcpyHostToDevice, stream));
  }
  return images_;
}

void Decoder::decode_async(cudaStream_t stream) {
  if (codec() == Codec::byte_offset) byte_offset_.decode_async(images_, stream);
}

bool Decoder::prepare_second_try() {
  return codec() == Codec::byte_offset && byte_offset_.prepare_second_try();
}

bool Decoder::damaged(int frame) const {
  return codec() == Codec::byte_offset ? byte_offset_.damaged(frame)
                                       : !holds_plain_pixels(frames_[frame]);
}

}  // namespace braggart::gpu
