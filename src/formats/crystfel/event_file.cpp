#include "formats/crystfel/event_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "cpu/decode/decode.hpp"
#include "frame/frame_mask.hpp"
#include "geometry/detector.hpp"
#include "io/hdf5/driver.hpp"

namespace braggart::crystfel {
namespace {

std::size_t event_axes_of(const GeomPlane& plane) {
  return std::ranges::count(plane.axes, GeomPlane::event_axis);
}

/// Puts a module into the rows of a frame of floats.
void copy_as_floats(const EncodedFrame& module, float* rows, int width) {
  Image image;
  cpu::decode(module, image, cpu::available_simd().front());
  with_stored_type(module.type, [&]<class Stored>(Stored) {
    for (int y = 0; y < module.shape.height; ++y, rows += width) {
      const Stored* row = image.view().as<Stored>().row(y);
      std::transform(row, row + module.shape.width, rows,
                     [](Stored value) { return static_cast<float>(value); });
    }
  });
}

std::string fault_in_place(const Detector& detector) {
  return with_sound_geometry(std::make_shared<Detector>(detector))->geometry_fault;
}

}  // namespace

bool has_several_events(const Geom& geom) {
  return geom.planes.front().path.find('%') != npos || event_axes_of(geom.planes.front()) > 0;
}

std::shared_ptr<const Mask> SharedDetector::share(Mask mask) {
  const std::scoped_lock lock(mutex_);
  if (!mask_ || *mask_ != mask) mask_ = std::make_shared<Mask>(std::move(mask));
  return mask_;
}

std::shared_ptr<const Detector> SharedDetector::share(Detector detector) {
  const std::scoped_lock lock(mutex_);
  if (!detector_ || *detector_ != detector)
    detector_ = std::make_shared<Detector>(std::move(detector));
  return detector_;
}

EventFile::EventFile(const Geom& geom, const std::string& file, SharedDetector& shared)
    : geom_(geom), file_(file), shared_(shared), root_(hdf5::open_file(file), "/") {}

/// A group without the data set is passed over, as in CrystFEL. A link that leads nowhere counts as
/// one event, which will report that.
// NOLINTNEXTLINE(misc-no-recursion): once for each % of the path
void EventFile::list_events(std::string_view path, const Event& event, const GeomPlane& plane,
                            EventTable& table) const {
  const std::size_t mark = path.find('%');
  if (mark == npos) {
    if (!event.names.empty() && !root_.at(std::string(path)).is_data_set()) return;
    const std::shared_ptr<const hdf5::Planes> data_set = open(plane, event);
    std::vector<std::uint64_t> extent;
    for (std::size_t i = 0; i < plane.axes.size(); ++i) {
      if (plane.axes[i] == GeomPlane::event_axis)
        extent.push_back(data_set->data_set().extent()[i]);
    }
    table.add(fmt::format("{}", fmt::join(event.names, "/")), std::move(extent));
    return;
  }
  const std::string before(path.substr(0, mark));
  const std::string group(trim(before, "/"));
  const std::string after(path.substr(mark + 1));
  for (const std::string& name : (group.empty() ? root_ : root_.at(group)).names()) {
    if (name.find('%') != npos) continue;
    Event inner = event;
    inner.names.push_back(name);
    if (after.find('%') != npos || root_.at(before + name)) {
      list_events(fmt::format("{}{}{}", before, name, after), inner, plane, table);
    } else {
      table.add(fmt::format("{}", fmt::join(inner.names, "/")),
                std::vector<std::uint64_t>(event_axes_of(plane), 1));
    }
  }
}

/// The first plane that the file has speaks for all.
EventTable EventFile::events() const {
  const hdf5::Visit visit(file_);
  std::string fault = fmt::format("no group holds the data set {}", geom_.planes.front().path);
  for (const GeomPlane& plane : geom_.planes) {
    try {
      EventTable table;
      list_events(plane.path, {}, plane, table);
      if (table.size() > 0) return table;
      if (plane.path.find('%') == npos) fault = plane.path + " is empty";
    } catch (const GeomError&) {
      throw;
    } catch (const Error& error) {
      fault = error.what();
    }
  }
  fail("{}, where {} has the frames", fault, geom_.file);
}

std::shared_ptr<const hdf5::Planes> EventFile::open(const GeomPlane& plane,
                                                    const Event& event) const {
  std::shared_ptr<const hdf5::Planes> data_set =
      reader_.open({.file = file_, .path = event.fill(plane.path)});
  if (const std::size_t rank = EventPlane::rank_of(*data_set); rank != plane.axes.size()) {
    const GeomPanel& panel =
        *std::ranges::find(geom_.panels, &plane - geom_.planes.data(), &GeomPanel::plane);
    geom_.refuse(panel.line, "panel {} has dims for {} axes, and {} has {}", panel.name,
                 plane.axes.size(), data_set->location().path, rank);
  }
  return data_set;
}

std::vector<EventFile::Module> EventFile::modules_of(const Event& event) const {
  const GeomPlane& first = geom_.planes.front();
  if (std::cmp_not_equal(event.names.size(), std::ranges::count(first.path, '%')) ||
      event.numbers.size() != event_axes_of(first))
    fail("the event needs {} names before its // and {} numbers after it, one for each % in {}",
         std::ranges::count(first.path, '%'), event_axes_of(first), geom_.file);
  std::vector<Module> modules;
  for (const GeomPlane& plane : geom_.planes) {
    Module& module = modules.emplace_back();
    try {
      module.shape = module.plane.emplace(reader_, open(plane, event), plane.axes, event).shape();
    } catch (const GeomError&) {
      throw;
    } catch (const Error& error) {
      module.fault = error.what();
    }
  }
  const auto found =
      std::ranges::find_if(modules, [](const Module& module) { return !!module.plane; });
  if (found == modules.end()) fail("{}", modules.front().fault);
  for (Module& module : modules) {
    if (!module.plane) module.shape = found->shape;
  }
  for (const GeomPanel& panel : geom_.panels) {
    Module& module = modules[panel.plane];
    if (!module.plane)
      module.shape = {std::max(module.shape.width, panel.area.x1),
                      std::max(module.shape.height, panel.area.y1)};
  }
  return modules;
}

/// A mask that serves many events joins the detector's. That of a lone event stays with its frame,
/// since a new static mask for each would take longer than the frame does.
std::shared_ptr<const EventFile::Layout> EventFile::layout_for(
    std::span<const Module> modules) const {
  std::vector<Shape> shapes(modules.size());
  std::ranges::transform(modules, shapes.begin(), &Module::shape);
  return layouts_.get(shapes, [&] {
    Layout layout{.unplaced = geom_.unplaced(shapes)};
    std::optional<Mask> joined;
    for (const MaskUse& use : mask_uses(geom_)) {
      if (!has_several_events(geom_) || !modules[use.plane].plane ||
          !is_same_for_all_events(geom_, use, reader_, file_)) {
        layout.masks_by_event.push_back(use);
        continue;
      }
      if (!joined) joined = *layout.unplaced.mask;
      apply_mask(geom_, use, reader_, file_, {}, layout.unplaced, joined->masked);
    }
    if (joined) layout.unplaced.mask = shared_.share(*std::move(joined));
    return std::make_shared<Layout>(std::move(layout));
  });
}

hdf5::Holes EventFile::read_module(Module& module, std::span<std::byte> rows, int width,
                                   bool is_in_place, FrameBuffer& room) {
  hdf5::Holes holes;
  try {
    if (!module.plane) fail("{}", module.fault);
    if (is_in_place) {
      module.plane->copy(rows, holes);
    } else {
      std::ranges::fill(rows, std::byte{0});
      copy_as_floats(module.plane->read(room, holes), reinterpret_cast<float*>(rows.data()), width);
    }
  } catch (const Error& error) {
    std::ranges::fill(rows, std::byte{0});
    holes.cause = module.fault = error.what();
  }
  if (!holes.cause.empty() && (!is_in_place || !module.fault.empty()))
    holes.runs = {{.first = 0, .count = Shape{width, module.shape.height}.pixels()}};
  return holes;
}

/// Modules of one type and width are read in place. Any others become floats.
EncodedFrame EventFile::read_modules(std::span<Module> modules, Shape frame, FrameBuffer& buffer,
                                     hdf5::Holes& holes) {
  std::optional<ElementType> element;
  bool are_alike = true;
  for (const Module& module : modules) {
    if (!module.plane) continue;
    if (modules.size() == 1) return module.plane->read(buffer, holes);
    element = element.value_or(module.plane->element());
    are_alike &= module.plane->element() == element && module.shape.width == frame.width;
  }
  if (!are_alike || !element)
    element = {.kind = ElementType::Kind::floating, .size = sizeof(float)};
  return read_elements(frame, *element, 1, buffer, [&](std::span<std::byte> all) {
    FrameBuffer room;
    for (std::size_t first = 0; Module& module : modules) {
      const std::size_t count = Shape{frame.width, module.shape.height}.pixels();
      const std::span<std::byte> rows = all.subspan(first * element->size, count * element->size);
      const hdf5::Holes own = read_module(module, rows, frame.width, are_alike, room);
      for (const hdf5::Run& run : own.runs) holes.runs.push_back({first + run.first, run.count});
      if (!own.cause.empty()) holes.cause = own.cause;
      first += count;
    }
  });
}

/// Several modules have a place only if they follow one another on the axis before their rows.
std::optional<Hdf5Place> EventFile::place_of(std::span<const Module> modules) {
  std::optional<Hdf5Place> first;
  for (std::uint64_t i = 0; const Module& module : modules) {
    std::optional<Hdf5Place> own =
        module.plane && module.fault.empty() ? module.plane->place() : std::nullopt;
    if (!own || (i > 0 && own->index.empty())) return std::nullopt;
    if (i > 0) own->index.back() -= i;
    if (i++ == 0) first = own;
    if (!first || std::tie(own->file, own->data_set, own->index) !=
                      std::tie(first->file, first->data_set, first->index))
      return std::nullopt;
  }
  if (first) first->planes = modules.size();
  return first;
}

std::shared_ptr<const FrameMask> EventFile::own_mask(const Event& event, const Layout& layout,
                                                     std::span<const Module> modules,
                                                     const hdf5::Holes& holes,
                                                     const EncodedFrame& frame) const {
  if (layout.masks_by_event.empty() && holes.runs.empty() && geom_.has_plain_flags())
    return nullptr;
  std::vector<std::uint8_t> masked(frame.shape.pixels());
  for (const hdf5::Run& run : holes.runs)
    std::ranges::fill(std::span(masked).subspan(run.first, run.count), 1);
  if (!holes.runs.empty() && std::ranges::find(masked, 0) == masked.end()) fail("{}", holes.cause);
  for (const MaskUse& use : layout.masks_by_event) {
    if (modules[use.plane].fault.empty())
      apply_mask(geom_, use, reader_, file_, event, layout.unplaced, masked);
  }
  if (!geom_.has_plain_flags()) apply_flags(geom_, frame, layout.unplaced, masked);
  return std::make_shared<FrameMask>(packed_mask(masked, frame.shape));
}

Frame EventFile::read(const Event& event, FrameBuffer& buffer) const {
  const hdf5::Visit visit(file_);
  std::vector<Module> modules = modules_of(event);
  const std::shared_ptr<const Layout> layout = layout_for(modules);
  Detector detector = layout->unplaced;
  geom_.place(detector, values_.quantities(event));
  if (const std::string fault = detector.changes_by_event ? fault_in_place(detector) : "";
      !fault.empty())
    fail("{}; check the units in {}", fault, geom_.file);
  hdf5::Holes holes;
  Frame frame{.data = read_modules(modules, detector.shape, buffer, holes)};
  frame.data.mask = own_mask(event, *layout, modules, holes, frame.data);

  FrameHeader& header = frame.header = {.format = "HDF5", .has_own_mask = !!frame.data.mask};
  if (holes.runs.empty()) {
    header.place = place_of(modules);
  } else {
    header.warnings.push_back(fmt::format(
        "some events have no data for a module, which is masked in them: {}", holes.cause));
  }
  header.detector = shared_.share(std::move(detector));
  if (const Module& first = modules.front(); first.plane && first.fault.empty()) {
    header.stored_type = first.plane->element().other_name();
    if (frame.data.codec == Codec::none)
      header.stored_codec = first.plane->stored().planes->codec_name();
  }
  values_.describe(event, header);
  return frame;
}

}  // namespace braggart::crystfel
