#include "formats/crystfel/cxi_masks.hpp"

#include "formats/crystfel/cxi_frames.hpp"
#include "formats/crystfel/geometry.hpp"
#include "frame/frame_mask.hpp"
#include "spots/static_mask.hpp"

namespace braggart::cxi {
namespace {

Masks::Packed packed_flags(std::span<const std::uint8_t> masked, Shape shape) {
  return std::make_shared<PackedFrame>(deflated(plain_frame(masked.data(), shape)));
}

Shape shape_of_chunk(const PackedFrame& mask) {
  return {mask.storage.chunk_columns, mask.storage.chunk_rows};
}

}  // namespace

Masks::Masks(const hdf5::Output& output, Settings settings)
    : output_(output), settings_(std::move(settings)) {
  settings_.d_min = settings_.d_max = std::nullopt;  // CrystFEL has resolution limits of its own
}

std::shared_ptr<const Masks::Fixed> Masks::fixed_for(
    const std::shared_ptr<const Detector>& detector) const {
  const std::scoped_lock lock(mutex_);
  if (!fixed_ || !have_same_static_mask(*detector, *fixed_->detector, settings_)) {
    Fixed fixed{.detector = detector, .masked = flags_of(build_static_mask(*detector, settings_))};
    fixed.packed = packed_flags(fixed.masked, detector->shape);
    fixed_ = std::make_shared<Fixed>(std::move(fixed));
  }
  return fixed_;
}

Masks::Packed Masks::pack(const FrameRecord& record) const {
  const std::shared_ptr<const Fixed> fixed = fixed_for(record.header.detector);
  if (!record.header.has_own_mask) return fixed->packed;
  const Shape shape = record.header.detector->shape;
  std::vector<std::uint8_t> masked = fixed->masked;
  add_mask(*record.data->mask, shape, masked);
  return packed_flags(masked, shape);
}

void Masks::add(Packed mask) {
  if (!first_) first_ = mask;
  if (!mask) mask = first_;
  if (!stack_ && mask != first_ && mask->chunks != first_->chunks) {
    stack_ =
        add_stack(output_, mask_path, shape_of_chunk(*first_), PixelType::uint8, first_->storage);
    for (hsize_t row = 0; row < rows_; ++row)
      write_frame(output_, stack_, row, shape_of_chunk(*first_), *first_);
  }
  if (stack_) write_frame(output_, stack_, rows_, shape_of_chunk(*mask), *mask);
  ++rows_;
}

void Masks::close() {
  if (std::exchange(stack_, {}) || !first_) return;
  const Shape shape = shape_of_chunk(*first_);
  const hdf5::Extent extent{static_cast<hsize_t>(shape.height), static_cast<hsize_t>(shape.width)};
  const hdf5::Id creation = hdf5::creation_list(extent);
  hdf5::check(H5Pset_deflate(creation, 1));  // shuffling leaves single bytes as they are
  output_.write_chunk(
      output_.add_data_set(mask_path, hdf5::type_of<std::uint8_t>(), extent, creation), {0, 0},
      first_->chunks.front());
}

}  // namespace braggart::cxi
