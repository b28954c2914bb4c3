#include "crystal/diffraction.hpp"

#include "base/fail.hpp"
#include "crystal/cell.hpp"
#include "geometry/detector.hpp"

namespace braggart::crystal {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// Calls `visit(index, q)` for the points up to `q_max` that are within about `slack` radians of
/// the Ewald sphere. Along a row of l the distance to the sphere is a parabola, so most are
/// skipped.
template <class Visit>
void for_points_near_sphere(const Matrix3& a_matrix, Vec3 s0, double q_max, double slack,
                            const Visit& visit) {
  const UnitCell cell = cell_of(dual(a_matrix));
  const auto most = [&](double axis) { return static_cast<int>(axis * q_max); };
  const Vec3 step = column(a_matrix, 2);
  const double margin = 2 * length(s0) * q_max * slack;
  const double steepest = 2 * (length(s0) + q_max) * length(step);
  for (int h = -most(cell.a); h <= most(cell.a); ++h) {
    for (int k = -most(cell.b); k <= most(cell.b); ++k) {
      for (int l = -most(cell.c); l <= most(cell.c); ++l) {
        const SpotIndex index{.h = h, .k = k, .l = l};
        const Vec3 q = a_matrix * hkl_of(index);
        const double excess = std::abs(dot(q, q + 2 * s0)) - margin;
        if (dot(q, q) > q_max * q_max) continue;
        if (excess <= 0) visit(index, q);
        l += static_cast<int>(std::max(excess, 0.0) / steepest);
      }
    }
  }
}

}  // namespace

Detector shifted_detector(const SpotList& list) {
  Detector detector = *list.detector;
  if (const auto [x, y] = list.detector_shift; x != 0 || y != 0) shift_panels(detector, {x, y, 0});
  return detector;
}

Diffraction::Diffraction(const Detector& detector) {
  if (!has_geometry(detector)) fail("indexing needs {}", missing_geometry(detector));
  panels_.reserve(detector.panels.size());
  for (const Panel& part : detector.panels) {
    panels_.emplace_back(detector, areas_.size());
    areas_.push_back(part.area);
  }
  first_panel_ = detector.panels.front().placement.value_or(Placement());
  pixel_size_ = pixel_size_of(detector, 0);
  s0_ = 1 / detector.geometry.wavelength.value_or(1) * beam_direction;
}

Diffraction::Diffraction(const SpotList& list) : Diffraction(shifted_detector(list)) {
  // A still's A is in the laboratory, whatever angle its header has.
  if (list.oscillation.width == 0) return;
  const double sense = list.oscillation.width < 0 ? -1 : 1;
  oscillation_ = {.start = sense * list.oscillation.start, .width = sense * list.oscillation.width};
  goniometer_ = {.axis = sense * list.goniometer.axis, .mounting = list.goniometer.mounting};
  first_z_ = static_cast<double>(list.first_image - 1);
}

double Diffraction::angle_at(double z) const {
  return radians(oscillation_.start + (z - first_z_) * oscillation_.width);
}

Matrix3 Diffraction::to_crystal(double z) const {
  if (is_still()) return identity_matrix;
  return transposed(rotation_about(goniometer_.axis, angle_at(z)) * goniometer_.mounting);
}

Vec3 Diffraction::entry_point(const Place& place) const {
  return panel(place.panel).entry_point({.x = place.centre.x, .y = place.centre.y});
}

Vec3 Diffraction::s1_through(Vec3 point) const { return -s0_.z * unit(point); }

Vec3 Diffraction::q_of(const Place& place) const {
  return to_crystal(place.centre.z) * (s1_through(entry_point(place)) - s0_);
}

std::optional<Prediction> Diffraction::tilt_onto_sphere(Vec3 q) const {
  const double across = std::sqrt(q.x * q.x + q.y * q.y);
  const double new_z = dot(q, q) / (-2 * s0_.z);
  if (across == 0 || new_z * new_z >= dot(q, q)) return std::nullopt;
  const double new_across = std::sqrt(dot(q, q) - new_z * new_z);
  const Vec3 turned{q.x * new_across / across, q.y * new_across / across, new_z};
  return Prediction{
      .s1 = s0_ + turned,
      .angle = std::atan2(q.z * new_across - across * new_z, across * new_across + q.z * new_z)};
}

std::optional<Prediction> Diffraction::turn_onto_sphere(Vec3 q, double z) const {
  const Vec3 axis = goniometer_.axis;
  const Vec3 point = goniometer_.mounting * q;
  const Vec3 along = dot(axis, point) * axis;
  // The point is on the sphere where u cos(angle) + v sin(angle) = w.
  const double u = dot(point - along, s0_);
  const double v = dot(cross(axis, point), s0_);
  const double w = -dot(point, point) / 2 - dot(along, s0_);
  if (std::abs(w) >= std::hypot(u, v)) return std::nullopt;
  const double middle = std::atan2(v, u) - angle_at(z);
  const double half = std::acos(w / std::hypot(u, v));
  const double later = std::ranges::min(
      {std::remainder(middle - half, full_turn), std::remainder(middle + half, full_turn)}, {},
      [](double angle) { return std::abs(angle); });
  const double angle = angle_at(z) + later;
  return Prediction{.centre = {.z = z + in_degrees(later) / oscillation_.width},
                    .s1 = s0_ + rotate(point, axis, angle),
                    .angle = angle};
}

std::optional<Prediction> Diffraction::predict(Vec3 q, const Place& near, Vec2 shift) const {
  std::optional<Prediction> prediction =
      is_still() ? tilt_onto_sphere(q) : turn_onto_sphere(q, near.centre.z);
  if (!prediction) return std::nullopt;
  const std::optional<Vec2> position =
      panel(near.panel).position_of(prediction->s1 + Vec3{shift.x, shift.y, 0});
  if (!position) return std::nullopt;
  prediction->centre.x = position->x;
  prediction->centre.y = position->y;
  return prediction;
}

std::optional<Vec2> Diffraction::position_in_frame(Vec3 ray) const {
  for (std::size_t i = 0; i < panels_.size(); ++i) {
    const std::optional<Vec2> at = panels_[i].position_of(ray);
    const Shape size = areas_[i].shape();
    if (at && at->x >= 0 && at->x < size.width && at->y >= 0 && at->y < size.height)
      return Vec2{.x = at->x + areas_[i].x0, .y = at->y + areas_[i].y0};
  }
  return std::nullopt;
}

std::vector<PredictedSpot> Diffraction::predict_frame(const std::vector<Lattice>& lattices,
                                                      std::int64_t image, double d_min,
                                                      double reach) const {
  const double z = static_cast<double>(image) - 0.5;
  const double slack = radians(reach + oscillation_.width / 2);
  const double q_max = std::min(1 / d_min, 2 * length(s0_));
  std::vector<PredictedSpot> spots;
  for (int number = 0; const Lattice& lattice : lattices) {
    const auto add = [&](SpotIndex index, Vec3 q) {
      const std::optional<Prediction> prediction =
          is_still() ? tilt_onto_sphere(q) : turn_onto_sphere(to_crystal(z) * q, z);
      if (!prediction || std::abs(prediction->angle - angle_at(z)) > slack) return;
      index.lattice = number;
      if (const std::optional<Vec2> position = position_in_frame(prediction->s1))
        spots.push_back({.position = *position, .index = index});
    };
    for_points_near_sphere(transposed(to_crystal(z)) * lattice.a_matrix, s0_, q_max, slack, add);
    ++number;
  }
  return spots;
}

Vec2 Diffraction::beam_move(Vec2 displacement) const {
  const auto& [origin, fast, slow] = first_panel_;
  const Vec3 normal = cross(fast, slow);
  Vec3 move{displacement.x, displacement.y, 0};
  // The beam's point slides along the beam back into the plane, unless it only grazes that.
  if (std::abs(normal.z) > 0.1) move.z = -dot(move, normal) / normal.z;
  return {.x = dot(move, fast) / pixel_size_.x, .y = dot(move, slow) / pixel_size_.y};
}

Vec2 Diffraction::beam_move_for_shift(Vec2 shift) const {
  const auto& [origin, fast, slow] = first_panel_;
  const double scale = std::abs(dot(origin, cross(fast, slow))) / length(s0_);
  return beam_move({.x = scale * shift.x, .y = scale * shift.y});
}

}  // namespace braggart::crystal
