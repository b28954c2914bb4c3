#include "spots/units.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "geometry/detector.hpp"

namespace braggart {
namespace {

using Kind = Conversion::Kind;

/// Anything beyond 32 bits means the same, and keeping to these leaves room for arithmetic.
constexpr std::int64_t lowest_limit = -(std::int64_t{1} << 31);
constexpr std::int64_t highest_limit = std::int64_t{1} << 32;

/// Of the stored values less a pedestal, where those from `bottom` to `top` can be told apart.
PixelRange range_within(const Detector& detector, std::int32_t pedestal, std::int64_t bottom,
                        std::int64_t top) {
  const auto bounded = [&](std::int64_t stored, std::int64_t low, std::int64_t high) {
    return std::clamp(std::clamp(stored, -2 * highest_limit, 2 * highest_limit) - pedestal, low,
                      high);
  };
  const std::int64_t ceiling =
      (detector.first_marker ? bounded(*detector.first_marker, bottom, top) : highest_limit) - 1;
  const std::int64_t floor = detector.low_marker
                                 ? bounded(*detector.low_marker, bottom - 1, highest_limit - 1) + 1
                                 : bottom;
  return {.low = bounded(detector.trusted_range.low, floor, highest_limit),
          .high = bounded(detector.trusted_range.high, bottom - 1, ceiling),
          .ceiling = ceiling};
}

/// A flagged value at an end of the range only shortens the range, and then needs no conversion.
Units whole_counts(const Detector& detector, const FrameForm& form) {
  const TrustedRange limits = limits_of(form.type);
  Units units{.range = stored_range(detector)};
  PixelRange& range = units.range;
  const auto is_flagged = [&](std::int64_t value) {
    return std::ranges::count(detector.flagged, static_cast<double>(value)) > 0;
  };
  while (is_flagged(std::min(range.ceiling, limits.high)))
    range.ceiling = std::min(range.ceiling, limits.high) - 1;
  while (is_flagged(std::max(range.low, limits.low)))
    range.low = std::max(range.low, limits.low) + 1;
  range.high = std::min(range.high, range.ceiling);
  const auto is_inside = [&](double flag) {
    return flag >= static_cast<double>(std::max(range.low, limits.low)) &&
           flag <= static_cast<double>(std::min(range.ceiling, limits.high));
  };
  if (detector.pedestal == 0 && !form.has_mask && std::ranges::none_of(detector.flagged, is_inside))
    return units;

  Conversion& conversion =
      units.conversion = {.kind = Kind::whole, .whole = {.pedestal = detector.pedestal}};
  std::ranges::transform(detector.flagged, conversion.whole.flagged.begin(),
                         [](double flag) { return std::llround(flag); });
  range = range_within(detector, detector.pedestal, std::int64_t{masked_pixel} + 1, INT32_MAX);
  return units;
}

/// The gain of each panel over that of the first. It is empty if they are all alike.
std::vector<float> relative_gains(const Detector& detector, const Settings& settings) {
  const double first = photon_gain(detector, settings).value_or(1);
  std::vector<float> gains(detector.panels.size());
  for (std::size_t i = 0; i < gains.size(); ++i)
    gains[i] = static_cast<float>(photon_gain(detector, settings, i).value_or(1) / first);
  if (std::ranges::count(gains, 1.0F) == std::ssize(gains)) gains.clear();
  return gains;
}

std::shared_ptr<const RawMaps> map_of(const Detector& detector, std::span<const float> gains,
                                      const std::shared_ptr<const RawMaps>& earlier) {
  const auto start_of = [&](const Rect& area, int y) {
    return static_cast<std::ptrdiff_t>(y) * detector.shape.width + area.x0;
  };
  const auto has_gain = [&](const Panel& panel, float gain) {
    const Rect& area = panel.area;
    return earlier->gains[start_of(area, area.y0)] == gain &&
           earlier->gains[start_of(area, area.y1 - 1) + area.shape().width - 1] == gain;
  };
  if (earlier && earlier->shape == detector.shape &&
      std::ranges::equal(detector.panels, gains, has_gain))
    return earlier;
  RawMaps map{.shape = detector.shape, .gains = std::vector<float>(detector.shape.pixels(), 1)};
  for (std::size_t i = 0; i < gains.size(); ++i) {
    const Rect& area = detector.panels[i].area;
    for (int y = area.y0; y < area.y1; ++y)
      std::fill_n(map.gains.begin() + start_of(area, y), area.shape().width, gains[i]);
  }
  return std::make_shared<RawMaps>(std::move(map));
}

/// The largest power of two that is at most 1/256 of a photon. With that, the peaks are CrystFEL's
/// to 0.01 pixel, and a pixel can still hold 32,768 photons.
double usual_step(double gain) {
  return std::ldexp(1.0, std::clamp(std::ilogb(gain) - 8, -60, 60));
}

/// `least_gain` is the smallest of the relative gains by which pixels are divided.
FixedPoint fixed_point(const Detector& detector, double step, float least_gain) {
  constexpr double largest = std::numeric_limits<float>::max();
  const TrustedRange& trusted = detector.trusted_range;
  const auto real = [](std::int64_t value) { return static_cast<double>(value); };
  const double low = std::max(real(trusted.low) - trusted.below,
                              detector.low_marker ? real(*detector.low_marker) + 1 : -largest);
  const double high = real(trusted.high) + trusted.above;
  double ceiling = detector.first_marker ? real(*detector.first_marker) - 1 : largest;
  if (ceiling == real(trusted.high)) ceiling = high;
  const double top = (std::min(high, ceiling) - detector.pedestal) / least_gain / step;
  FixedPoint fixed{
      .low = static_cast<float>(low),
      .high = static_cast<float>(high),
      .ceiling = static_cast<float>(ceiling),
      .pedestal = static_cast<float>(detector.pedestal),
      .steps_per_count = static_cast<float>(1 / step),
      .top =
          nearest(static_cast<float>(std::clamp<double>(top, -largest_summand, largest_summand)))};
  std::ranges::transform(detector.flagged, fixed.flagged.begin(),
                         [](double flag) { return static_cast<float>(flag); });
  return fixed;
}

void check_raw_frames(const Detector& detector, const Settings& settings, PixelType type) {
  if (type != PixelType::uint16)
    fail("{} and {} are for a Jungfrau's raw frames, which are uint16, and these are {}",
         option("pedestal_map"), option("gain_map"), name_of(type));
  if (const Shape own = settings.raw_maps->shape; own != detector.shape)
    fail("the pedestal and gain maps are {} x {} pixels but the frame is {} x {}", own.width,
         own.height, detector.shape.width, detector.shape.height);
  if (!photon_gain(detector, settings) && !uses_rings(settings.algorithm))
    fail("raw frames become keV, so the thresholds need the photon's energy; give {}",
         option("wavelength"));
}

}  // namespace

Converter Units::converter() const {
  if (!maps) return {.rule = conversion};
  return {.rule = conversion,
          .pedestals = maps->pedestals.data(),
          .gains = maps->gains.data(),
          .stage_pitch = maps->shape.pixels()};
}

PixelRange stored_range(const Detector& detector) {
  return range_within(detector, 0, lowest_limit, highest_limit);
}

std::optional<PanelGain> stated_gain(const Detector& detector, const Settings& settings,
                                     std::size_t panel) {
  if (settings.dispersion.gain) return PanelGain{.counts = *settings.dispersion.gain};
  if (settings.raw_maps) return PanelGain{.counts = 1e-3, .is_per_electronvolt = true};  // keV
  if (detector.panels[panel].gain) return detector.panels[panel].gain;
  return detector.gain ? std::optional(PanelGain{.counts = *detector.gain}) : std::nullopt;
}

std::optional<double> photon_gain(const Detector& detector, const Settings& settings,
                                  std::size_t panel) {
  const std::optional<PanelGain> gain = stated_gain(detector, settings, panel);
  const std::optional<double> wavelength = detector.geometry.wavelength;
  if (gain && !gain->is_per_electronvolt) return gain->counts;
  return gain && wavelength ? std::optional(gain->counts * (electronvolt_angstroms / *wavelength))
                            : std::nullopt;
}

Units units_of(const Detector& detector, const Settings& settings, const FrameForm& form,
               const Units& earlier) {
  if (settings.raw_maps) {
    check_raw_frames(detector, settings, form.type);
  } else if (detector.is_raw) {
    fail("the frames are a Jungfrau's raw values, which need {} and {}", option("pedestal_map"),
         option("gain_map"));
  }
  const std::vector<float> gains = relative_gains(detector, settings);
  const bool is_evened = !gains.empty() && counts_photons(settings);
  if (form.type != PixelType::float32 && !settings.raw_maps && !is_evened)
    return whole_counts(detector, form);

  const float least = gains.empty() ? 1 : std::ranges::min(gains);
  const double gain = photon_gain(detector, settings).value_or(1) * (is_evened ? 1 : least);
  const double step = settings.float_step.value_or(usual_step(gain));
  const FixedPoint fixed = fixed_point(detector, step, is_evened ? least : 1);
  const auto top = static_cast<std::int64_t>(fixed.top);
  Units units{
      .conversion = {.kind = Kind::fixed, .fixed = fixed, .divisor = form.counts_per_photon},
      .maps = settings.raw_maps,
      .range = {.low = -largest_summand, .high = top, .ceiling = top + 1},
      .step = step};
  if (settings.raw_maps) units.conversion.kind = Kind::raw_jungfrau;
  if (is_evened) {
    units.conversion.kind = Kind::evened;
    units.maps = map_of(detector, gains, earlier.maps);
  }
  return units;
}

std::shared_ptr<const Detector> with_steps(std::shared_ptr<const Detector> detector,
                                           const Settings& settings, const Units& units) {
  std::vector<double> steps(detector->panels.size(), units.step);
  if (units.conversion.kind == Kind::evened)
    std::ranges::transform(relative_gains(*detector, settings), steps.begin(),
                           [&](float gain) { return gain * units.step; });
  if (std::ranges::equal(detector->panels, steps, {}, &Panel::step)) return detector;
  auto own = std::make_shared<Detector>(*detector);
  for (std::size_t i = 0; i < steps.size(); ++i) own->panels[i].step = steps[i];
  return own;
}

}  // namespace braggart
