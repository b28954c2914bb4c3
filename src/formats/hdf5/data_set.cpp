#include "formats/hdf5/data_set.hpp"

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "base/portable.hpp"
#include "formats/hdf5/plugins.hpp"
#include "frame/bitshuffle.hpp"
#include "frame/lz4.hpp"
#include "io/hdf5/driver.hpp"

namespace braggart::hdf5 {
namespace {

/// Calls `function` with each index that is below `count` on all axes, in the order of storage.
template <class Function>
void for_each_index(const Extent& count, const Function& function) {
  Extent index(count.size());
  for (hsize_t left = elements_in(count); left > 0; --left) {
    function(index);
    for (std::size_t axis = count.size(); axis-- > 0;) {
      if (++index[axis] < count[axis]) break;
      index[axis] = 0;
    }
  }
}

/// Copies what two boxes have in common from the elements of one to those of the other.
void copy_overlap(const Box& from, std::span<const std::byte> source, const Box& to,
                  std::span<std::byte> target, std::size_t element_size) {
  Box common = from;
  for (std::size_t axis = 0; axis < from.start.size(); ++axis) {
    common.start[axis] = std::max(from.start[axis], to.start[axis]);
    common.count[axis] =
        std::min(from.start[axis] + from.count[axis], to.start[axis] + to.count[axis]) -
        common.start[axis];
  }
  const std::size_t row_bytes = std::exchange(common.count.back(), 1) * element_size;
  for_each_index(common.count, [&](const Extent& row) {
    const auto place_in = [&](const Box& box) {
      std::size_t place = 0;
      for (std::size_t axis = 0; axis < row.size(); ++axis)
        place = place * box.count[axis] + common.start[axis] + row[axis] - box.start[axis];
      return place * element_size;
    };
    std::memcpy(&target[place_in(to)], &source[place_in(from)], row_bytes);
  });
}

/// Text of variable length and the like is stored outside the chunks, which only point to it.
bool is_stored_in_place(const Id& type) {
  const auto is_simple = [](const Id& part) {
    const H5T_class_t kind = H5Tget_class(part);
    return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM ||
           (kind == H5T_STRING && H5Tis_variable_str(part) == 0);
  };
  if (H5Tget_class(type) != H5T_COMPOUND) return is_simple(type);
  for (int member = 0; member < H5Tget_nmembers(type); ++member) {
    if (!is_simple(own(H5Tget_member_type(type, member)))) return false;
  }
  return true;
}

bool filters_edge_chunks(const Id& creation) {
  unsigned options = 0;
  check(H5Pget_chunk_opts(creation, &options));
  return (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) == 0;
}

herr_t read_stored_chunk(const Id& data_set, const Extent& corner, std::uint32_t& skipped_filters,
                         std::span<std::byte> target) {
#if H5_VERS_MAJOR >= 2
  std::size_t size = target.size();
  const herr_t result =
      H5Dread_chunk2(data_set, H5P_DEFAULT, corner.data(), &skipped_filters, target.data(), &size);
  if (result >= 0 && size != target.size()) fail("the chunk changed while it was read");
  return result;
#else
  return H5Dread_chunk(data_set, H5P_DEFAULT, corner.data(), &skipped_filters, target.data());
#endif
}

}  // namespace

hsize_t elements_in(const Extent& extent) {
  hsize_t count = 1;
  for (const hsize_t length : extent) {
    if (__builtin_mul_overflow(count, length, &count)) fail("an array has too many elements");
  }
  return count;
}

void convert(std::vector<std::byte>& bytes, const Id& from, const Id& to) {
  if (H5Tequal(from, to) > 0) return;
  const std::size_t count = bytes.size() / H5Tget_size(from);
  const std::size_t size = count * H5Tget_size(to);
  bytes.resize(std::max(bytes.size(), size));
  std::vector<std::byte> background(H5Tget_class(to) == H5T_COMPOUND ? bytes.size() : 0);
  check(H5Tconvert(from, to, count, bytes.data(), background.data(), H5P_DEFAULT),
        "convert the values");
  bytes.resize(size);
}

DataSet::DataSet(Node node)
    : node_(std::move(node)),
      type_(own(H5Dget_type(node_.id()))),
      creation_(own(H5Dget_create_plist(node_.id()))),
      element_size_(H5Tget_size(type_)),
      extent_(node_.extent()),
      is_virtual_(H5Pget_layout(creation_) == H5D_VIRTUAL) {
  if (H5Pget_layout(creation_) != H5D_CHUNKED || extent_.empty()) return;
  chunk_.resize(extent_.size());
  check(H5Pget_chunk(creation_, static_cast<int>(chunk_.size()), chunk_.data()));
  if (chunk_bytes() == 0 || chunk_bytes() > lz4::max_bytes)
    fail("the chunks of {} are past the limit of 2 GiB", node_.path());
  filters_ = filters_of(creation_);
  is_unpacked_here_ = !filters_.empty() && can_undo(filters_) && filters_edge_chunks(creation_) &&
                      is_stored_in_place(type_);
  if (!filters_.empty() && !is_unpacked_here_ && chunk_.front() > 1) reopen_with_cache();
}

std::size_t DataSet::chunk_bytes() const {
  return elements_in({elements_in(chunk_), element_size_});
}

/// Without room for all the chunks that a frame touches, each is unpacked again for every frame.
/// There is room for two layers of them, as threads ask a little out of order.
std::size_t DataSet::chunks_to_keep(std::size_t in_one_read) const {
  Extent layer;
  for (std::size_t axis = 1; axis < extent_.size(); ++axis)
    layer.push_back(ceil_div(extent_[axis], chunk_[axis]));
  const hsize_t needed = std::max<hsize_t>(elements_in(layer), in_one_read);
  return std::min<hsize_t>(2 * needed, lz4::max_bytes / chunk_bytes());
}

/// HDF5 gives a data set its cache when it is first opened, so it must be closed in between.
void DataSet::reopen_with_cache() {
  const std::size_t chunks = chunks_to_keep(1);
  const Id access = own(H5Pcreate(H5P_DATASET_ACCESS));
  check(H5Pset_chunk_cache(access, std::min<std::size_t>(10 * chunks + 1, 1'000'003),
                           std::max<std::size_t>(chunks * chunk_bytes(), 1 << 20), 0));
  const Id file = own(H5Iget_file_id(node_.id()));
  const std::string own_path = text_from(H5Iget_name, node_.id());
  const std::string path = node_.path();
  node_ = {};
  node_ = Node(own(H5Dopen2(file, own_path.c_str(), access)), path);
}

std::size_t DataSet::stored_size(const Extent& corner) const {
  hsize_t size = 0;
  // Some versions fail for a chunk that is not there, and others give it no size.
  return H5Dget_chunk_storage_size(node_.id(), corner.data(), &size) < 0 ? 0 : size;
}

std::optional<DataSet::StoredChunk> DataSet::read_chunk(const Extent& corner,
                                                        FrameBuffer& buffer) const {
  const std::size_t size = stored_size(corner);
  if (size == 0) return std::nullopt;
  if (size > bitshuffle::longest_chunk(chunk_bytes()))
    fail("the chunk has {} bytes, more than its frame can take", size);
  const std::span<std::byte> bytes = buffer.take(size);
  std::uint32_t skipped = 0;
  read_unlocked(bytes, [&] {
    check(read_stored_chunk(node_.id(), corner, skipped, bytes), "read the chunk");
  });
  StoredChunk chunk{.bytes = bytes};
  for (std::size_t i = 0; i < filters_.size(); ++i) {
    if ((skipped >> i & 1) == 0) chunk.filters.push_back(filters_[i]);
  }
  return chunk;
}

void DataSet::unpack(const Extent& corner, std::span<std::byte> target) const {
  FrameBuffer room;
  if (const std::optional<StoredChunk> chunk = read_chunk(corner, room)) {
    undo(chunk->filters, chunk->bytes, element_size_, target);
    return;
  }
  // HDF5 gives the fill value, or else says why the chunk cannot be found.
  read_by_library({.start = corner, .count = Extent(corner.size(), 1)}, type_,
                  target.first(element_size_));
  for (std::size_t i = element_size_; i < target.size(); ++i) target[i] = target[i - element_size_];
}

std::shared_ptr<const DataSet::KeptChunk> DataSet::kept_chunk(const Extent& corner,
                                                              std::size_t in_one_read) const {
  std::unique_lock lock(mutex_);
  const auto [place, is_new] = kept_.try_emplace(corner, std::make_shared<KeptChunk>());
  const std::shared_ptr<KeptChunk> kept = place->second;
  if (is_new) oldest_first_.push_back(corner);
  for (; kept_.size() > chunks_to_keep(in_one_read); oldest_first_.pop_front())
    kept_.erase(oldest_first_.front());
  lock.unlock();

  const std::scoped_lock unpacking(kept->mutex);
  if (kept->bytes.empty()) {
    std::vector<std::byte> bytes(chunk_bytes());
    unpack(corner, bytes);
    kept->bytes = std::move(bytes);
  }
  return kept;
}

void DataSet::read_by_chunks(const Box& box, std::span<std::byte> target) const {
  Box touched = box;  // counted in chunks
  for (std::size_t axis = 0; axis < chunk_.size(); ++axis) {
    touched.start[axis] /= chunk_[axis];
    touched.count[axis] =
        ceil_div(box.start[axis] + box.count[axis], chunk_[axis]) - touched.start[axis];
  }
  const std::size_t chunks = elements_in(touched.count);
  if (chunks == 1 && box.count == chunk_) {
    unpack(box.start, target);
    return;
  }
  for_each_index(touched.count, [&](Extent corner) {
    for (std::size_t axis = 0; axis < corner.size(); ++axis)
      corner[axis] = (touched.start[axis] + corner[axis]) * chunk_[axis];
    copy_overlap({.start = corner, .count = chunk_}, kept_chunk(corner, chunks)->bytes, box, target,
                 element_size_);
  });
}

void DataSet::read_by_library(const Box& box, const Id& type, std::span<std::byte> target) const {
  for (const Filter& filter : filters_) {
    if (!is_unpacked_here_ && !has_filter(filter.number))
      fail("{} needs HDF5's plugin for {}; set HDF5_PLUGIN_PATH to the folder that holds it",
           node_.path(), filter.name());
  }
  const Id space = own(H5Dget_space(node_.id()));
  if (!extent_.empty())
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, box.start.data(), nullptr, box.count.data(),
                              nullptr));
  const Id memory =
      own(H5Screate_simple(static_cast<int>(box.count.size()), box.count.data(), nullptr));
  const auto call = [&] {
    check(H5Dread(node_.id(), type, memory, space, H5P_DEFAULT, target.data()),
          "read " + node_.path());
  };
  // Where HDF5 has nothing to do but copy, it need not hold its lock for that.
  if (filters_.empty() && !is_virtual_ && H5Tequal(type, type_) > 0) {
    read_unlocked(target, call);
  } else {
    call();
  }
}

void DataSet::read(const Box& box, const Id& type, std::span<std::byte> target) const {
  if (target.empty()) return;
  if (!is_unpacked_here_) {
    read_by_library(box, type, target);
  } else if (H5Tequal(type, type_) > 0) {
    read_by_chunks(box, target);
  } else {
    std::vector<std::byte> bytes(elements_in(box.count) * element_size_);
    read_by_chunks(box, bytes);
    convert(bytes, type_, type);
    std::ranges::copy(bytes, target.begin());
  }
}

std::vector<double> DataSet::numbers(std::optional<hsize_t> row) const {
  Box box{.start = Extent(extent_.size()), .count = extent_};
  if (row) {
    if (extent_.empty() || *row >= extent_.front())
      fail("{} has no values for frame {}", node_.path(), *row);
    box.start.front() = *row;
    box.count.front() = 1;
  }
  std::vector<double> numbers(node_.checked_count(elements_in(box.count), sizeof(double)));
  read(box, own(H5Tcopy(H5T_NATIVE_DOUBLE)), std::as_writable_bytes(std::span(numbers)));
  return numbers;
}

}  // namespace braggart::hdf5
