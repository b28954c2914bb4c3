/// The images of a CXI file: links to those that HDF5 can reach, and copies of the others.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "formats/crystfel/cxi_chunks.hpp"
#include "io/hdf5/output.hpp"

namespace braggart::cxi {

inline constexpr const char* frames_path = "/entry_1/data_1/data";

/// Makes a data set for frames that are stored so. It has none yet.
hdf5::Id add_stack(const hdf5::Output& output, const std::string& path, Shape shape, PixelType type,
                   const Storage& storage);

/// Writes one frame of such a data set, which grows to hold it.
void write_frame(const hdf5::Output& output, const hdf5::Id& data_set, hsize_t row, Shape shape,
                 const PackedFrame& frame);

class Frames {
 public:
  explicit Frames(const hdf5::Output& output) : output_(output) {}

  /// The next row, as a link unless the frame is `packed`. A frame that could not be used gets the
  /// fill value, which is masked.
  void add(const FrameRecord& record, PixelType type, const std::optional<PackedFrame>& packed);

  /// False if there was no frame to write.
  bool close();

 private:
  /// Rows that lie in a row in one data set too.
  struct Link {
    Hdf5Place first;
    hsize_t row = 0;
    hsize_t count = 1;
  };

  void link(const Hdf5Place& place);
  void add_link(const Link& link, std::size_t level);
  void add_virtual(const std::string& path, std::span<const Link> links, hsize_t first_row,
                   hsize_t rows) const;
  void copy(const PackedFrame& packed);
  [[nodiscard]] hdf5::Extent extent(hsize_t rows) const;

  const hdf5::Output& output_;
  Shape shape_;
  PixelType type_ = PixelType::int32;
  hsize_t rows_ = 0;
  /// The links that are not yet written. Those of each further level lead to earlier rows, through
  /// the parts that hold the links of the level below.
  std::vector<std::vector<Link>> levels_{1};
  std::size_t parts_ = 0;
  bool has_frames_ = false;
  bool has_links_out_ = false;  ///< Whether any frame is in another file.
  /// A data set has one set of filters, so each way of storing frames gets its own.
  std::map<Storage, std::pair<std::string, hdf5::Id>> copies_;
};

}  // namespace braggart::cxi
