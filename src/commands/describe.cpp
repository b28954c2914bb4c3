#include "commands/describe.hpp"

#include <array>

#include "cpu/decode/convert.hpp"
#include "geometry/detector.hpp"
#include "geometry/geom.hpp"
#include "options/spot_values.hpp"
#include "spots/static_mask.hpp"

namespace braggart::commands {
namespace {

Json describe_panels(const Detector& detector, const Geom* geom) {
  Json panels = Json::array();
  for (const Panel& own : detector.panels) {
    const Rect& area = own.area;
    const std::optional<Placement>& placement = own.placement;
    const std::size_t index = panels.size();
    Json& panel = panels.emplace_back(Json{{"area", {area.x0, area.y0, area.x1, area.y1}}});
    if (geom != nullptr) panel["name"] = geom->panels[index].name;
    if (own.pixel_size) panel["pixel_size_mm"] = own.pixel_size;
    if (own.gain) panel["gain"] = photon_gain(detector, {}, index);
    if (!placement) continue;
    panel["origin_mm"] = placement->origin;
    panel["fast_axis"] = placement->fast;
    panel["slow_axis"] = placement->slow;
  }
  return panels;
}

Json describe_frames(const Source& source, const Frame& frame) {
  constexpr std::array sensors{"unknown", "Si", "CdTe", "CCD"};
  const Detector& detector = *frame.header.detector;
  const auto stored_or = [](std::string_view stored, std::string_view given) {
    return stored.empty() ? given : stored;
  };
  const std::shared_ptr<const Calibration> geometry = source.options().geometry;
  const Oscillation& oscillation = frame.header.oscillation;
  return {
      {"format", frame.header.format},
      {"codec", stored_or(frame.header.stored_codec, name_of(frame.data.codec))},
      {"width", detector.shape.width},
      {"height", detector.shape.height},
      {"frames", source.size()},
      {"images", {source.name(0).image, source.name(source.size() - 1).image}},
      {"pixel_type", stored_or(frame.header.stored_type, name_of(frame.data.type))},
      {"trusted_range", options::ends_of(detector.trusted_range)},
      {"gain", photon_gain(detector, {}).value_or(1)},
      {"pedestal", detector.pedestal},
      {"detector", detector.name.empty() ? Json() : Json(detector.name)},
      {"module_gaps", detector.gaps.size()},
      {"pixels_in_mask", detector.mask ? std::ssize(detector.mask->masked) -
                                             std::ranges::count(detector.mask->masked, 0)
                                       : 0},
      {"sensor", sensors.at(static_cast<std::size_t>(detector.sensor.kind))},
      {"sensor_thickness_mm", detector.sensor.thickness},
      {"wavelength_A", detector.geometry.wavelength},
      {"distance_mm", detector.geometry.distance},
      {"beam_centre_px", detector.geometry.beam},
      {"pixel_size_mm", detector.geometry.pixel_size},
      {"oscillation_deg", {oscillation.start, oscillation.width}},
      {"panels", describe_panels(detector, geometry && detector.is_from_geom ? geometry->geom.get()
                                                                             : nullptr)}};
}

}  // namespace

Description describe(const Source& source, std::size_t index, const Settings& settings) {
  FrameBuffer buffer;
  Frame frame = source.read(index, buffer);
  FrameHeader& header = frame.header;
  header.detector = Planner(settings).amend(header.detector);
  Description description{.facts = describe_frames(source, frame)};
  if (const std::string event = source.name(index).event; !event.empty())
    description.facts["event"] = event;
  std::vector<std::string>& warnings = description.warnings;
  if (std::string warning = geometry_warning(*header.detector); !warning.empty())
    warnings.push_back(std::move(warning));
  std::ranges::copy(header.warnings, std::back_inserter(warnings));
  if (!settings.calibration)
    std::ranges::copy(header.geometry_warnings, std::back_inserter(warnings));
  return description;
}

std::vector<std::uint8_t> masked_pixels(const Frame& frame) {
  Detector detector = *frame.header.detector;
  detector.is_raw = false;
  std::vector<std::uint8_t> masked = flags_of(build_static_mask(detector, {}));
  const Units units = units_of(detector, {}, form_of(frame.data));
  cpu::SupplyRoom room;
  const AnyImageView image = cpu::converted(frame.data, units, room);
  with_pixel_type(image.type, [&]<class Pixel>(Pixel) {
    auto flag = masked.begin();
    for (int y = 0; y < image.shape.height; ++y) {
      for (const std::int64_t value : std::span(image.as<Pixel>().row(y), image.shape.width))
        *flag++ |= value < units.range.low || value > units.range.ceiling ? 1 : 0;
    }
  });
  return masked;
}

}  // namespace braggart::commands
