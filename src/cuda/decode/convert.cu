#include <algorithm>
#include <map>
#include <mutex>

#include "cuda/decode/convert.hpp"
#include "frame/frame_bits.hpp"

namespace braggart::gpu {
namespace {

constexpr int threads_along_row = 256;

/// A thread's loads are independent, so this many are under way at once.
constexpr int rows_a_thread = 4;

template <Conversion::Kind kind, class Stored>
__global__ void convert_frames(ImageStack stored, ImageStack converted, Converter converter,
                               const std::uint8_t* masks, int mask_pitch) {
  const auto [width, height] = stored.first.shape;
  const int x = static_cast<int>(blockIdx.x * threads_along_row + threadIdx.x);
  const int frame = static_cast<int>(blockIdx.z);
  if (x >= width) return;
  const auto row = [&, last = height - 1](int i) {
    return std::min(static_cast<int>(blockIdx.y) * rows_a_thread + i, last);
  };
  std::array<std::int32_t, rows_a_thread> values{};
#pragma unroll
  for (int i = 0; i < rows_a_thread; ++i) {
    const std::size_t y = row(i);
    values[i] = converter.of<kind>(stored.image<const Stored>(frame).row(row(i))[x], y * width + x);
    if (masks != nullptr && (masks[(frame * height + y) * mask_pitch + x / 8] >> x % 8 & 1) != 0)
      values[i] = masked_pixel;
  }
#pragma unroll
  for (int i = 0; i < rows_a_thread; ++i)
    converted.image<std::int32_t>(frame).row(row(i))[x] = values[i];
}

struct ConvertLaunch {
  const ImageStack& stored;
  const ImageStack& converted;
  const Converter& converter;
  const std::uint8_t* masks;
  cudaStream_t stream;

  template <Conversion::Kind kind, class Stored>
  void operator()() const {
    const Shape shape = stored.first.shape;
    const dim3 blocks(ceil_div(shape.width, threads_along_row),
                      ceil_div(shape.height, rows_a_thread), stored.frames);
    convert_frames<kind, Stored><<<blocks, threads_along_row, 0, stream>>>(
        stored, converted, converter, masks, FrameBits::bytes_of(shape).width);
  }
};

}  // namespace

struct StackConverter::Maps {
  std::shared_ptr<const RawMaps> source;
  DeviceArray<float> pedestals;
  DeviceArray<float> gains;
};

/// The maps take 24 bytes a pixel, so the engines of one GPU share a copy while any holds it.
std::shared_ptr<const StackConverter::Maps> StackConverter::shared_copy(
    const std::shared_ptr<const RawMaps>& maps) {
  static std::mutex mutex;
  static std::map<std::pair<int, const RawMaps*>, std::weak_ptr<const Maps>> copies;
  const std::scoped_lock lock(mutex);
  std::erase_if(copies, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Maps>& known = copies[{current_gpu(), maps.get()}];
  if (std::shared_ptr<const Maps> copy = known.lock()) return copy;
  const auto copy = std::make_shared<Maps>();
  const Stream stream = make_stream();
  const auto upload = [&](const std::vector<float>& map, DeviceArray<float>& target) {
    copy_async(target.reserve(map.size()), map.data(), map.size(), stream.get());
  };
  copy->source = maps;
  upload(maps->pedestals, copy->pedestals);
  upload(maps->gains, copy->gains);
  check(cudaStreamSynchronize(stream.get()));
  known = copy;
  return copy;
}

const std::uint8_t* StackConverter::upload_masks_async(std::span<const EncodedFrame> frames,
                                                       cudaStream_t stream) {
  if (!frames.front().mask) return nullptr;
  const std::size_t total = frames.size() * frames.front().mask->size();
  for (std::uint8_t* next = pinned_masks_.reserve(total); const EncodedFrame& frame : frames)
    next = std::copy(frame.mask->begin(), frame.mask->end(), next);
  copy_async(device_masks_.reserve(total), pinned_masks_.data(), total, stream);
  return device_masks_.data();
}

ImageStack StackConverter::upload_async(std::span<const EncodedFrame> frames,
                                        const ImageStack& stored, const Units& units,
                                        cudaStream_t stream) {
  converter_ = units.converter();
  if (!units.converts()) return stored;
  if (units.maps) {
    if (!maps_ || maps_->source != units.maps) maps_ = shared_copy(units.maps);
    converter_.pedestals = maps_->pedestals.data();
    converter_.gains = maps_->gains.data();
  }
  masks_ = upload_masks_async(frames, stream);
  stored_ = stored;
  const Shape shape = stored.first.shape;
  const std::ptrdiff_t pitch = decoded_pitch(Codec::none, shape.width);
  const std::ptrdiff_t frame_pitch = stack_pitch(pitch, shape.height);
  return converted_ = {.first = {.data = pixels_.reserve(frame_pitch * frames.size()),
                                 .type = PixelType::int32,
                                 .shape = shape,
                                 .pitch = pitch},
                       .frame_pitch = frame_pitch,
                       .frames = stored.frames};
}

void StackConverter::convert_async(cudaStream_t stream) const {
  if (converter_.rule.kind == Conversion::Kind::none) return;
  with_conversion(converter_.rule.kind, stored_.first.type,
                  ConvertLaunch{stored_, converted_, converter_, masks_, stream});
  check_launch();
}

}  // namespace braggart::gpu
