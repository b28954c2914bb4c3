/// NXmx's correction of stored values: counts = (stored + offset) * factor.
#pragma once

#include <memory>
#include <optional>

#include "formats/elements.hpp"
#include "formats/hdf5/data_set.hpp"
#include "formats/nxmx/groups.hpp"

namespace braggart::nexus {

class Scaling {
 public:
  Scaling(const Groups& groups, Shape frame);

  /// Whether apply() would change any pixel.
  [[nodiscard]] bool changes_pixels() const {
    return !offset_.is_always(0) || !factor_.is_always(1);
  }

  /// dxtbx takes a lone `data_scale_factor` as the inverse of a gain, and leaves the pixels alone.
  [[nodiscard]] std::optional<double> gain() const { return gain_; }

  /// The frame's counts, as floats. `detector` judges the stored values, and is changed
  /// so that it judges the counts alike.
  EncodedFrame apply(std::size_t frame, std::span<const std::byte> elements,
                     const ElementType& element, double counts_per_photon, Detector& detector,
                     FrameBuffer& buffer) const;

 private:
  /// A number for all pixels or for each, and for all frames or for each.
  class Term {
   public:
    explicit Term(double value) : Term(std::vector{value}) {}
    explicit Term(std::vector<double> values);
    Term(const Node& field, Shape frame, double if_absent);

    [[nodiscard]] bool is_always(double value) const {
      return !by_frame_ && *values_ == std::vector{value};
    }
    [[nodiscard]] std::shared_ptr<const std::vector<double>> at(std::size_t frame) const;

   private:
    std::shared_ptr<const std::vector<double>> values_;
    std::shared_ptr<const hdf5::DataSet> by_frame_;
  };

  Term offset_;
  Term factor_{1.0};
  std::optional<double> gain_;
};

}  // namespace braggart::nexus
