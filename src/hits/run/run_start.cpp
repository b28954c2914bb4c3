#include "hits/run/run_start.hpp"

#include "base/fail.hpp"
#include "hits/files/tracker_corrections.hpp"
#include "hits/settings.hpp"

namespace braggart {
namespace {

/// An option that can do nothing for this format of input is wrong usage.
void refuse_idle_options(const ClusterSettings& settings, const HitInputOptions& options,
                         HitFormat format) {
  const TimepixOptions& timepix = options.timepix;
  if (format != HitFormat::packets && (timepix.trigger || timepix.max_delay))
    fail<SettingError>("{} and {} are for .tpx3 and .raw files", option("trigger"),
                       option("max_delay"));
  if (format == HitFormat::table) {
    if (timepix.layout != ChipLayout::separate ||
        !(timepix.energy + timepix.column_offsets + timepix.time_walk).empty())
      fail<SettingError>("{}, {}, {} and {} are for .tpx3, .raw and .t3pa files", option("layout"),
                         option("energy"), option("column_offsets"), option("time_walk"));
    return;
  }
  if (!options.columns.empty() || options.time_scale || !options.gains.empty())
    fail<SettingError>("{}, {} and {} are for tables, not for a Timepix's files", option("columns"),
                       option("time_scale"), option("gains"));
  if (timepix.layout == ChipLayout::quad) {
    check_modules(settings, 0,
                  fmt::format("{} quad makes all chips the module 0", option("layout")));
  } else {
    check_modules(settings, timepix::max_chips - 1, "a Timepix's modules are its chips, up to 255");
  }
}

HitFacts facts_of_timepix(const TimepixOptions& options, HitFormat format) {
  const int side = options.layout == ChipLayout::quad ? 2 * timepix::chip_side + options.gap
                                                      : timepix::chip_side;
  return {.has_ticks = true,
          .has_triggers = format == HitFormat::packets,
          .charge_unit = options.energy.empty() ? "25 ns" : "keV",
          .sensor = Shape{side, side}};
}

}  // namespace

ClusterRunStart start_of(const ClusterSettings& settings, const HitInputOptions& options,
                         HitFormat format, std::span<const std::string> files) {
  ClusterRunStart start;
  start.settings = settings;
  start.input = options;
  start.is_timepix = format != HitFormat::table;
  start.files.assign(files.begin(), files.end());
  if (start.is_timepix && !settings.window) start.settings.window = timepix_window;
  validate(start.settings);
  validate(options);
  refuse_idle_options(settings, options, format);
  if (start.is_timepix) start.facts = facts_of_timepix(options.timepix, format);
  start.geometry = read_tracker_geometry(options);
  return start;
}

}  // namespace braggart
