#include "write/report/advice.hpp"

#include <fmt/format.h>

#include "analysis/advice.hpp"
#include "core/detector.hpp"

namespace braggart::report {

Json advice_on(const Summary& summary, const Figures& figures, const HotPixels& hot_pixels,
               bool has_turned, const Settings& settings, const Detector& detector) {
  Json advice = Json::array();
  const auto advise = [&](std::string_view topic, const std::string& text) {
    advice.push_back(Json::array({topic, text + '.'}));
  };
  if (summary.failed_frames > 0) {
    advise("Lost frames", fmt::format("{} of {} frames could not be used; see the warnings",
                                      summary.failed_frames, summary.frames));
  }
  if (const auto noise = noise_warning(summary.pixels, summary.spots, settings.algorithm)) {
    advise("Noise", *noise);
  } else if (summary.spots.kept == 0) {
    advise("No spots",
           "look at the best frame. If it is blank, check the shutter and the crystal's centring. "
           "If it shows faint spots, lower the threshold or --min-spot-size");
  }
  if (const std::vector<std::size_t> hot = has_turned ? hot_pixels.list() : hot_pixels.lone();
      !hot.empty()) {
    const std::size_t x = hot.front() % hot_pixels.shape().width;
    const std::size_t y = hot.front() / hot_pixels.shape().width;
    advise(
        "Hot pixels",
        hot_pixels.describe(hot) +
            (has_turned
                 ? ". Write a mask with --write-hot-mask hot.npy, and run again with --mask hot.npy"
                 : fmt::format(
                       ". --mask-rectangle {} {} {} {} leaves out the first. Use --write-hot-mask "
                       "on a wider sweep, as here it would mask Bragg spots too",
                       x, x + 1, y, y + 1)));
  }
  constexpr double icy = 1.05;  // clean frames score up to 1.03
  if (figures.ice.mean() > icy) {
    advise("Ice", fmt::format("the background is {:.0f}% higher on the rings of ice than beside "
                              "them. Check the cryoprotectant and the cold stream{}",
                              100 * (figures.ice.mean() - 1),
                              settings.filter.exclude_ice
                                  ? ""
                                  : "; --exclude-ice drops the spots on those rings"));
  }
  if (summary.pixels.saturated > figures.spots.count * 10) {
    advise("Saturation",
           fmt::format("a frame has {:.0f} saturated pixels on average, whose spots are cut or "
                       "lost. Shorten the exposure, or see --keep-saturated",
                       static_cast<double>(summary.pixels.saturated) / figures.spots.count));
  }
  if (!has_geometry(detector))
    advise("No geometry", "resolution, ice and the profile need " + missing_geometry(detector));
  return advice;
}

}  // namespace braggart::report
