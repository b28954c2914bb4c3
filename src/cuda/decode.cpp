#include "cuda/decode.hpp"

#include "core/engine.hpp"

namespace braggart::gpu {

ImageStack Decoder::upload_async(std::span<const EncodedFrame> frames, cudaStream_t stream) {
  frames_ = frames;
  const Shape shape = frames.front().shape;
  const PixelType type = frames.front().type;
  const std::ptrdiff_t pitch = decoded_pitch(codec(), shape.width);
  const auto frame_pitch = round_up<std::ptrdiff_t>(pitch * shape.height + 8, 128);
  pixels_.reserve(frame_pitch * size_of(type) * frames.size());
  images_ = {.first = {.data = pixels_.data(), .type = type, .shape = shape, .pitch = pitch},
             .frame_pitch = frame_pitch,
             .frames = static_cast<int>(frames.size())};
  switch (codec()) {
    case Codec::none: upload_plain_async(stream); break;
    case Codec::byte_offset: byte_offset_.upload_async(frames, stream); break;
    case Codec::bitshuffle_lz4: bitshuffle_.upload_async(frames, stream); break;
  }
  return images_;
}

void Decoder::upload_plain_async(cudaStream_t stream) const {
  const AnyImageTarget& first = images_.first;
  const std::size_t size = size_of(first.type);
  const std::size_t row_bytes = first.shape.width * size;
  for (std::size_t i = 0; i < frames_.size(); ++i) {
    if (!holds_plain_pixels(frames_[i])) continue;
    check(cudaMemcpy2DAsync(pixels_.data() + i * images_.frame_pitch * size, first.pitch * size,
                            frames_[i].bytes.data(), row_bytes, row_bytes, first.shape.height,
                            cudaMemcpyHostToDevice, stream));
  }
}

void Decoder::decode_async(cudaStream_t stream) {
  if (codec() == Codec::byte_offset) byte_offset_.decode_async(images_, stream);
  if (codec() == Codec::bitshuffle_lz4) bitshuffle_.decode_async(images_, stream);
}

bool Decoder::prepare_second_try() {
  return codec() == Codec::byte_offset && byte_offset_.prepare_second_try();
}

bool Decoder::damaged(int frame) const {
  if (codec() == Codec::byte_offset) return byte_offset_.damaged(frame);
  if (codec() == Codec::bitshuffle_lz4) return bitshuffle_.damaged(frame);
  return !holds_plain_pixels(frames_[frame]);
}

}  // namespace braggart::gpu
