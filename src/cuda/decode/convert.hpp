/// Converting stored pixels on the device, by the rules of `spots/conversion.hpp`.
#pragma once

#include <span>

#include "cuda/device/batch.hpp"
#include "cuda/device/runtime.hpp"
#include "spots/units.hpp"

namespace braggart::gpu {

class StackConverter {
 public:
  /// Uploads the maps and the frames' own masks. Returns where the pixels that the algorithms take
  /// will be, which is `stored` if the units convert nothing.
  ImageStack upload_async(std::span<const EncodedFrame> frames, const ImageStack& stored,
                          const Units& units, cudaStream_t stream);

  /// Goes after the decoding in the stream.
  void convert_async(cudaStream_t stream) const;

 private:
  struct Maps;
  static std::shared_ptr<const Maps> shared_copy(const std::shared_ptr<const RawMaps>& maps);
  const std::uint8_t* upload_masks_async(std::span<const EncodedFrame> frames, cudaStream_t stream);

  Converter converter_;
  ImageStack stored_;
  ImageStack converted_;
  const std::uint8_t* masks_ = nullptr;  ///< Null if the frames have none.
  std::shared_ptr<const Maps> maps_;
  DeviceArray<std::int32_t> pixels_;
  HostArray<std::uint8_t> pinned_masks_;
  DeviceArray<std::uint8_t> device_masks_;
};

}  // namespace braggart::gpu
