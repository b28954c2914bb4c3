#include "spots/rings/maps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "geometry/detector.hpp"
#include "geometry/vector.hpp"
#include "options/defaults.hpp"
#include "spots/static_mask.hpp"

namespace braggart {
namespace {

/// Pixels as points in the laboratory, without parallax.
struct Surface {
  Vec3 origin;
  Vec3 across;  ///< From one pixel to the next.
  Vec3 down;

  Surface(const Detector& detector, std::size_t panel) {
    const Placement placement = detector.panels[panel].placement.value_or(Placement());
    const Vec2 pixel = pixel_size_of(detector, panel);
    origin = placement.origin;
    across = pixel.x * placement.fast;
    down = pixel.y * placement.slow;
  }

  [[nodiscard]] Vec3 at(double x, double y) const { return origin + x * across + y * down; }
  [[nodiscard]] double distance() const { return std::abs(dot(origin, unit(cross(across, down)))); }
};

void map_resolution(const Detector& detector, const Rings& rings, std::size_t panel, int x, int y,
                    std::span<RingPlace> places) {
  const Surface surface(detector, panel);
  const double rings_a_chord =
      2 * std::numbers::pi / detector.geometry.wavelength.value_or(1) / rings.width;
  const double polarization = polarization_of(rings, detector);
  // Solid angles are relative to that at the foot of the first panel's normal.
  const double volume = std::pow(Surface(detector, 0).distance(), 2) * surface.distance();
  for (RingPlace& place : places) {
    const Vec3 point = surface.at(x++ + 0.5, y + 0.5);
    const double nearness = 1 / length(point);
    const Vec3 ray = nearness * point;
    const double ring = length(ray - beam_direction) * rings_a_chord;
    const double polarized =
        (1 + ray.z * ray.z - polarization * (ray.x * ray.x - ray.y * ray.y)) / 2;
    if (!rings.map && !(ring < no_ring))
      fail("{} {} makes more than {} rings", option("ring_width"), rings.width, no_ring);
    constexpr double faintest = 1e-9;
    place = {.ring = static_cast<std::uint16_t>(std::min<double>(no_ring, ring)),
             .correction = static_cast<float>(std::min(
                 1 / faintest,
                 std::max(faintest, volume * nearness * nearness * nearness * polarized)))};
  }
}

void map_for_caller(const Detector& detector, const Rings& rings, std::size_t panel, int x, int y,
                    std::span<RingPlace> places) {
  const Rect& area = detector.panels[panel].area;
  for (std::size_t i = static_cast<std::size_t>(area.y0 + y) * detector.shape.width + area.x0 + x;
       RingPlace& place : places) {
    if (rings.map) place.ring = (*rings.map)[i];
    if (rings.corrections) place.correction = (*rings.corrections)[i];
    ++i;
  }
}

/// As in CrystFEL: from the pixel's corner to the beam's line, in whole pixels on each axis.
void map_radius(const Detector& detector, const Peakfinder8& settings, std::size_t panel, int x,
                int y, std::span<RingPlace> places) {
  const Surface surface(detector, panel);
  const Rect& area = detector.panels[panel].area;
  const Rect& first = detector.panels.front().area;
  const Vec2 beam = detector.geometry.beam.value_or(Vec2());
  const double pixel = detector.geometry.pixel_size.value_or(Vec2()).x;
  // A whole number of pixels must not be cut down for the rounding of its millimetres.
  const auto whole = [](double pixels) {
    return static_cast<double>(static_cast<std::int64_t>(std::min(std::abs(pixels) + 1e-6, 1e9)));
  };
  for (RingPlace& place : places) {
    const Vec3 offset =
        detector.panels[panel].placement
            ? (1 / pixel) * surface.at(x, y)
            : Vec3{.x = area.x0 - first.x0 + x - beam.x, .y = area.y0 - first.y0 + y - beam.y};
    const double radius = length({.x = whole(offset.x), .y = whole(offset.y)});
    const bool is_used =
        radius > settings.min_res && (settings.max_res == 0 || radius < settings.max_res);
    if (is_used && !(radius < no_ring - 1))
      fail("the beam is more than {} pixels from a part of the detector", no_ring - 1);
    place.ring = is_used ? static_cast<std::uint16_t>(std::lrint(radius)) : no_ring;
    ++x;
  }
}

void check_fit(RingMaps::Kind kind, const Detector& detector, const Settings& settings) {
  if (kind == RingMaps::Kind::radius) {
    if (!detector.geometry.beam && !detector.panels.front().placement)
      fail(
          "peakfinder8 needs what the file does not give: the beam centre ({}); or name a "
          "calibration with {}",
          option("beam"), option("geometry"));
    return;
  }
  if (!settings.rings.map && !has_geometry(detector))
    fail("{} needs {}", settings.algorithm == Algorithm::adaptive ? "adaptive" : "the profile",
         missing_geometry(detector));
  const auto check_size = [&](const auto& map, std::string_view name) {
    if (map && map->size() != detector.shape.pixels())
      fail("the map of {} has {} values, but the frame has {} pixels", name, map->size(),
           detector.shape.pixels());
  };
  check_size(settings.rings.map, "rings");
  check_size(settings.rings.corrections, "corrections");
}

/// Whether both give the same rings. Those of a radius ignore the wavelength and the distance.
bool have_same_rings(RingMaps::Kind kind, const Detector& a, const Detector& b) {
  if (kind == RingMaps::Kind::resolution || !a.panels.front().placement)
    return a.geometry == b.geometry && a.panels == b.panels && a.polarization == b.polarization;
  const auto seen_along_beam = [](Panel panel) {
    if (panel.placement) panel.placement->origin.z = 0;
    return panel;
  };
  return a.geometry.pixel_size == b.geometry.pixel_size &&
         std::ranges::equal(a.panels, b.panels, {}, seen_along_beam, seen_along_beam);
}

}  // namespace

std::shared_ptr<const RingTable> RingMaps::table(Kind kind, const Detector& detector) {
  constexpr std::size_t pixels_kept = std::size_t{1} << 26;  // a table takes about 10 bytes a pixel
  const std::size_t most_kept =
      detector.changes_by_event
          ? std::clamp<std::size_t>(pixels_kept / detector.shape.pixels(), 4, 64)
          : 4;
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.kind == kind && have_same_rings(kind, entry.detector, detector) &&
           have_same_static_mask(entry.detector, detector, settings_);
  });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->table;
  }
  check_fit(kind, detector, settings_);
  const bool is_placed = has_geometry(detector);
  const auto mapper = [&](std::size_t panel, int x, int y, std::span<RingPlace> places) {
    if (kind == Kind::radius) {
      map_radius(detector, settings_.peakfinder8, panel, x, y, places);
      return;
    }
    if (is_placed) map_resolution(detector, settings_.rings, panel, x, y, places);
    if (settings_.rings.map || settings_.rings.corrections)
      map_for_caller(detector, settings_.rings, panel, x, y, places);
  };
  while (entries_.size() >= most_kept) entries_.pop_back();
  entries_.push_front({kind, detector,
                       std::make_shared<RingTable>(build_static_mask(detector, settings_), mapper,
                                                   kind == Kind::resolution)});
  return entries_.front().table;
}

}  // namespace braggart
