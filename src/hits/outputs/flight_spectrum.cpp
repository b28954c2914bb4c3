#include "hits/outputs/flight_spectrum.hpp"

#include <functional>
#include <numeric>

#include "base/fail.hpp"
#include "options/cluster.hpp"

namespace braggart {

FlightSpectrum::FlightSpectrum(const FlightBins& bins, const HitFacts& facts)
    : is_logarithmic_(bins.is_logarithmic) {
  FlightBins bound = bins;
  options::check_values({options::flight_options(bound)});
  const std::optional<double> end = bins.end ? bins.end : facts.trigger_period;
  if (!end)
    fail<SettingError>("the period of the triggers is not known, so {} must say where the bins end",
                       option("tof_range"));
  if (is_logarithmic_ && bins.start <= 0)
    fail<SettingError>("{} needs a {} that starts above 0", option("tof_log"), option("tof_range"));
  const double step = (*end - bins.start) / bins.count;
  for (int i = 0; i < bins.count; ++i) {
    edges_.push_back(is_logarithmic_
                         ? bins.start * std::pow(*end / bins.start, 1.0 * i / bins.count)
                         : i * step + bins.start);
  }
  edges_.push_back(*end);
  if (std::ranges::adjacent_find(edges_, std::greater_equal()) != edges_.end())
    fail<SettingError>("{} from {} to {} ns has no room for {} bins", option("tof_range"),
                       bins.start, *end, bins.count);
  counts_.resize(bins.count);
  bins_per_ns_ = 1 / step;
}

int FlightSpectrum::search(double time) const {
  return static_cast<int>(std::upper_bound(edges_.begin(), edges_.end() - 1, time) -
                          edges_.begin()) -
         1;
}

std::string FlightSpectrum::csv() const {
  std::string text = "tof_start_ns,tof_end_ns,counts\n";
  for (int i = 0; i < bins(); ++i)
    text += fmt::format("{},{},{}\n", edges_[i], edges_[i + 1], counts_[i]);
  return text;
}

std::string FlightSpectrum::shutter_times() const {
  std::string text = "shutter_time,counts\n";
  for (int i = 0; i < bins(); ++i) text += fmt::format("{},{}\n", edges_[i] / 1e9, counts_[i]);
  return text;
}

std::string FlightSpectrum::describe_losses() const {
  const std::int64_t lost = outside_ + unknown_;
  const std::int64_t all = std::reduce(counts_.begin(), counts_.end(), lost);
  if (lost == 0 || 1000 * lost < all) return {};
  return fmt::format(
      "of {} clusters, {} have no time of flight and {} lie outside the bins from {} to {} ns", all,
      unknown_, outside_, edges_.front(), edges_.back());
}

}  // namespace braggart
