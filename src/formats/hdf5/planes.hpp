/// An HDF5 data set as an array of 2D planes, which are its last two axes.
#pragma once

#include <filesystem>
#include <optional>

#include "formats/elements.hpp"
#include "formats/hdf5/data_set.hpp"
#include "formats/hdf5/virtual.hpp"

namespace braggart::hdf5 {

class Planes {
 public:
  /// Throws unless that is a data set of numbers, with two axes or more.
  Planes(const Node& root, const Location& location);

  [[nodiscard]] const Location& location() const { return location_; }

  /// The file that holds it, which a link may have led to.
  [[nodiscard]] const std::string& own_file() const { return own_file_; }

  [[nodiscard]] const Node& node() const { return data_.node(); }
  [[nodiscard]] const DataSet& data_set() const { return data_; }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] std::size_t plane_bytes() const { return shape_.pixels() * element_.size; }
  [[nodiscard]] std::string codec_name() const;

  /// The type of the elements that copy() gives, in our terms and in HDF5's.
  [[nodiscard]] const ElementType& element() const { return element_; }
  [[nodiscard]] const Id& memory_type() const { return memory_type_; }

  /// Of the axes before the last two.
  [[nodiscard]] const Extent& extent() const { return extent_; }

  /// For a virtual data set.
  [[nodiscard]] const std::optional<VirtualMap>& map() const { return map_; }

  /// Sets every element to the data set's fill value.
  void clear(std::span<std::byte> elements) const;

  // The rest is for a data set that is not virtual.

  /// Whether every chunk is a filtered array of just these elements, and can go into another file.
  [[nodiscard]] bool has_plain_chunks() const;

  /// Throws if a part of the plane has no room in the file.
  void demand_written(const Index& index) const;

  /// Whether a writer that may still be at work has finished a plane that has its room.
  [[nodiscard]] bool is_finished(const Index& index) const;

  /// The plane's elements, with the fill value where nothing was written.
  void copy(const Index& index, std::span<std::byte> elements) const;

  /// The plane as it is stored, if an engine can decode that.
  std::optional<EncodedFrame> read_packed(const Index& index, double counts_per_photon,
                                          FrameBuffer& buffer) const;

 private:
  [[nodiscard]] bool gets_room_when_written() const;
  [[nodiscard]] bool is_blank(const Index& index) const;
  [[nodiscard]] bool is_at_rest() const;

  Location location_;
  std::filesystem::file_time_type opened_ = std::filesystem::file_time_type::clock::now();
  DataSet data_;
  std::string own_file_;
  std::filesystem::file_time_type modified_;
  Shape shape_;
  Extent extent_;
  ElementType element_;
  Id memory_type_;
  bool is_for_engines_ = false;  ///< Each plane is one chunk that an engine can decode.
  std::optional<VirtualMap> map_;
};

}  // namespace braggart::hdf5
