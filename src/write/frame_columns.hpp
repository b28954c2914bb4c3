/// The per-frame records as HDF5 columns, by the names that they have in JSON.
#pragma once

#include "braggart/sink.hpp"
#include "write/hdf5_output.hpp"

namespace braggart::hdf5 {

class FrameColumns {
 public:
  FrameColumns(const Output& output, const std::string& group)
      : frame_(output, group + "/frame"),
        image_(output, group + "/image"),
        valid_(output, group + "/valid_pixels"),
        saturated_(output, group + "/saturated_pixels"),
        strong_(output, group + "/strong_pixels"),
        spots_(output, group + "/spots"),
        file_(output, group + "/file"),
        error_(output, group + "/error") {}

  /// A frame that could not be used has counts of -1, so that it cannot pass for a blank one.
  void add(const FrameRecord& record) {
    const auto known = [&](std::int64_t count) { return record.error.empty() ? count : -1; };
    frame_.add(static_cast<std::int64_t>(record.frame));
    image_.add(record.name.image);
    valid_.add(known(record.pixels.valid));
    saturated_.add(known(record.pixels.saturated));
    strong_.add(known(record.pixels.strong));
    spots_.add(known(record.spots.kept));
    file_.add(record.name.file);
    error_.add(record.error);
  }

  void close() {
    for (auto* column : {&frame_, &image_, &valid_, &saturated_, &strong_, &spots_})
      column->close();
    for (auto* column : {&file_, &error_}) column->close();
  }

 private:
  Column<std::int64_t> frame_;
  Column<std::int64_t> image_;
  Column<std::int64_t> valid_;
  Column<std::int64_t> saturated_;
  Column<std::int64_t> strong_;
  Column<std::int64_t> spots_;
  Column<std::string> file_;
  Column<std::string> error_;
};

}  // namespace braggart::hdf5
