/// Arithmetic on vectors in space.
#pragma once

#include <cmath>
#include <numbers>

#include "base/portable.hpp"
#include "braggart/detector.hpp"

namespace braggart {

constexpr Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
constexpr Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
constexpr Vec3 operator*(double k, Vec3 a) { return {k * a.x, k * a.y, k * a.z}; }
constexpr double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
constexpr Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
BRAGGART_HOST_DEVICE inline double length(Vec3 a) { return std::sqrt(dot(a, a)); }
BRAGGART_HOST_DEVICE inline Vec3 unit(Vec3 a) { return (1 / length(a)) * a; }

constexpr double radians(double degrees) { return degrees * std::numbers::pi / 180; }
constexpr double in_degrees(double angle) { return angle * 180 / std::numbers::pi; }

/// A right-handed rotation about a unit vector, by an angle in radians.
inline Vec3 rotate(Vec3 point, Vec3 axis, double angle) {
  const Vec3 along = dot(axis, point) * axis;
  return along + std::cos(angle) * (point - along) + std::sin(angle) * cross(axis, point);
}

inline constexpr Vec3 beam_direction{.x = 0, .y = 0, .z = -1};

/// The lengths along two unit vectors that add up to a vector in their plane. A `.geom` may give
/// axes that are slightly askew.
inline Vec2 along_axes(Vec3 vector, Vec3 fast, Vec3 slow) {
  const Vec2 shadow{.x = dot(vector, fast), .y = dot(vector, slow)};
  const double skew = dot(fast, slow);
  if (std::abs(skew) < 1e-12) return shadow;
  return {.x = (shadow.x - skew * shadow.y) / (1 - skew * skew),
          .y = (shadow.y - skew * shadow.x) / (1 - skew * skew)};
}

}  // namespace braggart
