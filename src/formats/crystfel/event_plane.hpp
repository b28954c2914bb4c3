/// The 2D array that an event picks from a data set, by the axes of a `.geom`.
#pragma once

#include "formats/crystfel/event.hpp"
#include "formats/hdf5/reader.hpp"
#include "geometry/geom.hpp"

namespace braggart::crystfel {

class EventPlane {
 public:
  /// The data set has an axis for each of `axes`, or for each but the event's. Throws if the event
  /// or the module is beyond it. The reader must outlive this.
  EventPlane(const hdf5::Reader& reader, std::shared_ptr<const hdf5::Planes> data_set,
             std::span<const std::int64_t> axes, const Event& event);

  /// Whether a data set of this rank suits the axes only because it lacks those of the event.
  static bool lacks_event_axes(std::size_t rank, std::span<const std::int64_t> axes);

  static std::size_t rank_of(const hdf5::Planes& data_set) { return data_set.extent().size() + 2; }

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] const ElementType& element() const { return data_set_->element(); }

  /// Where HDF5 would find it, unless its rows and columns are not the last two axes.
  [[nodiscard]] std::optional<Hdf5Place> place() const;

  /// The stored plane that links and virtual data sets lead to. Throws if they lead nowhere.
  [[nodiscard]] hdf5::Plane stored() const;

  void copy(std::span<std::byte> elements, hdf5::Holes& holes) const;

  /// Still compressed, if an engine can decode it.
  EncodedFrame read(FrameBuffer& buffer, hdf5::Holes& holes) const;

 private:
  const hdf5::Reader* reader_;
  std::shared_ptr<const hdf5::Planes> data_set_;
  hdf5::Box box_;
  Shape shape_;
  bool is_last_two_axes_;
};

}  // namespace braggart::crystfel
