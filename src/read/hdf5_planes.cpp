#include "read/hdf5_planes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/bitshuffle.hpp"
#include "core/fail.hpp"
#include "core/image.hpp"
#include "core/lz4.hpp"
#include "hdf5/driver.hpp"

namespace braggart::hdf5 {
namespace {

Index with(Index index, hsize_t row, hsize_t column) {
  index.insert(index.end(), {row, column});
  return index;
}

/// h5py stores booleans as an enumeration.
Id number_type(const Id& type) {
  return H5Tget_class(type) == H5T_ENUM ? own(H5Tget_super(type)) : type;
}

ElementType element_of(const Id& type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_INTEGER && kind != H5T_FLOAT)
    fail("the data set holds neither integers nor floats");
  ElementType element{.size = H5Tget_size(type), .big_endian = H5Tget_order(type) == H5T_ORDER_BE};
  if (kind == H5T_FLOAT) {
    element.kind = ElementType::Kind::floating;
  } else if (H5Tget_sign(type) == H5T_SGN_2) {
    element.kind = ElementType::Kind::signed_integer;
  }
  element.check();
  return element;
}

}  // namespace

Planes::Planes(const Node& root, const Location& location)
    : location_(location), node_(root.at(location.path)) {
  if (!node_.is_data_set()) fail("there is no data set {}", location.path);
  own_file_ = file_of(node_);
  extent_ = node_.extent();
  if (extent_.size() < 2)
    fail("{} has {} axes, and a frame needs 2", location.path, extent_.size());
  const auto side = [&](std::size_t from_end) {
    return static_cast<std::int64_t>(
        std::min<hsize_t>(extent_[extent_.size() - from_end], INT64_MAX));
  };
  shape_ = checked_shape(side(1), side(2));
  extent_.resize(extent_.size() - 2);

  const Id type = own(H5Dget_type(node_.id()));
  element_ = element_of(number_type(type));
  has_plain_type_ = H5Tget_precision(type) == 8 * element_.size;
  memory_type_ = has_plain_type_ ? type : own(H5Tget_native_type(type, H5T_DIR_ASCEND));
  if (!has_plain_type_) element_ = element_of(number_type(memory_type_));

  const Id creation = own(H5Dget_create_plist(node_.id()));
  if (H5Pget_layout(creation) == H5D_VIRTUAL)
    map_.emplace(creation, with(extent_, shape_.height, shape_.width));
  if (H5Pget_layout(creation) == H5D_CHUNKED) {
    chunk_.resize(extent_.size() + 2);
    check(H5Pget_chunk(creation, static_cast<int>(chunk_.size()), chunk_.data()));
    if (chunk_bytes() == 0 || chunk_bytes() > lz4::max_bytes)
      fail("the chunks of {} are past the limit of 2 GiB", location.path);
    filters_ = filters_of(creation);
    if (!has_a_chunk_a_plane()) reopen_with_cache(root);
  }
}

/// Without room for all the chunks that a plane touches, HDF5 unpacks each again for every plane.
void Planes::reopen_with_cache(const Node& root) {
  const hsize_t chunks = ceil_div<hsize_t>(shape_.width, chunk_.back()) *
                         ceil_div<hsize_t>(shape_.height, chunk_[extent_.size()]);
  const Id access = own(H5Pcreate(H5P_DATASET_ACCESS));
  // Two layers, as threads ask a little out of order.
  check(H5Pset_chunk_cache(access, std::min<hsize_t>(20 * chunks + 1, 1'000'003),
                           std::min<hsize_t>(2 * chunks * chunk_bytes(), lz4::max_bytes), 0));
  node_ = {};
  node_ = Node(own(H5Dopen2(root.id(), location_.path.c_str(), access)), location_.path);
}

std::size_t Planes::unpacked_bytes() const {
  const bool is_first = filters_.empty() || (filters_.front().is_ours() &&
                                             filters_.front().number != H5Z_FILTER_DEFLATE);
  return is_first ? chunk_bytes() : 0;
}

std::size_t Planes::chunk_bytes() const {
  return std::reduce(chunk_.begin(), chunk_.end(), hsize_t{element_.size}, std::multiplies());
}

std::string Planes::codec_name() const {
  std::vector<std::string> names;
  names.reserve(filters_.size());
  for (const Filter& filter : filters_) names.push_back(filter.name());
  return fmt::format("{}", fmt::join(names, ", "));
}

bool Planes::has_a_chunk_a_plane() const {
  return chunk_ == with(Index(extent_.size(), 1), shape_.height, shape_.width);
}

std::size_t Planes::stored_size(const Index& corner) const {
  hsize_t size = 0;
  // Some versions fail for a chunk that is not there, and others give it no size.
  if (H5Dget_chunk_storage_size(node_.id(), corner.data(), &size) < 0 || size == 0)
    fail("the frame{} was never written", has_a_chunk_a_plane() ? "" : ", or a part of it,");
  return size;
}

void Planes::demand_written(const Index& index) const {
  if (chunk_.empty()) {
    if (!map_ && H5Dget_storage_size(node_.id()) == 0) fail("the frame was never written");
    return;
  }
  Index corner = index;
  for (std::size_t axis = 0; axis < corner.size(); ++axis)
    corner[axis] -= corner[axis] % chunk_[axis];
  for (hsize_t row = 0; std::cmp_less(row, shape_.height); row += chunk_[extent_.size()]) {
    for (hsize_t column = 0; std::cmp_less(column, shape_.width); column += chunk_.back())
      std::ignore = stored_size(with(corner, row, column));
  }
}

Planes::StoredChunk Planes::read_chunk(const Index& index, FrameBuffer& buffer) const {
  const Index corner = with(index, 0, 0);
  const std::size_t size = stored_size(corner);
  if (size > bitshuffle::longest_chunk(chunk_bytes()))
    fail("the chunk has {} bytes, more than its frame can take", size);
  const std::span<std::byte> bytes = buffer.take(size);
  std::uint32_t skipped = 0;
  read_unlocked(bytes, [&] {
    check(H5Dread_chunk(node_.id(), H5P_DEFAULT, corner.data(), &skipped, bytes.data()),
          "read the chunk");
  });
  StoredChunk chunk{.bytes = bytes};
  for (std::size_t i = 0; i < filters_.size(); ++i) {
    if ((skipped >> i & 1) == 0) chunk.filters.push_back(filters_[i]);
  }
  return chunk;
}

void Planes::unpack(const StoredChunk& chunk, std::span<std::byte> target) const {
  std::span<const std::byte> bytes = chunk.bytes;
  FrameBuffer between;
  for (std::size_t left = chunk.filters.size(); left > 0; --left) {
    const std::span<std::byte> output = left == 1 ? target : between.take(target.size());
    chunk.filters[left - 1].undo(bytes, element_.size, output);
    bytes = output;
  }
  if (bytes.size() != target.size())
    fail("the chunk has {} bytes, but should have {}", bytes.size(), target.size());
  if (chunk.filters.empty()) std::ranges::copy(bytes, target.begin());
}

EncodedFrame Planes::read_by_library(const Index& index, double counts_per_photon,
                                     FrameBuffer& buffer) const {
  for (const Filter& filter : filters_) {
    if (!filter.is_ours() && H5Zfilter_avail(filter.number) <= 0)
      fail("{} needs HDF5 filter {}, which is not built in", location_.path, filter.number);
  }
  const Id space = own(H5Dget_space(node_.id()));
  const Extent count = with(Extent(extent_.size(), 1), shape_.height, shape_.width);
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, with(index, 0, 0).data(), nullptr, count.data(),
                            nullptr));
  const Id memory = own(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  return read_elements(
      shape_, element_, counts_per_photon, buffer, [&](std::span<std::byte> target) {
        const auto call = [&] {
          check(H5Dread(node_.id(), memory_type_, memory, space, H5P_DEFAULT, target.data()),
                "read the frame");
        };
        // Where HDF5 has nothing to do but copy, it need not hold its lock for that.
        if (has_plain_type_ && filters_.empty() && !map_) {
          read_unlocked(target, call);
        } else {
          call();
        }
      });
}

EncodedFrame Planes::read(const Index& index, double counts_per_photon, FrameBuffer& buffer) const {
  const bool shuffled_first = filters_.size() == 2 && filters_.front().number == H5Z_FILTER_SHUFFLE;
  const bool is_direct = has_plain_type_ && has_a_chunk_a_plane() &&
                         (filters_.size() == 1 || shuffled_first) && filters_.back().is_ours();
  if (!is_direct) {
    demand_written(index);
    return read_by_library(index, counts_per_photon, buffer);
  }
  if (element_.is_native() && filters_.front().is_bitshuffle_lz4()) {
    const StoredChunk chunk = read_chunk(index, buffer);
    return {.bytes = chunk.bytes,
            .codec = chunk.filters.empty() ? Codec::none : Codec::bitshuffle_lz4,
            .shape = shape_,
            .type = element_.pixel_type()};
  }
  FrameBuffer room;
  const StoredChunk chunk = read_chunk(index, room);
  return read_elements(shape_, element_, counts_per_photon, buffer,
                       [&](std::span<std::byte> target) { unpack(chunk, target); });
}

}  // namespace braggart::hdf5
