#include "cuda/decode/decode.hpp"

#include <optional>
#include <utility>

#include "frame/encoded.hpp"

namespace braggart::gpu {
namespace {

/// Plain frames that kernels can read where they lie: on the device, evenly spaced, and with the
/// pixels past each one's end in the next or on the same page.
std::optional<ImageStack> in_place(std::span<const EncodedFrame> frames, bool is_whole) {
  constexpr std::intptr_t page = 4096;
  const EncodedFrame& first = frames.front();
  if (first.memory != Memory::gpu || first.codec != Codec::none) return std::nullopt;
  const auto address = [&](std::size_t i) {
    return reinterpret_cast<std::intptr_t>(frames[i].bytes.data());
  };
  const auto size = static_cast<std::ptrdiff_t>(size_of(first.type));
  const std::ptrdiff_t step = frames.size() > 1 ? address(1) - address(0) : 0;
  if ((address(0) | step | pitch_of(first)) % size != 0 || step < 0) return std::nullopt;
  const std::ptrdiff_t length = pitch_of(first) * (first.shape.height - 1) + row_bytes_of(first);
  const std::ptrdiff_t excess =
      (is_whole ? round_up(first.shape.width, 8) - first.shape.width : 7) * size;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const std::intptr_t last = address(i) + length - 1;
    const bool is_followed = i + 1 < frames.size() && step == length && length >= excess;
    if (address(i) - address(0) != step * static_cast<std::ptrdiff_t>(i) ||
        pitch_of(frames[i]) != pitch_of(first) || !holds_plain_pixels(frames[i]) ||
        (!is_followed && last / page != (last + excess) / page))
      return std::nullopt;
  }
  return ImageStack{.first = {.data = const_cast<std::byte*>(first.bytes.data()),
                              .type = first.type,
                              .shape = first.shape,
                              .pitch = pitch_of(first) / size},
                    .frame_pitch = step / size,
                    .frames = static_cast<int>(frames.size())};
}

}  // namespace

/// The host has to walk along a compressed frame's blocks, and to say how it is damaged.
void Decoder::fetch_compressed(cudaStream_t stream) {
  fetched_.assign(frames_.begin(), frames_.end());
  std::size_t total = 0;
  for (const EncodedFrame& frame : fetched_) total += frame.bytes.size();
  std::byte* next = fetched_bytes_.reserve_ample(total);
  for (EncodedFrame& frame : fetched_) {
    copy_async(next, frame.bytes.data(), frame.bytes.size(), stream);
    frame.bytes = {std::exchange(next, next + frame.bytes.size()), frame.bytes.size()};
  }
  check(cudaStreamSynchronize(stream));
  frames_ = fetched_;
}

ImageStack Decoder::upload_async(std::span<const EncodedFrame> frames, bool is_one_panel,
                                 cudaStream_t stream) {
  frames_ = frames;
  if (const std::optional<ImageStack> images = in_place(frames, is_one_panel))
    return images_ = *images;
  if (frames.front().memory == Memory::gpu && codec() != Codec::none) fetch_compressed(stream);
  const Shape shape = frames.front().shape;
  const PixelType type = frames.front().type;
  const std::ptrdiff_t pitch = decoded_pitch(codec(), shape.width);
  const std::ptrdiff_t frame_pitch = stack_pitch(pitch, shape.height);
  pixels_.reserve(frame_pitch * size_of(type) * frames.size(), stream);
  images_ = {.first = {.data = pixels_.data(), .type = type, .shape = shape, .pitch = pitch},
             .frame_pitch = frame_pitch,
             .frames = static_cast<int>(frames.size())};
  switch (codec()) {
    case Codec::none: upload_plain_async(stream); break;
    case Codec::byte_offset: byte_offset_.upload_async(frames_, stream); break;
    case Codec::bitshuffle_lz4: bitshuffle_.upload_async(frames_, stream); break;
  }
  return images_;
}

void Decoder::upload_plain_async(cudaStream_t stream) const {
  const AnyImageTarget& first = images_.first;
  const std::size_t size = size_of(first.type);
  for (std::size_t i = 0; i < frames_.size(); ++i) {
    if (!holds_plain_pixels(frames_[i])) continue;
    copy_rows_async(pixels_.data() + i * images_.frame_pitch * size, first.pitch * size,
                    frames_[i].bytes.data(), pitch_of(frames_[i]),
                    {static_cast<int>(row_bytes_of(frames_[i])), first.shape.height}, stream);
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

std::string Decoder::describe_damage(int frame) const {
  return braggart::describe_damage(frames_[frame]);
}

}  // namespace braggart::gpu
