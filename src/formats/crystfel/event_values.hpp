/// The numbers that a file has for each event, such as its photon energy.
#pragma once

#include <map>
#include <mutex>

#include "braggart/frame.hpp"
#include "formats/crystfel/event.hpp"
#include "geometry/geom.hpp"
#include "io/hdf5/node.hpp"

namespace braggart::crystfel {

/// Several threads may use one.
class EventValues {
 public:
  /// The Geom must outlive it.
  EventValues(const Geom& geom, hdf5::Node root) : geom_(geom), root_(std::move(root)) {}

  /// A value for each quantity of the Geom. Throws if one is absent or makes no sense.
  [[nodiscard]] std::vector<double> quantities(const Event& event) const;

  /// Adds the train, the pulse and the gain mode, where the file has them in a site's usual place.
  void describe(const Event& event, FrameHeader& header) const;

 private:
  struct Array {
    hdf5::Extent extent;
    std::vector<double> numbers;
  };

  /// None if the file has no numbers there, or none for this event.
  [[nodiscard]] std::optional<double> at(const std::string& path, const Event& event) const;

  const Geom& geom_;
  hdf5::Node root_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Array>> arrays_;  ///< Those without a %.
};

}  // namespace braggart::crystfel
