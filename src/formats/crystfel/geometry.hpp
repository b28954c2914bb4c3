/// CrystFEL's geometry file for a CXI file of ours.
#pragma once

#include <string>
#include <string_view>

#include "braggart/sink.hpp"
#include "geometry/geom.hpp"
#include "io/hdf5/output.hpp"

namespace braggart::cxi {

inline constexpr const char* peaks_path = "/entry_1/result_1";
inline constexpr const char* mask_path = "/entry_1/data_1/mask";

/// Marks a file that may be replaced.
inline constexpr std::string_view geometry_heading =
    "; Written by braggart, which replaces this file while this line is its first.\n";

/// The energy, distance and shift of each row, and the `.geom` that leads to them.
class Geometries {
 public:
  explicit Geometries(const hdf5::Output& output);

  /// The next row. One without geometry repeats that of the first frame. False if its detector is
  /// not the first one moved, which a `.geom` cannot express.
  bool add(const std::shared_ptr<const Detector>& detector);

  void close();

  /// Of the first frame that could be used, or null.
  [[nodiscard]] const std::shared_ptr<const Detector>& first() const { return first_; }

  /// For frames of this type, as the file has them. The first frame must have its geometry.
  [[nodiscard]] std::string text(const RunStart& run, PixelType type) const;

 private:
  /// A number that the `.geom` states, or else leads to if it changes from row to row.
  struct Series {
    const char* path;
    hdf5::Column<double> column;
    std::optional<double> first;
    bool varies = false;

    void add(double value);
    [[nodiscard]] std::string text(std::string_view unit, bool is_by_event = false) const;
  };

  Series energy_;
  Series distance_;
  Series shift_x_;
  Series shift_y_;
  std::shared_ptr<const Detector> first_;
  std::size_t waiting_ = 0;  ///< The rows that are still to be written.
};

}  // namespace braggart::cxi
