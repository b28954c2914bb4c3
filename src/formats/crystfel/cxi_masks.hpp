/// The mask of a CXI file: one for all frames, or else one for each.
#pragma once

#include <mutex>

#include "formats/crystfel/cxi_chunks.hpp"
#include "io/hdf5/output.hpp"

namespace braggart::cxi {

class Masks {
 public:
  using Packed = std::shared_ptr<const PackedFrame>;

  Masks(const hdf5::Output& output, Settings settings);

  /// What is masked in a frame whatever its values. Several threads may call this.
  [[nodiscard]] Packed pack(const FrameRecord& record) const;

  /// The next row. A frame that could not be used has no mask.
  void add(Packed mask);

  void close();

 private:
  /// A static mask, as a byte a pixel and packed.
  struct Fixed {
    std::shared_ptr<const Detector> detector;
    std::vector<std::uint8_t> masked;
    Packed packed;
  };

  [[nodiscard]] std::shared_ptr<const Fixed> fixed_for(
      const std::shared_ptr<const Detector>& detector) const;

  const hdf5::Output& output_;
  Settings settings_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Fixed> fixed_;
  Packed first_;
  hsize_t rows_ = 0;
  hdf5::Id stack_;  ///< It is made once a frame's mask differs from the first.
};

}  // namespace braggart::cxi
