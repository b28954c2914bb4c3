/// The events of one HDF5 file, read as a `.geom` says. Messages leave the file's name to the
/// caller.
#pragma once

#include "formats/crystfel/event_values.hpp"
#include "formats/crystfel/geom_masks.hpp"

namespace braggart::crystfel {

/// Whether the `.geom` has any %. Otherwise each file has the one event "//".
bool has_several_events(const Geom& geom);

/// What the files of a run share. Frames that have the same mask or detector get the same pointer,
/// and so the same plan.
class SharedDetector {
 public:
  std::shared_ptr<const Mask> share(Mask mask);
  std::shared_ptr<const Detector> share(Detector detector);

 private:
  std::mutex mutex_;
  std::shared_ptr<const Mask> mask_;
  std::shared_ptr<const Detector> detector_;
};

/// Several threads may read at once.
class EventFile {
 public:
  /// The Geom and `shared` must outlive it.
  EventFile(const Geom& geom, const std::string& file, SharedDetector& shared);

  /// In CrystFEL's order. Throws if there are none.
  [[nodiscard]] EventTable events() const;

  /// Throws a GeomError if the `.geom` does not fit the event's arrays.
  void check(const Event& event) const { std::ignore = layout_for(modules_of(event)); }

  /// A module that cannot be read is masked, with a warning.
  Frame read(const Event& event, FrameBuffer& buffer) const;

 private:
  /// One of the Geom's planes in one event, or why it is missing.
  struct Module {
    std::optional<EventPlane> plane;
    Shape shape;
    std::string fault;
  };

  /// What follows from the shapes of the planes.
  struct Layout {
    Detector unplaced;
    std::vector<MaskUse> masks_by_event;
  };

  void list_events(std::string_view path, const Event& event, const GeomPlane& plane,
                   EventTable& table) const;
  [[nodiscard]] std::shared_ptr<const hdf5::Planes> open(const GeomPlane& plane,
                                                         const Event& event) const;
  [[nodiscard]] std::vector<Module> modules_of(const Event& event) const;
  [[nodiscard]] std::shared_ptr<const Layout> layout_for(std::span<const Module> modules) const;
  static hdf5::Holes read_module(Module& module, std::span<std::byte> rows, int width,
                                 bool is_in_place, FrameBuffer& room);
  static EncodedFrame read_modules(std::span<Module> modules, Shape frame, FrameBuffer& buffer,
                                   hdf5::Holes& holes);
  static std::optional<Hdf5Place> place_of(std::span<const Module> modules);
  [[nodiscard]] std::shared_ptr<const FrameMask> own_mask(const Event& event, const Layout& layout,
                                                          std::span<const Module> modules,
                                                          const hdf5::Holes& holes,
                                                          const EncodedFrame& frame) const;

  const Geom& geom_;
  std::string file_;
  SharedDetector& shared_;
  hdf5::Node root_;
  hdf5::Reader reader_{file_};
  EventValues values_{geom_, root_};
  mutable Recent<std::vector<Shape>, Layout> layouts_{2};
};

}  // namespace braggart::crystfel
