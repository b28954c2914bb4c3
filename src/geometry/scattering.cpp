#include "geometry/scattering.hpp"

#include <algorithm>
#include <limits>

#include "base/fail.hpp"
#include "geometry/attenuation.hpp"
#include "geometry/detector.hpp"
#include "geometry/vector.hpp"

namespace braggart {
namespace {

/// 2 sin(theta), as the chord between the unit vectors of the beam and the ray.
double chord(Vec3 point) { return length(unit(point) - beam_direction); }

}  // namespace

Scattering::Scattering(const Detector& detector, std::size_t panel) {
  const std::optional<Placement>& placement = detector.panels.at(panel).placement;
  const Geometry& geometry = detector.geometry;
  if (!placement || !geometry.pixel_size || !geometry.wavelength) fail("the geometry is unknown");
  placement_ = *placement;
  normal_ = unit(cross(placement_.fast, placement_.slow));
  pixel_size_ = pixel_size_of(detector, panel);
  wavelength_ = *geometry.wavelength;
  thickness_ = detector.sensor.thickness;
  if (thickness_ > 0)
    attenuation_ =
        detector.sensor.attenuation.value_or(attenuation(detector.sensor.kind, wavelength_));
}

double Scattering::depth(Vec3 ray) const {
  if (attenuation_ == 0) return 0;
  const double path = thickness_ / std::abs(dot(ray, normal_));
  return 1 / attenuation_ - (path + 1 / attenuation_) * std::exp(-attenuation_ * path);
}

Vec3 Scattering::entry_point(Vec2 position) const {
  const Vec3 point = placement_.origin + position.x * pixel_size_.x * placement_.fast +
                     position.y * pixel_size_.y * placement_.slow;
  const Vec3 ray = unit(point);
  const Vec3 along_sensor =
      dot(ray, placement_.fast) * placement_.fast + dot(ray, placement_.slow) * placement_.slow;
  return point - depth(ray) * along_sensor;
}

std::optional<Vec2> Scattering::position_of(Vec3 ray) const {
  ray = unit(ray);
  const double flight = dot(placement_.origin, normal_) / dot(ray, normal_);
  if (flight <= 0 || !std::isfinite(flight)) return std::nullopt;
  const Vec3 offset = (flight + depth(ray)) * ray - placement_.origin;
  const Vec2 along = along_axes(offset, placement_.fast, placement_.slow);
  return Vec2{.x = along.x / pixel_size_.x, .y = along.y / pixel_size_.y};
}

Vec2 Scattering::entry_on_panel(Vec3 ray) const {
  const Vec3 offset = dot(placement_.origin, normal_) / dot(ray, normal_) * ray - placement_.origin;
  return along_axes(offset, placement_.fast, placement_.slow);
}

double Scattering::resolution(Vec2 position) const {
  return wavelength_ / chord(entry_point(position));
}

std::pair<double, double> Scattering::resolution_bounds(Vec2 centre, Vec2 reach) const {
  const Vec3 point = entry_point(centre);
  // The correction moves by less than 2 / attenuation for each radian that the ray turns.
  const double distance = std::abs(dot(placement_.origin, normal_));
  const double stretch = attenuation_ == 0 ? 1 : 1 + 2 / (attenuation_ * distance);
  const double shift = stretch * (reach.x * pixel_size_.x + reach.y * pixel_size_.y);
  // Unit vectors differ by at most the points' separation over the shorter one's length.
  const double slack = shift / std::max(length(point) - shift, distance);
  const double middle = chord(point);
  return {wavelength_ / (middle + slack), middle > slack ? wavelength_ / (middle - slack)
                                                         : std::numeric_limits<double>::infinity()};
}

}  // namespace braggart
