/// A frame as the chunks that a CXI file holds of it.
#pragma once

#include "braggart/record.hpp"
#include "braggart/settings.hpp"
#include "formats/hdf5/reader.hpp"

namespace braggart::cxi {

/// How a data set stores its frames.
struct Storage {
  int chunk_rows = 0;
  int chunk_columns = 0;
  std::vector<hdf5::Filter> filters;
  auto operator<=>(const Storage&) const = default;
};

struct PackedFrame {
  Storage storage;
  std::vector<std::vector<std::byte>> chunks;  ///< Row by row.
};

/// One chunk of HDF5's shuffle and deflate filters, which need no plugin.
PackedFrame deflated(const EncodedFrame& frame);

/// What CrystFEL gets of a frame. That is the stored pixels, unless they are raw or have a
/// pedestal.
class Packer {
 public:
  /// If `copies_all`, even a frame that HDF5 could reach in its source is packed.
  Packer(std::shared_ptr<const RawMaps> raw_maps, bool copies_all)
      : raw_maps_(std::move(raw_maps)), copies_all_(copies_all) {}

  [[nodiscard]] PixelType type_of(const FrameRecord& record) const;

  /// Whether pack() needs the record's data. Several threads may call this and the next.
  [[nodiscard]] bool needs_data(const FrameRecord& record) const;

  /// None for a frame that is to be linked.
  [[nodiscard]] std::optional<PackedFrame> pack(const FrameRecord& record) const;

 private:
  [[nodiscard]] bool changes_pixels(const FrameRecord& record) const;
  [[nodiscard]] std::vector<hdf5::Plane> planes_at(const Hdf5Place& place) const;
  [[nodiscard]] PackedFrame from_source(const FrameRecord& record, const Hdf5Place& place) const;

  std::shared_ptr<const RawMaps> raw_maps_;
  bool copies_all_;
  hdf5::Reader reader_{""};
};

/// What a saturated pixel of a raw frame becomes, in keV. Read back, it is saturated again.
float saturated_kev(const Detector& detector);

}  // namespace braggart::cxi
