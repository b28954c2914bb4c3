/// What a master file says about its frames, taken as DIALS takes it.
#pragma once

#include <list>
#include <mutex>

#include "formats/nxmx/beam.hpp"
#include "formats/nxmx/geometry.hpp"
#include "formats/nxmx/masks.hpp"
#include "formats/nxmx/scaling.hpp"
#include "formats/nxmx/scan.hpp"

namespace braggart::nexus {

/// How the data holds a frame, whatever the master says.
struct Form {
  Shape shape;
  int planes = 1;  ///< The frame is this many modules, one below the other.
  ElementType element;
  bool operator==(const Form&) const = default;
};

/// The headers of all frames of one form. Several threads may use one. Geometry that is odd or
/// missing is left unknown, and the pixels are still used.
class FormHeaders {
 public:
  FormHeaders(const Groups& groups, const Node& channel, const Form& form,
              double counts_per_photon);

  [[nodiscard]] const Form& form() const { return form_; }
  [[nodiscard]] const Scaling& scaling() const { return scaling_; }

  /// Whether something that the file states could not be read or used.
  [[nodiscard]] bool is_incomplete() const { return is_incomplete_; }

  /// Its detector judges the stored values, before any scaling.
  [[nodiscard]] FrameHeader at(std::size_t frame) const;

 private:
  void read_geometry(const Groups& groups);
  [[nodiscard]] std::shared_ptr<const Detector> detector_at(std::size_t frame) const;

  Form form_;
  FrameHeader common_;
  Detector unplaced_;
  Scaling scaling_;
  Masks masks_;
  Scan scan_;
  Motors motors_;
  Wavelengths wavelengths_;
  std::optional<Mounting> mounting_;
  bool is_incomplete_ = false;
};

/// Reads a master once for each form that its frames have.
class Headers {
 public:
  /// `channel` is the name of the one that is read, or empty. `shortfall` says by how much the file
  /// is cut short, if it is.
  Headers(Groups groups, const std::string& channel, double counts_per_photon,
          std::string shortfall);

  [[nodiscard]] const FormHeaders& of(const Form& form) const;

  /// Whether a later view of the file may keep them. Until the first frame is read, a writer may
  /// still be adding to the master, and some writers add each frame's angle as they go.
  [[nodiscard]] bool are_final() const;

 private:
  Groups groups_;
  Node channel_;
  double counts_per_photon_;
  std::string shortfall_;
  mutable std::mutex mutex_;
  mutable std::list<FormHeaders> forms_;
};

}  // namespace braggart::nexus
