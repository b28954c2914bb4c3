#include <cmath>

#include "braggart/hits.hpp"
#include "core/fail.hpp"

namespace braggart {

void validate(const ClusterSettings& settings) {
  if (settings.connectivity != 4 && settings.connectivity != 8)
    fail<SettingError>("--connectivity must be 4 or 8, not {}", settings.connectivity);
  if (settings.window && *settings.window < 0)
    fail<SettingError>("--window must be 0 or more, not {}", *settings.window);
  if (settings.window && settings.duplicates == Duplicates::drop)
    fail<SettingError>(
        "--duplicates drop is for hits without a --window, since in time a pixel may fire again");
  for (const ClusterCut& cut : settings.cuts) {
    if (cut.first_module > cut.last_module)
      fail<SettingError>("a cut's modules must rise, and {} to {} do not", cut.first_module,
                         cut.last_module);
    if (cut.min_size < 0 || cut.min_size > cut.max_size)
      fail<SettingError>("--min-size must be from 0 to --max-size");
    if (!(cut.min_charge <= cut.max_charge))
      fail<SettingError>("--min-charge must be a number up to --max-charge");
    if (!(cut.charge_above < cut.max_charge))
      fail<SettingError>("--charge-above must be a number below --max-charge");
  }
}

}  // namespace braggart
