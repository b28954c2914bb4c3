/// The per-frame records as HDF5 columns, by the names that they have in JSON.
#pragma once

#include <tuple>

#include "braggart/record.hpp"
#include "io/hdf5/output.hpp"

namespace braggart::hdf5 {

class FrameColumns {
 public:
  FrameColumns(const Output& output, std::string group, bool is_indexed)
      : output_(output), group_(std::move(group)), is_indexed_(is_indexed) {}

  /// What a record lacks is -1, so that a frame that could not be used cannot pass for a blank one.
  void add(const FrameRecord& record);

  void close();

 private:
  template <class Stored>
  using Columns = std::vector<Column<Stored>>;

  void open(bool has_events);

  const Output& output_;
  std::string group_;
  bool is_indexed_;
  std::optional<bool> has_events_;  ///< The first record tells.
  std::tuple<Columns<std::int64_t>, Columns<double>, Columns<std::string>> columns_;
};

}  // namespace braggart::hdf5
