#include "core/plan.hpp"

#include "core/static_mask.hpp"

namespace braggart {
namespace {

PixelRange pixel_range(const Detector& detector) {
  // Anything beyond 32 bits means the same, and keeping to this leaves room for arithmetic.
  constexpr std::int64_t bottom = -(std::int64_t{1} << 31);
  constexpr std::int64_t top = std::int64_t{1} << 32;
  const std::int64_t ceiling = std::clamp(detector.first_marker.value_or(top), bottom, top) - 1;
  return {.low = std::clamp(detector.trusted_range.low, bottom, top),
          .high = std::clamp(detector.trusted_range.high, bottom - 1, ceiling),
          .ceiling = ceiling};
}

}  // namespace

std::shared_ptr<const Detector> Planner::amend(std::shared_ptr<const Detector> stated) const {
  if (!settings_.trusted_range && settings_.geometry == Geometry{}) return stated;
  auto detector = std::make_shared<Detector>(*stated);
  detector->trusted_range = settings_.trusted_range.value_or(detector->trusted_range);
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
