#include "core/plan.hpp"

#include "core/static_mask.hpp"

namespace braggart {
namespace {

/// Of the pixels as an engine gets them, which is with the pedestal taken off.
PixelRange pixel_range(const Detector& detector) {
  // Anything beyond 32 bits means the same, and keeping to this leaves room for arithmetic.
  constexpr std::int64_t bottom = -(std::int64_t{1} << 31);
  constexpr std::int64_t top = std::int64_t{1} << 32;
  const auto bounded = [&](std::int64_t stored, std::int64_t low, std::int64_t high) {
    return std::clamp(std::clamp(stored, -2 * top, 2 * top) - detector.pedestal, low, high);
  };
  // Taking a pedestal off leaves int32 pixels, and stops at the ends of that type.
  const std::int64_t highest_marker = detector.pedestal == 0 ? top : -bottom - 1;
  const std::int64_t ceiling =
      (detector.first_marker ? bounded(*detector.first_marker, bottom, highest_marker) : top) - 1;
  const std::int64_t floor =
      detector.low_marker ? bounded(*detector.low_marker, bottom, top - 1) + 1 : bottom;
  return {.low = bounded(detector.trusted_range.low, floor, top),
          .high = bounded(detector.trusted_range.high, bottom - 1, ceiling),
          .ceiling = ceiling};
}

}  // namespace

std::shared_ptr<const Detector> Planner::amend(std::shared_ptr<const Detector> stated) const {
  if (!settings_.trusted_range && !settings_.calibration && settings_.geometry == Geometry{})
    return stated;
  auto detector = std::make_shared<Detector>(*stated);
  detector->trusted_range = settings_.trusted_range.value_or(detector->trusted_range);
  if (settings_.calibration) {
    // A calibration may leave the size of its pixels to the user.
    if (settings_.geometry.pixel_size)
      detector->geometry.pixel_size = settings_.geometry.pixel_size;
    calibrate(*detector, *settings_.calibration);
  }
  amend_geometry(*detector, settings_.geometry);
  return detector;
}

Plan Planner::plan(const std::shared_ptr<const Detector>& detector) {
  if (!mask_ || !have_same_static_mask(*detector, *masked_detector_, settings_)) {
    mask_ = std::make_shared<StaticMask>(build_static_mask(*detector, settings_));
    masked_detector_ = detector;
  }
  Dispersion dispersion = settings_.dispersion;
  if (!dispersion.gain) dispersion.gain = detector->gain;
  return {.mask = mask_,
          .range = pixel_range(*detector),
          .algorithm = settings_.algorithm,
          .rule = DispersionRule(dispersion),
          .keep_saturated = settings_.keep_saturated,
          .connectivity = settings_.connectivity};
}

}  // namespace braggart
