#include "formats/crystfel/cxi_frames.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "formats/hdf5/bitshuffle_encoder.hpp"
#include "frame/image.hpp"

namespace braggart::cxi {
namespace {

using hdf5::check;
using hdf5::Extent;
using hdf5::Id;

constexpr const char* copies_path = "/entry_1/data_1/copies";
constexpr const char* parts_path = "/entry_1/data_1/parts";
constexpr const char* this_file = ".";

/// HDF5 holds 27 KB for each link of a virtual data set, both to write and to read it. So many
/// links go into parts of this size, to which further links lead.
constexpr std::size_t most_links = 256;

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

Id hdf5_type(PixelType type) {
  return with_stored_type(type, []<class Pixel>(Pixel) { return hdf5::type_of<Pixel>(); });
}

/// The fill value is one that is masked.
Id frames_creation_list(const Extent& chunk, PixelType type) {
  Id list = hdf5::creation_list(chunk);
  const TrustedRange limits = limits_of(type);
  const auto extreme = static_cast<double>(limits.low < 0 ? limits.low : limits.high);
  const double marker = type == PixelType::float32 ? NAN : extreme;
  check(H5Pset_fill_value(list, H5T_NATIVE_DOUBLE, &marker));
  return list;
}

Extent stack_extent(hsize_t rows, Shape shape) {
  return {rows, static_cast<hsize_t>(shape.height), static_cast<hsize_t>(shape.width)};
}

}  // namespace

Id add_stack(const hdf5::Output& output, const std::string& path, Shape shape, PixelType type,
             const Storage& storage) {
  const Id creation =
      frames_creation_list(stack_extent(1, {storage.chunk_columns, storage.chunk_rows}), type);
  for (const hdf5::Filter& filter : storage.filters) hdf5::add_filter(creation, filter);
  return output.add_data_set(path, hdf5_type(type), stack_extent(0, shape), creation);
}

void write_frame(const hdf5::Output& output, const Id& data_set, hsize_t row, Shape shape,
                 const PackedFrame& frame) {
  output.grow(data_set, stack_extent(row + 1, shape));
  auto chunk = frame.chunks.begin();
  for (int y = 0; y < shape.height; y += frame.storage.chunk_rows) {
    for (int x = 0; x < shape.width; x += frame.storage.chunk_columns)
      output.write_chunk(data_set, stack_extent(row, {x, y}), *chunk++);
  }
}

Extent Frames::extent(hsize_t rows) const { return stack_extent(rows, shape_); }

void Frames::add(const FrameRecord& record, PixelType type,
                 const std::optional<PackedFrame>& packed) {
  if (record.error.empty()) {
    if (!std::exchange(has_frames_, true))
      std::tie(shape_, type_) = std::pair(record.header.detector->shape, type);
    if (record.header.detector->shape != shape_ || type != type_) {
      fail(
          "{}: a .cxi file holds frames of one size and pixel type, and those of {} differ from "
          "the first",
          output_.path().string(), record.name.file);
    }
    if (packed) {
      copy(*packed);
    } else if (const std::optional<Hdf5Place>& place = record.header.place) {
      has_links_out_ = true;
      link(*place);
    }
  }
  ++rows_;
}

void Frames::link(const Hdf5Place& place) {
  if (!levels_.front().empty() && place.index.size() > (place.planes > 1 ? 1U : 0U)) {
    Link& last = levels_.front().back();
    std::vector<std::uint64_t> first = place.index;
    first.front() -= last.count;
    if (last.row + last.count == rows_ && last.first.index == first &&
        last.first.file == place.file && last.first.data_set == place.data_set) {
      ++last.count;
      return;
    }
  }
  add_link({.first = place, .row = rows_}, 0);
}

void Frames::add_link(const Link& link, std::size_t level) {  // NOLINT(misc-no-recursion)
  if (level == levels_.size()) levels_.emplace_back();
  if ((has_links_out_ || copies_.size() > 1) && levels_[level].size() >= most_links) {
    const std::vector<Link> full = std::exchange(levels_[level], {});
    const hsize_t first_row = full.front().row;
    const hsize_t rows = full.back().row + full.back().count - first_row;
    if (parts_ == 0) output_.add_group(parts_path);
    const std::string path = fmt::format("{}/{}", parts_path, parts_++);
    add_virtual(path, full, first_row, rows);
    add_link({.first = {.file = this_file, .data_set = path, .index = {0}},
              .row = first_row,
              .count = rows},
             level + 1);
  }
  levels_[level].push_back(link);
}

void Frames::copy(const PackedFrame& packed) {
  auto& [path, data_set] = copies_[packed.storage];
  if (!data_set) {
    path = copies_.size() == 1 ? copies_path : fmt::format("{}_{}", copies_path, copies_.size());
    data_set = add_stack(output_, path, shape_, type_, packed.storage);
  }
  write_frame(output_, data_set, rows_, shape_, packed);
  link({.file = this_file, .data_set = path, .index = {rows_}});
}

bool Frames::close() {
  if (!has_frames_) return false;
  for (const auto& [storage, own] : copies_) output_.grow(own.second, extent(rows_));
  if (std::exchange(copies_, {}).size() == 1 && !has_links_out_) {
    output_.rename(copies_path, frames_path);
    return true;
  }
  std::vector<Link> links;
  for (const std::vector<Link>& level : levels_)
    links.insert(links.begin(), level.begin(), level.end());
  add_virtual(frames_path, links, 0, rows_);
  return true;
}

void Frames::add_virtual(const std::string& path, std::span<const Link> links, hsize_t first_row,
                         hsize_t rows) const {
  const Id creation = frames_creation_list({}, type_);
  for (const auto& [first, row, count] : links) {
    Extent start(first.index.begin(), first.index.end());
    Extent size(start.size(), 1);
    if (!size.empty()) size.front() = count;
    if (first.planes > 1) size.back() = first.planes;
    start.insert(start.end(), {0, 0});
    size.insert(size.end(), {extent(0)[1] / first.planes, extent(0)[2]});
    Extent end = start;
    std::ranges::transform(start, size, end.begin(), std::plus());
    const std::string file =
        first.file == this_file ? first.file : std::filesystem::absolute(first.file).string();
    check(H5Pset_virtual(creation, space_with(extent(rows), {row - first_row, 0, 0}, extent(count)),
                         escaped(file).c_str(), escaped(first.data_set).c_str(),
                         space_with(end, start, size)),
          "link the frames");
  }
  std::ignore = output_.add_data_set(path, hdf5_type(type_), extent(rows), creation);
}

}  // namespace braggart::cxi
