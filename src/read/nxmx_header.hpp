/// What a master file says about its frames, taken as DIALS takes it.
#pragma once

#include <map>
#include <mutex>

#include "read/nxmx_frames.hpp"

namespace braggart::nexus {

/// Several threads may use one. What is odd or missing gives a warning, and the pixels are still
/// used.
class Headers {
 public:
  /// `channel` is the name of the one that is read, or empty.
  Headers(Groups groups, const std::string& channel, double counts_per_photon);

  /// The shape and the element are those of the data, whatever the master says.
  [[nodiscard]] FrameHeader header(std::size_t frame, Shape shape,
                                   const ElementType& element) const;

  [[nodiscard]] bool is_in_use() const {
    const std::scoped_lock lock(mutex_);
    return !common_.empty();
  }

 private:
  /// What all frames of one shape and type share.
  struct Common {
    std::shared_ptr<const Detector> detector;
    std::vector<double> wavelengths;
    Oscillation oscillation;
    std::vector<hdf5::Location> masks_by_frame;
    std::vector<std::string> warnings;
    std::vector<std::string> geometry_warnings;
  };

  [[nodiscard]] Common read_common(Shape shape, const ElementType& element) const;
  void read_range(const ElementType& element, Detector& detector) const;
  void read_masks(Detector& detector, Common& common) const;
  void add_mask(const hdf5::Location& location, hdf5::Index first, Detector& detector) const;

  Groups groups_;
  hdf5::Node channel_;
  double counts_per_photon_;
  hdf5::Reader mask_reader_;
  mutable std::mutex mutex_;
  mutable std::map<std::tuple<int, int, ElementType>, Common> common_;
};

}  // namespace braggart::nexus
