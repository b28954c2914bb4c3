#include "hits/settings.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "braggart/hit_files.hpp"
#include "hits/rule.hpp"
#include "options/cluster.hpp"

namespace braggart {

std::string_view name_of(TriggerEdge edge) {
  return options::trigger_edge_names.at(static_cast<std::size_t>(edge));
}

void validate(const ClusterSettings& settings) {
  options::ClusterRequest request{.settings = settings};
  options::check_values({linking_options(request)});
  if (settings.window && settings.duplicates != Duplicates::keep)
    fail<SettingError>("{} {} is for hits without a {}, since in time a pixel may fire again",
                       option("duplicates"),
                       settings.duplicates == Duplicates::sum ? "sum" : "drop", option("window"));
  if ((settings.radius && settings.reach) ||
      (links_by_distance(settings) && settings.connectivity == 4))
    fail<SettingError>("{}, {} and {} 4 each say which hits are linked, so give only one of them",
                       option("radius"), option("reach"), option("connectivity"));
  for (const ClusterCut& cut : settings.cuts) {
    if (cut.first_module > cut.last_module)
      fail<SettingError>("a cut's modules must rise, and {} to {} do not", cut.first_module,
                         cut.last_module);
    if (cut.min_size < 0 || cut.min_size > cut.max_size)
      fail<SettingError>("{} must be from 0 to {}", option("min_size"), option("max_size"));
    if (!(cut.min_charge <= cut.max_charge))
      fail<SettingError>("{} must be a number up to {}", option("min_charge"),
                         option("max_charge"));
    if (!(cut.charge_above < cut.max_charge))
      fail<SettingError>("{} must be a number below {}", option("charge_above"),
                         option("max_charge"));
  }
}

void check_modules(const ClusterSettings& settings, std::uint64_t last_module,
                   std::string_view reason) {
  if (settings.invalid_module > last_module)
    fail<SettingError>("{} would leave out nothing, since {}", option("invalid_module"), reason);
  for (const ClusterCut& cut : settings.cuts) {
    if (cut.first_module > last_module)
      fail<SettingError>("the cut for the modules from {} on would cut nothing, since {}",
                         cut.first_module, reason);
  }
}

bool cuts_by_charge(const ClusterSettings& settings) {
  return std::ranges::any_of(settings.cuts, [](const ClusterCut& cut) {
    return std::isfinite(cut.min_charge) || std::isfinite(cut.max_charge) ||
           std::isfinite(cut.charge_above);
  });
}

}  // namespace braggart
