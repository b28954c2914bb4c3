#include "spots/plan.hpp"

#include "base/fail.hpp"
#include "geometry/detector.hpp"
#include "options/defaults.hpp"
#include "spots/rings/maps.hpp"
#include "spots/static_mask.hpp"

namespace braggart {
namespace {

RingRule ring_rule_for(const Settings& settings, const Detector& detector, const Units& units) {
  const Peakfinder8& own = settings.peakfinder8;
  const std::optional<double> gain = photon_gain(detector, settings);
  // Where only a threshold counts, a photon is taken for one count, or less if floats make it so.
  const double least_gain = units.is_fixed_point() ? std::min(gain.value_or(1), 1.0) : 1;
  return {.is_adaptive = settings.algorithm == Algorithm::adaptive,
          .step = units.step,
          .gain = (counts_photons(settings) ? gain.value_or(1) : least_gain) / units.step,
          .estimates_gain = counts_photons(settings) && !gain,
          .false_pixels = settings.false_pixels,
          .has_floor = own.threshold.has_value(),
          .floor = own.threshold.value_or(0) / units.step,
          .min_snr = own.min_snr,
          .local_radius = own.local_bg_radius,
          .min_pixels = limits_for(settings, detector).min_size};
}

DispersionRule dispersion_rule_for(const Settings& settings, const Detector& detector,
                                   double step) {
  Dispersion dispersion = settings.dispersion;
  const std::optional<double> gain = photon_gain(detector, settings);
  // A .geom must state a gain, so there a gain of 1 stands for none.
  const bool has_gain = gain && (dispersion.gain || !detector.is_from_geom || gain != 1);
  if (has_gain || step != 1) dispersion.gain = gain.value_or(1) / step;
  dispersion.global_threshold /= step;
  return DispersionRule(dispersion);
}

/// Mapping the rings anew for each event would take far longer than the frame does. So events share
/// the rings of the nearest step of 0.2% in distance, which puts no q out by more than 0.1%.
void round_distance(Detector& detector) {
  const std::optional<Placement>& first = detector.panels.front().placement;
  if (!first || first->origin.z == 0) return;
  const double z = first->origin.z;
  const double shift = std::copysign(nearest_power(1.002, std::abs(z)), z) - z;
  constexpr double grain = 0x1p-20;  // of a mm; it hides the rounding of each event's own sums
  for (Panel& panel : detector.panels) {
    if (panel.placement)
      panel.placement->origin.z = std::round((panel.placement->origin.z + shift) / grain) * grain;
  }
  derive_distance_and_beam(detector);
}

/// Throws for a setting that this detector leaves without effect, or without any spot.
void check_settings_suit(const Settings& settings, const Detector& detector) {
  if (settings.filter.exclude_ice && !has_geometry(detector))
    fail("{} needs {}", option("exclude_ice"), missing_geometry(detector));
  const Rings& rings = settings.rings;
  if ((rings.polarization || rings.width != Rings().width) && !rings.map && !has_geometry(detector))
    fail("{} needs {}", rings.polarization ? option("polarization") : option("ring_width"),
         missing_geometry(detector));
  if (const SpotLimits limits = limits_for(settings, detector); limits.min_size > limits.max_size) {
    fail("{} is {}, but a spot on this detector needs {} pixels; see {}", option("max_spot_size"),
         limits.max_size, limits.min_size, option("min_spot_size"));
  }
}

}  // namespace

Planner::Planner(Settings settings, std::shared_ptr<RingMaps> maps)
    : settings_(std::move(settings)),
      maps_(maps ? std::move(maps) : std::make_shared<RingMaps>(settings_)) {}

std::shared_ptr<const Detector> Planner::amend(std::shared_ptr<const Detector> stated) const {
  validate(*stated);
  stated = with_sound_geometry(std::move(stated));
  // A source that was opened with a .geom has applied it already.
  const bool calibrates =
      settings_.calibration && !(settings_.calibration->geom && stated->is_from_geom);
  if (!settings_.trusted_range && !calibrates && !settings_.raw_maps &&
      settings_.geometry == Geometry{})
    return stated;
  auto detector = std::make_shared<Detector>(*stated);
  // The file's range and markers are of raw values, whereas those of a .geom are of keV.
  if (settings_.raw_maps && !detector->is_from_geom) trust_every_value(*detector);
  if (calibrates) {
    // A calibration may leave the size of its pixels to the user.
    if (settings_.geometry.pixel_size)
      detector->geometry.pixel_size = settings_.geometry.pixel_size;
    calibrate(*detector, *settings_.calibration);
    validate(*detector);
    *detector = Detector(*with_sound_geometry(detector));
  }
  detector->trusted_range = settings_.trusted_range.value_or(detector->trusted_range);
  amend_geometry(*detector, settings_.geometry);
  return detector;
}

Plan Planner::plan(const std::shared_ptr<const Detector>& detector, const FrameForm& form,
                   Need profile, std::optional<double> ring_wavelength) {
  check_settings_suit(settings_, *detector);
  if (!mask_ || !have_same_static_mask(*detector, *masked_detector_, settings_)) {
    mask_ = std::make_shared<StaticMask>(build_static_mask(*detector, settings_));
    masked_detector_ = detector;
  }
  units_ = units_of(*detector, settings_, form, units_);
  Plan plan{.mask = mask_,
            .units = units_,
            .range = units_.range,
            .algorithm = settings_.algorithm,
            .rule = dispersion_rule_for(settings_, *detector, units_.step),
            .ring_rule = ring_rule_for(settings_, *detector, units_),
            .keep_saturated = settings_.keep_saturated,
            .connectivity = connectivity_of(settings_)};
  const auto table = [&](RingMaps::Kind kind) {
    Detector mapped = *detector;
    if (ring_wavelength) mapped.geometry.wavelength = ring_wavelength;
    if (mapped.changes_by_event) round_distance(mapped);
    return maps_->table(kind, mapped);
  };
  if (uses_rings(plan.algorithm))
    plan.rings =
        table(plan.ring_rule.is_adaptive ? RingMaps::Kind::resolution : RingMaps::Kind::radius);
  if (profile == Need::always ||
      (profile == Need::if_possible && settings_.rings.profile && maps_->can_map(*detector)))
    plan.profile = table(RingMaps::Kind::resolution);
  return plan;
}

}  // namespace braggart
