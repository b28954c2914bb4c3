/// The groups of our own file of results that serve indexing.
#pragma once

#include <span>

#include "braggart/record.hpp"
#include "braggart/spot_table.hpp"
#include "io/hdf5/output.hpp"

namespace braggart::hdf5 {

/// A data set of two axes, whose rows are written as they come.
class Rectangle {
 public:
  Rectangle(const Output& output, std::string path, hsize_t width)
      : output_(output), path_(std::move(path)), width_(width) {}

  void add(std::span<const double> row);
  void close();

 private:
  void flush();

  static constexpr hsize_t chunk_rows = 256;

  const Output& output_;
  std::string path_;
  hsize_t width_;
  Id data_set_;
  std::vector<double> held_;
  hsize_t rows_ = 0;
};

class LatticeTables {
 public:
  explicit LatticeTables(const Output& output) : output_(output) { output.add_group("/lattices"); }

  void add(const SpotList& list);
  void close();

 private:
  const Output& output_;
  Column<std::int64_t> frame_{output_, "/lattices/frame"};
  Column<std::int64_t> sweep_{output_, "/lattices/sweep"};
  Rectangle cell_{output_, "/lattices/cell", 6};
  Column<std::string> space_group_{output_, "/lattices/space_group"};
  Rectangle a_matrix_{output_, "/lattices/A", 9};
  Column<std::int64_t> spots_{output_, "/lattices/spots"};
  Column<double> significance_{output_, "/lattices/significance"};
  Column<double> rmsd_{output_, "/lattices/rmsd_px"};
  Rectangle shift_{output_, "/lattices/shift", 2};
};

/// All that it takes to index the spots later, without their frames.
class GeometryTables {
 public:
  explicit GeometryTables(const Output& output) : output_(output) { output.add_group("/geometry"); }

  void add(const FrameRecord& record);
  void close();

 private:
  std::int64_t place_of_model(const FrameHeader& header, Vec3& shift);

  const Output& output_;
  Column<std::int64_t> sweep_{output_, "/geometry/sweep"};
  Column<double> wavelength_{output_, "/geometry/wavelength"};
  Rectangle oscillation_{output_, "/geometry/oscillation", 2};
  Rectangle shift_{output_, "/geometry/shift", 3};
  Column<std::int64_t> model_{output_, "/geometry/model"};
  Column<std::string> models_{output_, "/geometry/models"};
  std::int64_t last_model_ = -1;
  std::shared_ptr<const Detector> last_detector_;
  Goniometer last_goniometer_;
};

}  // namespace braggart::hdf5
