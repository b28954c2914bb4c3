#include "formats/results/h5_indexing.hpp"

#include "base/json.hpp"
#include "formats/dectris/detector_json.hpp"
#include "geometry/detector.hpp"

namespace braggart::hdf5 {
namespace {

void close_all(auto&... tables) { (tables.close(), ...); }

}  // namespace

void Rectangle::add(std::span<const double> row) {
  held_.insert(held_.end(), row.begin(), row.end());
  if (held_.size() == chunk_rows * width_) flush();
}

void Rectangle::flush() {
  if (!data_set_)
    data_set_ = output_.add_data_set(path_, type_of<double>(), {0, width_},
                                     creation_list({chunk_rows, width_}));
  const hsize_t count = held_.size() / width_;
  if (count > 0) output_.write(data_set_, {rows_, 0}, {count, width_}, held_.data());
  rows_ += count;
  held_.clear();
}

void Rectangle::close() {
  flush();
  data_set_ = {};
}

void LatticeTables::add(const SpotList& list) {
  for (const Lattice& lattice : list.lattices) {
    const auto& [a, b, c, alpha, beta, gamma] = lattice.cell;
    frame_.add(static_cast<std::int64_t>(list.first_frame));
    sweep_.add(static_cast<std::int64_t>(list.sweep));
    cell_.add(std::array{a, b, c, alpha, beta, gamma});
    space_group_.add(lattice.space_group);
    a_matrix_.add(lattice.a_matrix);
    spots_.add(lattice.spots);
    significance_.add(lattice.significance);
    rmsd_.add(lattice.rmsd_px);
    shift_.add(std::array{lattice.shift.x, lattice.shift.y});
  }
}

void LatticeTables::close() {
  close_all(frame_, sweep_, cell_, space_group_, a_matrix_, spots_, significance_, rmsd_, shift_);
}

void GeometryTables::add(const FrameRecord& record) {
  const FrameHeader& header = record.header;
  const bool is_sound = record.error.empty() && header.detector;
  sweep_.add(is_sound ? static_cast<std::int64_t>(record.sweep) : -1);
  wavelength_.add(is_sound ? header.detector->geometry.wavelength.value_or(-1) : -1);
  oscillation_.add(std::array{header.oscillation.start, header.oscillation.width});
  Vec3 shift;
  model_.add(is_sound ? place_of_model(header, shift) : -1);
  shift_.add(std::array{shift.x, shift.y, shift.z});
}

/// At a free-electron laser each frame has its own wavelength and distance, but the panels stay as
/// they are to one another.
std::int64_t GeometryTables::place_of_model(const FrameHeader& header, Vec3& shift) {
  const Detector& detector = *header.detector;
  if (last_detector_ && header.goniometer == last_goniometer_ &&
      detector.sensor == last_detector_->sensor) {
    const std::optional<Vec3> move = shift_between(*last_detector_, detector);
    if (move && (*move == Vec3() || detector.changes_by_event)) {
      shift = *move;
      return last_model_;
    }
  }
  last_detector_ = header.detector;
  last_goniometer_ = header.goniometer;
  models_.add(json_text(nlohmann::json{{"detector", detector_to_json(detector)},
                                       {"goniometer", goniometer_to_json(header.goniometer)}}));
  return ++last_model_;
}

void GeometryTables::close() {
  close_all(sweep_, wavelength_, oscillation_, shift_, model_, models_);
}

}  // namespace braggart::hdf5
