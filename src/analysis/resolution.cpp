#include "analysis/resolution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <span>

namespace braggart {
namespace {

using Spots = std::span<const ResolvedSpot>;

double inverse_square(const ResolvedSpot& spot) { return 1 / (spot.d * spot.d); }
double inverse_cube(const ResolvedSpot& spot) { return 1 / (spot.d * spot.d * spot.d); }

/// A spot's variance is its intensity.
double log_significance(const ResolvedSpot& spot) {
  return std::log(spot.intensity / std::sqrt(spot.intensity));
}

struct Line {
  double slope = 0;
  double intercept = 0;

  explicit Line(const std::vector<Vec2>& points) {
    const auto count = static_cast<double>(points.size());
    Vec2 mean;
    for (const auto [x, y] : points) mean = {mean.x + x / count, mean.y + y / count};
    double xx = 0;
    double xy = 0;
    for (const auto [x, y] : points) {
      xx += (x - mean.x) * (x - mean.x);
      xy += (x - mean.x) * (y - mean.y);
    }
    slope = xx > 0 ? xy / xx : 0;
    intercept = mean.y - slope * mean.x;
  }
};

/// Leaves out ice and then, by Wilson's statistics, spots that are too strong for the shell.
std::vector<ResolvedSpot> typical_of(Spots shell) {
  std::vector<ResolvedSpot> typical;
  typical.reserve(shell.size());
  std::ranges::copy_if(shell, std::back_inserter(typical),
                       [](const ResolvedSpot& spot) { return !spot.is_ice; });
  for (std::size_t dropped = 1; dropped > 0 && !typical.empty();) {
    double total = 0;
    for (const ResolvedSpot& spot : typical) total += spot.intensity;
    const double limit = std::log(100.0) * total / static_cast<double>(typical.size());
    dropped =
        std::erase_if(typical, [&](const ResolvedSpot& spot) { return spot.intensity >= limit; });
  }
  return typical;
}

/// Of equally strong spots, the coarser comes first.
ResolvedSpot nth_weakest(std::vector<ResolvedSpot>& spots, std::size_t rank) {
  const auto place = spots.begin() + static_cast<std::ptrdiff_t>(rank);
  std::ranges::nth_element(spots, place, {}, [](const ResolvedSpot& spot) {
    return std::pair(spot.intensity, -spot.d);
  });
  return *place;
}

/// The finest spot below a line through the strong spots of each shell.
double by_significance(Spots spots) {
  const std::size_t shells = std::clamp<std::size_t>(spots.size() / 20, 5, 20);
  std::vector<Vec2> upper;
  std::vector<Vec2> lower;
  std::vector<ResolvedSpot> typical;
  typical.reserve(spots.size());
  auto begin = spots.begin();
  for (std::size_t shell = 1; shell <= shells; ++shell) {
    const double outer =
        spots[std::max<std::size_t>((2 * shell * spots.size() + shells) / (2 * shells), 1) - 1].d;
    // A shell excludes its inner edge, and so the first lacks the coarsest spot.
    const auto end = std::ranges::partition_point(
        spots, [&](const ResolvedSpot& spot) { return spot.d >= outer; });
    const auto inside = std::ranges::partition_point(
        begin, end, [&](const ResolvedSpot& spot) { return spot.d == spots.front().d; });
    std::vector<ResolvedSpot> own = typical_of({inside, end});
    std::copy_if(begin, inside, std::back_inserter(typical),
                 [](const ResolvedSpot& spot) { return !spot.is_ice; });
    begin = end;
    if (own.empty()) continue;
    const ResolvedSpot weak = nth_weakest(own, own.size() / 10);
    const ResolvedSpot strong = nth_weakest(own, 9 * own.size() / 10);
    upper.push_back({inverse_square(weak), log_significance(strong)});
    lower.push_back({inverse_square(strong), log_significance(weak)});
    typical.insert(typical.end(), own.begin(), own.end());
  }
  const Line line(upper);
  if (line.slope == Line(lower).slope) return no_estimate;
  double finest = no_estimate;
  for (const ResolvedSpot& spot : std::views::reverse(typical)) {  // which spares most logarithms
    if ((finest < 0 || spot.d < finest) &&
        log_significance(spot) < line.intercept + line.slope * inverse_square(spot))
      finest = spot.d;
  }
  return finest;
}

/// The share of pairs of values for which `holds(earlier, later)`.
template <class Relation>
double share_of_pairs(const std::vector<double>& values, const Relation& holds) {
  std::size_t count = 0;
  for (std::size_t j = 1; j < values.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) count += holds(values[i], values[j]) ? 1 : 0;
  }
  return static_cast<double>(2 * count) / static_cast<double>(values.size() * (values.size() - 1));
}

/// DISTL's method 1: where the spots' rank bends furthest from a line against 1 / d^3.
void by_rank(Spots spots, SpotMetrics& metrics) {
  const std::size_t step = std::max<std::size_t>(2, (spots.size() + 39) / 40);
  const std::size_t count = spots.size() / step;
  constexpr std::size_t first_tried = 4;
  if (count <= first_tried) return;
  const auto rise = [&](std::size_t i) {
    return inverse_cube(spots[i * step]) - inverse_cube(spots.front());
  };
  std::vector<double> slopes;
  for (std::size_t i = 1; i < count; ++i) slopes.push_back(rise(i) / static_cast<double>(i));
  const auto steepest = std::max_element(slopes.begin() + first_tried - 1, slopes.end());
  std::vector<double> gaps(steepest - slopes.begin() + 1);
  for (std::size_t i = 0; i < gaps.size(); ++i)
    gaps[i] = std::abs(rise(i) - static_cast<double>(i) * *steepest);
  const double mean = std::reduce(gaps.begin(), gaps.end()) / static_cast<double>(gaps.size());
  double squares = 0;
  for (const double gap : gaps) squares += (gap - mean) * (gap - mean);
  const double limit =
      std::ranges::max(gaps) - std::sqrt(squares / static_cast<double>(gaps.size() - 1)) / 2;
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    if (gaps[i] > limit) metrics.d_min_distl_method_1 = spots[i * step].d;
  }
  metrics.noisiness_method_1 = share_of_pairs(slopes, std::greater_equal());
}

/// DISTL's method 2: where the count in shells of equal volume falls off.
void by_count(Spots spots, SpotMetrics& metrics) {
  std::vector<double> cubes;
  for (const ResolvedSpot& spot : spots) {
    if (const double cube = inverse_cube(spot); cubes.empty() || cubes.back() != cube)
      cubes.push_back(cube);
  }
  if (cubes.size() < 2) return;
  const auto distinct = static_cast<double>(cubes.size());
  const auto first_few = static_cast<std::size_t>(
      std::ceil(std::min(std::max(25.0, 0.05 * distinct), 0.25 * distinct)));
  const double span = cubes.back() - cubes.front();
  const double shells =
      std::clamp(std::ceil(span / (cubes[first_few] - cubes.front())), 20.0, 40.0);
  std::vector<double> counts(static_cast<std::size_t>(shells));
  const auto outer = [&](std::size_t shell) {
    return std::pow(cubes.front() + static_cast<double>(shell + 1) * (span / shells), -1.0 / 3);
  };
  double inner = spots.front().d;
  for (std::size_t shell = 0; shell < counts.size(); inner = outer(shell++)) {
    const auto coarser = [&](double d) {
      return std::ranges::partition_point(spots,
                                          [&](const ResolvedSpot& spot) { return spot.d >= d; });
    };
    counts[shell] = static_cast<double>(coarser(outer(shell)) - coarser(inner));
  }
  const double few = 0.15 * (counts[0] + counts[1]) / 2;
  std::size_t last = 0;
  while (last + 2 < counts.size() && (counts[last] >= few || counts[last + 1] >= few)) ++last;
  metrics.d_min_distl_method_2 = outer(last);
  metrics.noisiness_method_2 = share_of_pairs(counts, std::less_equal());
}

/// A GPU's thousands of frames a second leave a core no time for a sort that guesses its branches.
/// So the spots are dealt into as many shells first, which leaves only a few to compare.
void sort_by_falling_d(std::vector<ResolvedSpot>& spots) {
  if (spots.empty()) return;
  const double scale =
      static_cast<double>(spots.size() - 1) * std::ranges::min(spots, {}, &ResolvedSpot::d).d;
  const auto shell_of = [&](const ResolvedSpot& spot) {
    return std::min(static_cast<std::size_t>(scale / spot.d), spots.size() - 1);
  };
  std::vector<std::size_t> ends(spots.size() + 1);
  for (const ResolvedSpot& spot : spots) ++ends[shell_of(spot) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<ResolvedSpot> sorted(spots.size());
  for (const ResolvedSpot& spot : spots) sorted[ends[shell_of(spot)]++] = spot;
  for (std::size_t begin = 0; const std::size_t end : ends) {
    if (end > begin + 1)
      std::ranges::sort(std::span(sorted).subspan(begin, end - begin), std::greater(),
                        &ResolvedSpot::d);
    begin = end;
  }
  spots = std::move(sorted);
}

}  // namespace

void estimate_resolution(std::vector<ResolvedSpot> spots, SpotMetrics& metrics) {
  std::erase_if(spots, [](const ResolvedSpot& spot) { return spot.intensity <= 0; });
  sort_by_falling_d(spots);
  if (spots.empty() || spots.front().d == spots.back().d) return;
  metrics.estimated_d_min = by_significance(spots);
  by_rank(spots, metrics);
  by_count(spots, metrics);
}

}  // namespace braggart
