#include "report/advice.hpp"

#include <fmt/format.h>

#include "analysis/verdicts/advice.hpp"
#include "base/option.hpp"
#include "geometry/detector.hpp"

namespace braggart::report {
namespace {

using Text = std::optional<std::string>;

Text on_lost_frames(const Evidence& run) {
  if (run.summary.failed_frames == 0) return std::nullopt;
  return fmt::format("{} of {} frames could not be used; see the warnings",
                     run.summary.failed_frames, run.summary.frames);
}

Text on_no_spots(const Evidence& run) {
  const SpotCounts& spots = run.summary.spots;
  if (spots.kept > 0) return std::nullopt;
  if (spots.on_ice > 0)
    return fmt::format("every spot is on an ice ring, and {} has dropped it",
                       option("exclude_ice"));
  if (spots.too_large > 0)
    return fmt::format("the only spots that are not too small are too large; see {}",
                       option("max_spot_size"));
  return fmt::format(
      "look at the best frame. If it is blank, check the shutter and the crystal's centring. If it "
      "shows faint spots, lower the threshold or {}",
      option("min_spot_size"));
}

Text on_hot_pixels(const Evidence& run) {
  const std::vector<std::size_t> hot = run.hot_pixels.verdict().hot;
  if (hot.empty()) return std::nullopt;
  return fmt::format("{}. Write a mask with {} hot.npy, and run again with {} hot.npy",
                     run.hot_pixels.describe(hot), option("write_hot_mask"), option("mask"));
}

Text on_ice(const Evidence& run) {
  constexpr double least_share = 0.01;  // far above the share of false alarms
  const Tally& iced = run.figures.iced;
  if (iced.sum == 0 || iced.mean() < least_share) return std::nullopt;
  return fmt::format(
      "{} of the {} frames that were scored show ice rings. Check the cryoprotectant and the "
      "cold stream{}",
      iced.sum, iced.count,
      run.settings.filter.exclude_ice
          ? ""
          : fmt::format("; {} drops the spots on those rings", option("exclude_ice")));
}

Text on_saturation(const Evidence& run) {
  constexpr double harmless = 10;
  const double pixels = static_cast<double>(run.summary.pixels.saturated) / run.figures.spots.count;
  if (pixels <= harmless) return std::nullopt;
  const bool are_kept = run.settings.keep_saturated || uses_rings(run.settings.algorithm);
  return fmt::format(
      "a frame has {:.0f} saturated pixels on average, {}", pixels,
      are_kept ? "so their spots' intensities are too low. Shorten the exposure"
               : fmt::format("whose spots are cut or lost. Shorten the exposure, or see {}",
                             option("keep_saturated")));
}

Text on_geometry(const Evidence& run) {
  if (has_geometry(run.detector)) return std::nullopt;
  return "resolution, ice and the profile need " + missing_geometry(run.detector);
}

}  // namespace

Json advice_on(const Evidence& run) {
  Json advice = Json::array();
  const auto advise = [&](std::string_view topic, const Text& text) {
    if (text) advice.push_back(Json::array({topic, *text + '.'}));
  };
  const Text noise = noise_warning(run.summary.pixels, run.summary.spots, run.settings.algorithm);
  advise("Lost frames", on_lost_frames(run));
  advise("Few valid pixels", run.few_pixels);
  advise("Noise", noise);
  // Either of those explains an empty result better.
  if (!noise && !run.few_pixels) advise("No spots", on_no_spots(run));
  advise("Hot pixels", on_hot_pixels(run));
  advise("Ice", on_ice(run));
  advise("Saturation", on_saturation(run));
  advise("No geometry", on_geometry(run));
  return advice;
}

}  // namespace braggart::report
