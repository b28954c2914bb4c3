#include "formats/hdf5/planes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "base/fail.hpp"
#include "frame/image.hpp"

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

Node data_set_at(const Node& root, const std::string& path) {
  Node node = root.at(path);
  if (!node.is_data_set()) fail("there is no data set {}", path);
  if (const std::size_t axes = node.extent().size(); axes < 2)
    fail("{} has {} axes, and a frame needs 2", path, axes);
  return node;
}

std::filesystem::file_time_type time_of_last_change(const std::string& file) {
  std::error_code ignored;
  return std::filesystem::last_write_time(file, ignored);
}

}  // namespace

Planes::Planes(const Node& root, const Location& location)
    : location_(location),
      data_(data_set_at(root, location.path)),
      own_file_(file_of(data_.node())),
      modified_(time_of_last_change(own_file_)),
      extent_(data_.extent()) {
  const auto side = [&](std::size_t from_end) {
    return static_cast<std::int64_t>(
        std::min<hsize_t>(extent_[extent_.size() - from_end], INT64_MAX));
  };
  shape_ = checked_shape(side(1), side(2));
  extent_.resize(extent_.size() - 2);

  const Id& type = data_.type();
  element_ = element_of(number_type(type));
  const bool has_plain_type = H5Tget_precision(type) == 8 * element_.size;
  memory_type_ = has_plain_type ? type : own(H5Tget_native_type(type, H5T_DIR_ASCEND));
  if (!has_plain_type) element_ = element_of(number_type(memory_type_));

  if (data_.is_virtual()) map_.emplace(data_.creation_list(), data_.extent());
  is_for_engines_ = has_plain_type && element_.is_native() && data_.filters().size() == 1 &&
                    data_.filters().front().is_bitshuffle_lz4() &&
                    data_.chunk() == with(Index(extent_.size(), 1), shape_.height, shape_.width);
}

std::string Planes::codec_name() const {
  std::vector<std::string> names;
  names.reserve(data_.filters().size());
  for (const Filter& filter : data_.filters()) names.push_back(filter.name());
  return fmt::format("{}", fmt::join(names, ", "));
}

void Planes::clear(std::span<std::byte> elements) const {
  H5D_fill_value_t kind{};
  check(H5Pfill_value_defined(data_.creation_list(), &kind));
  std::ranges::fill(elements.first(element_.size), std::byte{0});
  if (kind == H5D_FILL_VALUE_USER_DEFINED)
    check(H5Pget_fill_value(data_.creation_list(), memory_type_, elements.data()));
  for (std::size_t done = element_.size; done < elements.size(); done *= 2)
    std::memcpy(&elements[done], elements.data(), std::min(done, elements.size() - done));
}

bool Planes::has_plain_chunks() const {
  unsigned options = 0;
  check(H5Pget_chunk_opts(data_.creation_list(), &options));
  return options == 0 && element_.is_native() && H5Tequal(memory_type_, data_.type()) > 0;
}

void Planes::demand_written(const Index& index) const {
  const Extent& chunk = data_.chunk();
  if (chunk.empty()) {
    if (H5Dget_storage_size(node().id()) == 0) fail("the frame was never written");
    return;
  }
  Index corner = index;
  for (std::size_t axis = 0; axis < corner.size(); ++axis)
    corner[axis] -= corner[axis] % chunk[axis];
  for (hsize_t row = 0; std::cmp_less(row, shape_.height); row += chunk[extent_.size()]) {
    for (hsize_t column = 0; std::cmp_less(column, shape_.width); column += chunk.back()) {
      if (!data_.has_chunk(with(corner, row, column)))
        fail("the frame{} was never written", row + column == 0 ? "" : ", or a part of it,");
    }
  }
}

/// Whether a plane has no room in the file until that very plane is written.
bool Planes::gets_room_when_written() const {
  const Extent& chunk = data_.chunk();
  H5D_alloc_time_t when{};
  check(H5Pget_alloc_time(data_.creation_list(), &when));
  return !chunk.empty() && when == H5D_ALLOC_TIME_INCR &&
         elements_in({chunk.begin(), chunk.end() - 2}) == 1;
}

bool Planes::is_blank(const Index& index) const {
  std::vector<std::byte> elements(plane_bytes());
  std::vector<std::byte> blank(plane_bytes());
  copy(index, elements);
  clear(blank);
  return std::memcmp(elements.data(), blank.data(), blank.size()) == 0;
}

/// Whether the file had been left alone for a moment when it was opened, and has been since.
bool Planes::is_at_rest() const {
  constexpr std::chrono::milliseconds longest_write(200);
  // A file server's clock may be ahead of ours.
  return std::chrono::abs(opened_ - modified_) > longest_write &&
         time_of_last_change(own_file_) == modified_;
}

// HDF5 does not record which planes of a chunk, or of a contiguous data set, have been written: the
// others hold the fill value. So their contents must tell. Writers go from the first frame to the
// last, and a plane is finished once the next has begun or the file has come to rest. A blank plane
// counts only when the data set is complete.
bool Planes::is_finished(const Index& index) const {
  if (gets_room_when_written()) return true;
  if (extent_.empty()) return !is_blank(index) && is_at_rest();
  const auto is_begun = [&](hsize_t frame) {
    Index other = index;
    other.front() = frame;
    return frame < extent_.front() && !is_blank(other);
  };
  if (is_blank(index)) return is_begun(extent_.front() - 1) && is_at_rest();
  return is_at_rest() || is_begun(index.front() + 1);
}

void Planes::copy(const Index& index, std::span<std::byte> elements) const {
  data_.read({.start = with(index, 0, 0),
              .count = with(Extent(extent_.size(), 1), shape_.height, shape_.width)},
             memory_type_, elements);
}

std::optional<EncodedFrame> Planes::read_packed(const Index& index, double counts_per_photon,
                                                FrameBuffer& buffer) const {
  if (!is_for_engines_) return std::nullopt;
  const std::optional<DataSet::StoredChunk> chunk = data_.read_chunk(with(index, 0, 0), buffer);
  if (!chunk || chunk->filters.empty()) return std::nullopt;
  return frame_of(chunk->bytes, Codec::bitshuffle_lz4, shape_, element_, counts_per_photon);
}

}  // namespace braggart::hdf5
