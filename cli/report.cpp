#include "report.hpp"

#include <fmt/format.h>

#include "braggart/system.hpp"

namespace braggart::cli {
namespace {

std::string format_settings(const Settings& settings, const Detector& detector) {
  const Dispersion& dispersion = settings.dispersion;
  std::string text = fmt::format(
      "--algorithm {} --kernel-size {} {} --sigma-background {} --sigma-strong {}\n"
      "           --min-local {} --global-threshold {} --trusted-range {} {} --connectivity {}\n"
      "           --min-spot-size {} --max-spot-size {} --max-separation {}",
      name_of(settings.algorithm), dispersion.kernel_size.y, dispersion.kernel_size.x,
      dispersion.sigma_background, dispersion.sigma_strong, dispersion.min_local,
      dispersion.global_threshold, detector.trusted_range.low, detector.trusted_range.high,
      settings.connectivity, min_spot_size(settings.filter, detector),
      settings.filter.max_spot_size, settings.filter.max_separation);
  const auto add = [&](std::string_view name, std::optional<double> value) {
    if (value) text += fmt::format(" {} {}", name, *value);
  };
  add("--gain", dispersion.gain ? dispersion.gain : detector.gain);
  add("--d-min", settings.d_min);
  add("--d-max", settings.d_max);
  if (settings.keep_saturated) text += " --keep-saturated";
  if (!settings.join_frames) text += " --2d";
  return text;
}

}  // namespace

std::string format_summary(const Summary& summary, const Settings& settings,
                           const Detector& detector) {
  const SpotCounts& spots = summary.spots;
  return fmt::format(
      "braggart   {}\n"
      "settings   {}\n"
      "frames     {}{}\n"
      "pixels     {} strong, {} saturated\n"
      "spots      {} (of {}: {} too small, {} too large, {} off centre)\n"
      "rate       {:.1f} frames/s ({:.3f} s)\n"
      "back end   {}, {} thread{}\n",
      version(), format_settings(settings, detector), summary.frames,
      summary.failed_frames > 0
          ? fmt::format(", of which {} could not be used", summary.failed_frames)
          : "",
      summary.pixels.strong, summary.pixels.saturated, spots.kept, spots.extracted(),
      spots.too_small, spots.too_large, spots.off_centre,
      static_cast<double>(summary.frames) / summary.seconds, summary.seconds, summary.device,
      summary.threads, summary.threads == 1 ? "" : "s");
}

std::string format_timings(const Summary& summary) {
  const StageTimes& times = summary.times;
  std::string text = fmt::format("{:<10} {:>10} {:>12}\n", "stage", "seconds", "us a frame");
  const auto add = [&](std::string_view stage, double seconds) {
    text += fmt::format("{:<10} {:>10.3f} {:>12.1f}\n", stage, seconds,
                        1e6 * seconds / static_cast<double>(summary.frames));
  };
  add("read", times.read);
  if (times.upload > 0) add("upload", times.upload);
  add("decode", times.decode);
  add("threshold", times.threshold);
  add("label", times.label);
  if (times.download > 0) add("download", times.download);
  add("join", times.join);
  add("write", times.write);
  add("elapsed", summary.seconds);
  return text;
}

}  // namespace braggart::cli
