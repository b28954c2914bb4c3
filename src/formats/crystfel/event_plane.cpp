#include "formats/crystfel/event_plane.hpp"

#include <algorithm>

#include "frame/image.hpp"

namespace braggart::crystfel {

EventPlane::EventPlane(const hdf5::Reader& reader, std::shared_ptr<const hdf5::Planes> data_set,
                       std::span<const std::int64_t> axes, const Event& event)
    : reader_(&reader), data_set_(std::move(data_set)) {
  const hdf5::Extent& extent = data_set_->data_set().extent();
  const std::string& path = data_set_->location().path;
  std::vector<std::int64_t> own(axes.begin(), axes.end());
  if (lacks_event_axes(extent.size(), axes)) std::erase(own, GeomPlane::event_axis);
  if (own.size() != extent.size())
    fail("{} has {} axes, and the .geom has dims for {}", path, extent.size(), axes.size());
  std::array<std::int64_t, 2> sides{};
  auto number = event.numbers.begin();
  for (std::size_t i = 0; i < own.size(); ++i) {
    const bool is_side = own[i] == GeomPlane::slow_axis || own[i] == GeomPlane::fast_axis;
    const bool is_event = own[i] == GeomPlane::event_axis;
    if (is_event && number == event.numbers.end())
      fail("the event has too few numbers for {}", path);
    box_.start.push_back(is_event ? *number++ : std::max<std::int64_t>(own[i], 0));
    box_.count.push_back(is_side ? extent[i] : 1);
    if (box_.start[i] >= extent[i])
      fail("{} has only {} {}", path, extent[i], is_event ? "events" : "modules");
    if (is_side)
      sides.at(own[i] == GeomPlane::fast_axis ? 0 : 1) =
          static_cast<std::int64_t>(std::min<hsize_t>(extent[i], INT64_MAX));
  }
  shape_ = checked_shape(sides[0], sides[1]);
  is_last_two_axes_ = own[own.size() - 2] == GeomPlane::slow_axis;
}

bool EventPlane::lacks_event_axes(std::size_t rank, std::span<const std::int64_t> axes) {
  return rank != axes.size() &&
         rank == axes.size() - std::ranges::count(axes, GeomPlane::event_axis);
}

std::optional<Hdf5Place> EventPlane::place() const {
  if (!is_last_two_axes_ || !element().is_native()) return std::nullopt;
  const auto& [file, path] = data_set_->location();
  return Hdf5Place{
      .file = file, .data_set = path, .index = {box_.start.begin(), box_.start.end() - 2}};
}

hdf5::Plane EventPlane::stored() const {
  const hdf5::Index index(box_.start.begin(), box_.start.end() - 2);
  if (!is_last_two_axes_ || !data_set_->map()) return {.planes = data_set_, .index = index};
  std::optional<hdf5::Plane> plane = reader_->find(data_set_->location(), index);
  if (!plane) fail("{} maps no data file to it", data_set_->location().path);
  // A virtual data set may change the type of its source's pixels.
  return plane->planes->element() == element() ? *std::move(plane)
                                               : hdf5::Plane{.planes = data_set_, .index = index};
}

void EventPlane::copy(std::span<std::byte> elements, hdf5::Holes& holes) const {
  if (is_last_two_axes_) {
    reader_->copy(stored(), elements, holes);
  } else {
    data_set_->data_set().read(box_, data_set_->memory_type(), elements);
  }
}

EncodedFrame EventPlane::read(FrameBuffer& buffer, hdf5::Holes& holes) const {
  if (const hdf5::Plane plane = stored(); is_last_two_axes_ && !plane.planes->map())
    return reader_->read(plane, 1, buffer);
  return read_elements(shape_, element(), 1, buffer,
                       [&](std::span<std::byte> elements) { copy(elements, holes); });
}

}  // namespace braggart::crystfel
