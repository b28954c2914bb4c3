/// An HDF5 data set as an array of 2D planes, which are its last two axes.
#pragma once

#include <optional>

#include "hdf5/node.hpp"
#include "read/elements.hpp"
#include "read/hdf5_filters.hpp"
#include "read/hdf5_virtual.hpp"

namespace braggart::hdf5 {

class Planes {
 public:
  /// Throws unless that is a data set of numbers, with two axes or more.
  Planes(const Node& root, const Location& location);

  [[nodiscard]] const Location& location() const { return location_; }

  /// The file that holds it, which a link may have led to.
  [[nodiscard]] const std::string& own_file() const { return own_file_; }

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] const ElementType& element() const { return element_; }
  [[nodiscard]] std::string codec_name() const;

  /// What our filters must give for a chunk; 0 if another filter changes that.
  [[nodiscard]] std::size_t unpacked_bytes() const;

  /// Of the axes before the last two.
  [[nodiscard]] const Extent& extent() const { return extent_; }

  /// For a virtual data set.
  [[nodiscard]] const std::optional<VirtualMap>& map() const { return map_; }

  /// Throws if a part of the plane would be read as the fill value. Does not follow the map.
  void demand_written(const Index& index) const;

  /// Hands bitshuffle-LZ4 on as it is, and unpacks anything else.
  EncodedFrame read(const Index& index, double counts_per_photon, FrameBuffer& buffer) const;

  /// This suits any layout, but gives the fill value where nothing was written, and HDF5 holds its
  /// lock while it unpacks.
  EncodedFrame read_by_library(const Index& index, double counts_per_photon,
                               FrameBuffer& buffer) const;

 private:
  struct StoredChunk {
    std::span<const std::byte> bytes;
    std::vector<Filter> filters;  ///< Those that were applied to it.
  };

  void reopen_with_cache(const Node& root);
  [[nodiscard]] std::size_t chunk_bytes() const;
  [[nodiscard]] bool has_a_chunk_a_plane() const;
  [[nodiscard]] std::size_t stored_size(const Index& corner) const;
  StoredChunk read_chunk(const Index& index, FrameBuffer& buffer) const;
  void unpack(const StoredChunk& chunk, std::span<std::byte> target) const;

  Location location_;
  Node node_;
  std::string own_file_;
  Shape shape_;
  Extent extent_;
  Extent chunk_;  ///< Empty unless it is chunked.
  ElementType element_;
  Id memory_type_;
  bool has_plain_type_ = false;  ///< Whether the stored bytes are as `element_` says.
  std::vector<Filter> filters_;
  std::optional<VirtualMap> map_;
};

}  // namespace braggart::hdf5
