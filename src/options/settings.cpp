// The checks of the public settings. The tables check each value, and here are those of several.

#include "braggart/settings.hpp"

#include "options/defaults.hpp"
#include "options/find.hpp"

namespace braggart {
namespace {

void check_window(const Dispersion& dispersion) {
  const int window = (2 * dispersion.kernel_size.x + 1) * (2 * dispersion.kernel_size.y + 1);
  if (dispersion.min_local > window)
    fail<SettingError>("{} is {}, but the window has only {} pixels", option("min_local"),
                       dispersion.min_local, window);
}

void check_sizes(const SpotFilter& filter, const SpotLimits& usual) {
  const std::int64_t smallest = filter.min_spot_size.value_or(usual.min_size);
  const std::int64_t largest = filter.max_spot_size.value_or(usual.max_size);
  if (smallest <= largest) return;
  constexpr const char* by_default = " by default";
  fail<SettingError>("no spot can be kept: {} is {}{}, but {} is {}{}", option("min_spot_size"),
                     smallest, filter.min_spot_size ? "" : by_default, option("max_spot_size"),
                     largest, filter.max_spot_size ? "" : by_default);
}

void check_order(std::string_view low_keyword, double low, std::string_view high_keyword,
                 double high) {
  if (low >= high)
    fail<SettingError>("{} ({}) must be below {} ({})", option(low_keyword), low,
                       option(high_keyword), high);
}

void check_arrays(const Settings& settings) {
  const auto is_usable = [](float factor) { return factor >= 1e-20F && factor <= 1e20F; };
  if (const auto& factors = settings.rings.corrections;
      factors && !std::ranges::all_of(*factors, is_usable))
    fail<SettingError>("every correction must be from 1e-20 to 1e20");
  if (const auto& mask = settings.mask; mask && mask->masked.size() != mask->shape.pixels())
    fail<SettingError>("the mask has {} values for its {} pixels", mask->masked.size(),
                       mask->shape.pixels());
  if (const auto& maps = settings.raw_maps;
      maps && (maps->gains.size() != RawMaps::stages * maps->shape.pixels() ||
               maps->pedestals.size() != maps->gains.size()))
    fail<SettingError>(
        "the raw maps need a pedestal and a gain for each pixel in each of 3 stages");
}

}  // namespace

std::string_view name_of(Algorithm algorithm) {
  return options::algorithm_names.at(static_cast<std::size_t>(algorithm));
}

void validate(const Settings& settings) {
  options::SpotRequest request{.settings = settings};
  check_values(spot_options(request));
  check_window(settings.dispersion);
  check_sizes(settings.filter, usual_limits(settings.algorithm));
  if (const Peakfinder8& own = settings.peakfinder8; own.max_res != 0)
    check_order("min_res", own.min_res, "max_res", own.max_res);
  if (settings.d_min && settings.d_max)
    check_order("d_min", *settings.d_min, "d_max", *settings.d_max);
  check_arrays(settings);
}

void validate(const SourceOptions& options) {
  SourceOptions bound = options;
  options::check_values({options::reading_options(bound)});
}

}  // namespace braggart
