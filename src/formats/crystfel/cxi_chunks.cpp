#include "formats/crystfel/cxi_chunks.hpp"

#include <libdeflate.h>

#include "base/fail.hpp"
#include "cpu/decode/convert.hpp"
#include "formats/hdf5/bitshuffle_encoder.hpp"

namespace braggart::cxi {
namespace {

std::vector<std::byte> rows_of(const EncodedFrame& frame) {
  std::vector<std::byte> bytes(frame.shape.pixels() * size_of(frame.type));
  cpu::decode_to_rows(frame, bytes);
  return bytes;
}

PackedFrame one_chunk(Shape shape, std::vector<hdf5::Filter> filters,
                      std::vector<std::byte> bytes) {
  PackedFrame packed{.storage = Storage{shape.height, shape.width, std::move(filters)}};
  packed.chunks.push_back(std::move(bytes));
  return packed;
}

PackedFrame bitshuffled(const EncodedFrame& frame) {
  const std::size_t size = size_of(frame.type);
  std::vector<std::byte> bytes;
  if (frame.codec == Codec::bitshuffle_lz4) {
    bytes.assign(frame.bytes.begin(), frame.bytes.end());
  } else if (frame.codec == Codec::none) {
    bytes = hdf5::encode_bitshuffle_lz4(frame.bytes, size);
  } else {
    bytes = hdf5::encode_bitshuffle_lz4(rows_of(frame), size);
  }
  return one_chunk(frame.shape, {hdf5::bitshuffle_lz4_filter(size)}, std::move(bytes));
}

/// There is none unless each chunk holds pixels of one plane alone, and another file can have the
/// same filters. HDF5 makes the values of its own rarer filters from the type and the extent.
std::optional<Storage> storage_of(const hdf5::Planes& planes) {
  const hdf5::DataSet& data = planes.data_set();
  const hdf5::Extent& chunk = data.chunk();
  const auto is_portable = [](const hdf5::Filter& filter) {
    return filter.number <= H5Z_FILTER_FLETCHER32 ||
           (filter.number >= H5Z_FILTER_RESERVED && filter.values.size() < 8);
  };
  if (chunk.empty() || data.filters().empty() ||
      hdf5::elements_in({chunk.begin(), chunk.end() - 2}) != 1 ||
      !std::ranges::all_of(data.filters(), is_portable) || !planes.has_plain_chunks())
    return std::nullopt;
  return Storage{static_cast<int>(chunk[chunk.size() - 2]), static_cast<int>(chunk.back()),
                 data.filters()};
}

/// The planes' chunks untouched, if they are all stored alike and line up one below the other.
std::optional<PackedFrame> stored_chunks(std::span<const hdf5::Plane> all) {
  const std::optional<Storage> storage = storage_of(*all.front().planes);
  const Shape shape = all.front().planes->shape();
  if (!storage || (all.size() > 1 && shape.height % storage->chunk_rows != 0)) return std::nullopt;
  PackedFrame packed{.storage = *storage};
  FrameBuffer buffer;
  for (const auto& [planes, index] : all) {
    if (storage_of(*planes) != storage) return std::nullopt;
    const hdf5::Visit visit(planes->location().file);
    for (int y = 0; y < shape.height; y += storage->chunk_rows) {
      for (int x = 0; x < shape.width; x += storage->chunk_columns) {
        hdf5::Extent corner = index;
        corner.insert(corner.end(), {static_cast<hsize_t>(y), static_cast<hsize_t>(x)});
        const auto chunk = planes->data_set().read_chunk(corner, buffer);
        if (!chunk || chunk->filters != storage->filters) return std::nullopt;
        packed.chunks.emplace_back(chunk->bytes.begin(), chunk->bytes.end());
      }
    }
  }
  return packed;
}

}  // namespace

PackedFrame deflated(const EncodedFrame& frame) {
  constexpr unsigned fastest = 1;
  const std::size_t size = size_of(frame.type);
  const std::size_t pixels = frame.shape.pixels();
  std::vector<std::byte> bytes = rows_of(frame);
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
  return one_chunk(
      frame.shape,
      {{H5Z_FILTER_SHUFFLE, {static_cast<unsigned>(size)}}, {H5Z_FILTER_DEFLATE, {fastest}}},
      std::move(bytes));
}

float saturated_kev(const Detector& detector) {
  return 2 * FixedPoint::most_steps * static_cast<float>(detector.panels.front().step);
}

bool Packer::changes_pixels(const FrameRecord& record) const {
  return raw_maps_ || record.header.detector->pedestal != 0;
}

PixelType Packer::type_of(const FrameRecord& record) const {
  if (!changes_pixels(record)) return record.pixel_type;
  return raw_maps_ || record.pixel_type == PixelType::float32 ? PixelType::float32
                                                              : PixelType::int32;
}

bool Packer::needs_data(const FrameRecord& record) const {
  return !record.header.place || changes_pixels(record);
}

std::vector<hdf5::Plane> Packer::planes_at(const Hdf5Place& place) const {
  const hdf5::Location location{.file = place.file, .path = place.data_set};
  std::vector<hdf5::Plane> planes;
  for (hdf5::Index index(place.index.begin(), place.index.end()); planes.size() < place.planes;) {
    const std::shared_ptr<const hdf5::Planes> named = reader_.open(location);
    const std::optional<hdf5::Plane> stored = reader_.find(location, index);
    planes.push_back(stored && stored->planes->element() == named->element()
                         ? *stored
                         : hdf5::Plane{named, index});
    if (!index.empty()) ++index.back();
  }
  return planes;
}

/// The source is read again, as only a few frames are hits and it is still in the page cache.
PackedFrame Packer::from_source(const FrameRecord& record, const Hdf5Place& place) const {
  const std::vector<hdf5::Plane> planes = planes_at(place);
  if (std::optional<PackedFrame> stored = stored_chunks(planes)) return *std::move(stored);
  const std::size_t plane_bytes = planes.front().planes->plane_bytes();
  FrameBuffer buffer;
  const std::span<std::byte> bytes = buffer.take(planes.size() * plane_bytes);
  for (std::size_t i = 0; i < planes.size(); ++i)
    reader_.copy(planes[i], bytes.subspan(i * plane_bytes, plane_bytes));
  return bitshuffled(
      {.bytes = bytes, .shape = record.header.detector->shape, .type = record.pixel_type});
}

std::optional<PackedFrame> Packer::pack(const FrameRecord& record) const {
  if (const std::optional<Hdf5Place>& place = record.header.place; place && !changes_pixels(record))
    return copies_all_ ? std::optional(from_source(record, *place)) : std::nullopt;
  const Detector& detector = *record.header.detector;
  EncodedFrame frame = record.data->view();
  frame.mask = nullptr;
  FrameBuffer buffer;
  if (raw_maps_) {
    frame = cpu::in_kev(frame, *raw_maps_, saturated_kev(detector), buffer);
  } else if (detector.pedestal != 0) {
    frame = cpu::without_pedestal(frame, detector.pedestal, buffer);
  }
  return copies_all_ ? bitshuffled(frame) : deflated(frame);
}

}  // namespace braggart::cxi
