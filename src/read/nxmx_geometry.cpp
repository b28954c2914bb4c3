#include "read/nxmx_geometry.hpp"

#include <algorithm>
#include <numeric>

#include "core/detector.hpp"
#include "core/fail.hpp"
#include "core/vector.hpp"
#include "read/nexus.hpp"

namespace braggart::nexus {
namespace {

std::vector<Node> modules_of(const Node& detector) {
  return children_of_class(detector, "NXdetector_module");
}

std::optional<double> positive(std::optional<double> value) {
  return value > 0 ? value : std::nullopt;
}

/// Empty if it makes no sense.
Rect area_of(const Node& module) {
  std::vector<double> origin = module.at("data_origin").numbers();
  std::vector<double> size = module.at("data_size").numbers();
  const auto is_sane = [](double value) { return value >= 0 && value <= max_frame_side; };
  if (size.size() < 2 || origin.size() > 3 || !std::ranges::all_of(origin, is_sane) ||
      !std::ranges::all_of(size, is_sane))
    return {};
  const auto width = static_cast<int>(size.back());
  const auto height = static_cast<int>(size[size.size() - 2]);
  origin.insert(origin.begin(), 3 - origin.size(), 0);
  const auto left = static_cast<int>(origin[2]);
  const auto top = static_cast<int>(origin[0] * height + origin[1]);
  return {left, top, left + width, top + height};
}

bool fits(const Rect& area, Shape frame) {
  return area.shape().pixels() > 0 && area.x1 <= frame.width && area.y1 <= frame.height;
}

/// The fields that a beamline fills in for people.
Geometry stated_geometry(const Node& detector) {
  Geometry geometry{.distance = positive(value(detector.first_of({"detector_distance", "distance"}),
                                               Quantity::length))};
  const std::optional<double> across =
      positive(value(detector.at("x_pixel_size"), Quantity::length));
  const std::optional<double> down = positive(value(detector.at("y_pixel_size"), Quantity::length));
  if (!across || !down) return geometry;
  geometry.pixel_size = Vec2{.x = *across, .y = *down};
  const auto in_pixels = [&](const std::string& name, double size) {
    const Node field = detector.at(name);
    const std::string units = field.attribute("units").text();
    return units == "m" || units == "mm"
               ? std::optional(value(field, Quantity::length).value_or(0) / size)
               : field.number();
  };
  const std::optional<double> x = in_pixels("beam_center_x", *across);
  const std::optional<double> y = in_pixels("beam_center_y", *down);
  if (x && y) geometry.beam = Vec2{.x = *x, .y = *y};
  return geometry;
}

struct Module {
  Placement placement;
  Vec2 pixel_size;

  explicit Module(const Node& group) {
    const Transformation fast(group.at("fast_pixel_direction"));
    const Transformation slow(group.at("slow_pixel_direction"));
    std::vector<Transformation> chain = chain_from(fast.field);
    // Some DECTRIS files end the chain there, and mean it to go on from the module's offset.
    if (const Node offset = group.at("module_offset"); chain.empty()) chain = chain_from(offset);
    pixel_size = {.x = fast.values.front(), .y = slow.values.front()};
    if (pixel_size.x <= 0 || pixel_size.y <= 0 || length(cross(fast.vector, slow.vector)) == 0)
      fail("{} has no pixel size or direction", group.path());
    placement = {.origin = fast.offset, .fast = unit(fast.vector), .slow = unit(slow.vector)};
    for (const Transformation& link : chain)
      placement = {.origin = link.move(placement.origin),
                   .fast = link.turn(placement.fast),
                   .slow = link.turn(placement.slow)};
  }

  /// A detector that was never told its distance has its plane through the sample.
  [[nodiscard]] bool is_placed() const {
    return dot(placement.origin, cross(placement.fast, placement.slow)) != 0;
  }
};

void place_panels(const std::vector<Node>& groups, const Geometry& stated, Detector& detector) {
  std::vector<Module> modules(groups.begin(), groups.end());
  if (!std::ranges::all_of(modules, &Module::is_placed)) return;
  const Vec2 size = modules.front().pixel_size;
  Placement& first = modules.front().placement;
  if (modules.size() == 1 && first.origin.x == 0 && first.origin.y == 0 && stated.beam)
    first.origin =
        first.origin - stated.beam->x * size.x * first.fast - stated.beam->y * size.y * first.slow;
  for (std::size_t i = 0; i < modules.size(); ++i)
    detector.panels[i].placement = modules[i].placement;
  detector.geometry.pixel_size = size;
  derive_distance_and_beam(detector);
}

/// The rotation of the scan, or nothing for stills.
Node scan_axis(const Node& sample) {
  std::vector<Node> axes;
  for (const Transformation& link : chain_from(sample)) {
    if (link.is_rotation) axes.push_back(link.field);
  }
  if (axes.empty()) axes = {sample.at("goniometer/omega"), sample.at("goniometer/phi")};
  const auto varying = std::ranges::find_if(axes, [](const Node& axis) {
    const std::vector<double> angles = axis.numbers();
    return std::ranges::adjacent_find(angles, std::not_equal_to()) != angles.end();
  });
  return varying == axes.end() ? axes.front() : *varying;
}

}  // namespace

bool has_stacked_modules(const Node& detector_group) {
  const std::vector<Node> modules = modules_of(detector_group);
  return modules.size() > 1 && modules.front().at("data_origin").numbers().size() == 3;
}

void read_panels(const Node& detector_group, Detector& detector,
                 std::vector<std::string>& warnings) {
  std::vector<Node> modules = modules_of(detector_group);
  std::vector<Panel> panels;
  panels.reserve(modules.size());
  for (const Node& module : modules) panels.push_back({.area = area_of(module)});
  const Shape frame = detector.shape;
  if (panels.size() == 1 && panels.front().area.shape() != frame) {
    const Shape stated = panels.front().area.shape();
    warnings.push_back(
        fmt::format("data_size gives {} x {} pixels, but the data has {} x {}, which is used",
                    stated.width, stated.height, frame.width, frame.height));
  } else if (!std::ranges::all_of(panels,
                                  [&](const Panel& panel) { return fits(panel.area, frame); })) {
    fail("the detector's modules do not fit in its frames of {} x {} pixels", frame.width,
         frame.height);
  }
  if (panels.size() > 1) detector.panels = panels;

  const Geometry stated = stated_geometry(detector_group);
  if (!modules.empty() && modules.front().at("fast_pixel_direction"))
    place_panels(modules, stated, detector);
  if (!detector.panels.front().placement) amend_geometry(detector, stated);
}

Oscillation read_oscillation(const Node& sample) {
  const Node axis = scan_axis(sample);
  const std::vector<double> starts = values(axis, Quantity::angle);
  if (starts.empty()) return {};
  std::vector<double> steps = values(sample.at(axis.path() + "_end"), Quantity::angle);
  if (steps.size() == starts.size()) {
    // The ends often lack their units.
    if (!sample.at(axis.path() + "_end").attribute("units") &&
        axis.attribute("units").text().starts_with("rad")) {
      for (double& end : steps) end /= radians(1);
    }
    std::ranges::transform(steps, starts, steps.begin(), std::minus());
  } else if (starts.size() > 1) {
    steps.resize(starts.size() - 1);
    std::transform(starts.begin() + 1, starts.end(), starts.begin(), steps.begin(), std::minus());
  } else {
    steps =
        values(sample.first_of({axis.path() + "_increment_set", axis.path() + "_range_average"}),
               Quantity::angle);
  }
  std::erase_if(steps, [](double step) { return !std::isfinite(step); });
  if (!std::isfinite(starts.front())) return {};
  if (steps.empty()) return {.start = starts.front()};
  std::ranges::sort(steps);
  return {.start = starts.front(),
          .width = std::midpoint(steps[steps.size() / 2], steps[(steps.size() - 1) / 2])};
}

std::size_t scan_length(const Node& sample) try {
  return scan_axis(sample).numbers().size();
} catch (const Error&) {
  return 0;  // read_oscillation() reports it
}

}  // namespace braggart::nexus
