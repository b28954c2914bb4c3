#include "write/cxi_frames.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <memory>

#include "core/fail.hpp"
#include "cpu/decode.hpp"

namespace braggart::cxi {
namespace {

using hdf5::check;
using hdf5::Extent;
using hdf5::Id;

constexpr const char* copies_path = "/entry_1/data_1/copies";
constexpr const char* this_file = ".";
constexpr int fastest = 1;

/// HDF5 reads a % in the name of a source as the start of a pattern.
std::string escaped(std::string_view name) {
  std::string result;
  for (const char letter : name) result.append(letter == '%' ? 2 : 1, letter);
  return result;
}

Id space_with(const Extent& extent, const Extent& start, const Extent& count) {
  Id space = hdf5::own(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr));
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr,
                            Extent(start.size(), 1).data(), count.data()));
  return space;
}

}  // namespace

std::vector<std::byte> pack(const EncodedFrame& frame) {
  const std::size_t size = size_of(frame.type);
  const std::size_t pixels = frame.shape.pixels();
  std::vector<std::byte> bytes(pixels * size);
  cpu::decode_to_rows(frame, bytes);
  std::vector<std::byte> shuffled(bytes.size());
  for (std::size_t byte = 0; byte < size; ++byte) {
    for (std::size_t i = 0; i < pixels; ++i) shuffled[byte * pixels + i] = bytes[i * size + byte];
  }
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(fastest), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  bytes.resize(libdeflate_zlib_compress_bound(compressor.get(), shuffled.size()));
  bytes.resize(libdeflate_zlib_compress(compressor.get(), shuffled.data(), shuffled.size(),
                                        bytes.data(), bytes.size()));
  bytes.shrink_to_fit();
  return bytes;
}

Id Frames::type() const {
  return with_pixel_type(type_, []<class Pixel>(Pixel) { return hdf5::type_of<Pixel>(); });
}

Extent Frames::extent(hsize_t rows) const {
  return {rows, static_cast<hsize_t>(shape_.height), static_cast<hsize_t>(shape_.width)};
}

Id Frames::creation_list(const Extent& chunk) const {
  Id list = hdf5::creation_list(chunk);
  const TrustedRange limits = limits_of(type_);
  const std::int64_t marker = limits.low < 0 ? limits.low : limits.high;
  check(H5Pset_fill_value(list, H5T_NATIVE_INT64, &marker));
  return list;
}

void Frames::add(const FrameRecord& record, std::span<const std::byte> packed) {
  if (record.error.empty()) {
    if (links_.empty())
      std::tie(shape_, type_) = std::pair(record.header.detector->shape, record.pixel_type);
    if (record.header.detector->shape != shape_ || record.pixel_type != type_) {
      fail(
          "{}: a .cxi file holds frames of one size and pixel type, and those of {} differ from "
          "the first",
          output_.path().string(), record.name.file);
    }
    if (const std::optional<Hdf5Place>& place = record.header.place) {
      link(*place);
    } else {
      copy(packed);
    }
  }
  ++rows_;
}

void Frames::link(const Hdf5Place& place) {
  if (!links_.empty() && !place.index.empty()) {
    Link& last = links_.back();
    std::vector<std::uint64_t> first = place.index;
    first.front() -= last.count;
    if (last.row + last.count == rows_ && last.first.index == first &&
        last.first.file == place.file && last.first.data_set == place.data_set) {
      ++last.count;
      return;
    }
  }
  links_.push_back({.first = place, .row = rows_});
}

void Frames::copy(std::span<const std::byte> packed) {
  if (!copies_) {
    const Id creation = creation_list(extent(1));
    check(H5Pset_shuffle(creation));
    check(H5Pset_deflate(creation, fastest));
    copies_ = output_.add_data_set(copies_path, type(), extent(0), creation);
  }
  output_.grow(copies_, extent(rows_ + 1));
  output_.write_chunk(copies_, {rows_, 0, 0}, packed);
  link({.file = this_file, .data_set = copies_path, .index = {rows_}});
}

bool Frames::close() {
  if (links_.empty()) return false;
  if (copies_) output_.grow(copies_, extent(rows_));
  copies_ = {};
  if (std::ranges::all_of(links_, [](const Link& link) { return link.first.file == this_file; })) {
    output_.rename(copies_path, frames_path);
    return true;
  }
  const Id creation = creation_list({});
  for (const auto& [first, row, count] : links_) {
    Extent start(first.index.begin(), first.index.end());
    Extent size(start.size(), 1);
    if (!size.empty()) size.front() = count;
    start.insert(start.end(), {0, 0});
    size.insert(size.end(), {extent(0)[1], extent(0)[2]});
    Extent end = start;
    std::ranges::transform(start, size, end.begin(), std::plus());
    const std::string file =
        first.file == this_file ? first.file : std::filesystem::absolute(first.file).string();
    check(H5Pset_virtual(creation, space_with(extent(rows_), {row, 0, 0}, extent(count)),
                         escaped(file).c_str(), escaped(first.data_set).c_str(),
                         space_with(end, start, size)),
          "link the frames");
  }
  std::ignore = output_.add_data_set(frames_path, type(), extent(rows_), creation);
  return true;
}

}  // namespace braggart::cxi
