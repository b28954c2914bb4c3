/// From a cluster's hits to its row of the table, for host and device.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "hits/rule.hpp"
#include "hits/timepix.hpp"

namespace braggart {

/// Whole charges add up exactly, modulo 2^64, and so in any order. Others add up in SummingOrder.
template <class Sum>
struct ChargeSum {
  Sum value{};

  BRAGGART_HOST_DEVICE static Sum from(double charge) {
    if constexpr (std::is_integral_v<Sum>) {
      return static_cast<Sum>(static_cast<std::int64_t>(charge));
    } else {
      return charge;
    }
  }

  template <class Factor = int>
  BRAGGART_HOST_DEVICE void add(Sum weight, Factor factor = 1) {
    value += weight * static_cast<Sum>(factor);
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE double total() const {
    if constexpr (std::is_integral_v<Sum>) {
      return static_cast<double>(static_cast<std::int64_t>(value));
    } else {
      return value;
    }
  }
};

/// Calls `function` with a value of the type in which the charges add up.
template <class Function>
void with_charge_sum(const HitRule& rule, const Function& function) {
  if (rule.sums_in_order()) {
    function(double{});
  } else {
    function(std::uint64_t{});
  }
}

/// By y, x, time and charge.
template <class Hits>
struct SummingOrder {
  Hits hits;

  BRAGGART_HOST_DEVICE bool operator()(std::uint32_t first, std::uint32_t second) const {
    const auto a = hits[first];
    const auto b = hits[second];
    if (a.y != b.y) return a.y < b.y;
    if (a.x != b.x) return a.x < b.x;
    return a.time != b.time ? a.time < b.time : rank_of(a.charge) < rank_of(b.charge);
  }

  /// Rises with the value, and gives NaN a place too.
  BRAGGART_HOST_DEVICE static std::int64_t rank_of(double value) {
    std::int64_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    return bits < 0 ? bits ^ INT64_MAX : bits;
  }
};

/// Sums of differences in time. Those can take 65 bits, so they are summed in two halves.
template <class Sum>
struct DelaySums {
  static constexpr std::int64_t half = std::int64_t{1} << 32;

  ChargeSum<Sum> high;
  ChargeSum<Sum> low;

  BRAGGART_INLINE void add(Sum weight, std::int64_t from, std::int64_t to) {
    high.add(weight, to / half - from / half);
    low.add(weight, to % half - from % half);
  }

  BRAGGART_HOST_DEVICE void merge(const DelaySums& other) {
    high.add(other.high.value);
    low.add(other.low.value);
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE double total() const {
    return high.total() * half + low.total();
  }
};

/// Sums along one axis. They count from an origin near by, so that little cancels in the variance.
template <class Sum>
struct AxisSums {
  ChargeSum<Sum> place;  ///< From 0, for charges that are not whole.
  ChargeSum<Sum> offset;
  ChargeSum<Sum> square;
  std::int32_t low = INT32_MAX;
  std::int32_t high = INT32_MIN;

  /// Returns the hit's offset from the origin. `gap` is that of a quad.
  BRAGGART_INLINE Sum add(Sum weight, std::int32_t pixel, std::int64_t origin, int gap) {
    const std::int32_t coordinate = timepix::with_gap(pixel, gap);
    low = std::min(low, coordinate);
    high = std::max(high, coordinate);
    return add_moments(weight, static_cast<Sum>(coordinate), static_cast<Sum>(coordinate - origin));
  }

  /// The same for a position between pixels, which the box then holds on both sides.
  BRAGGART_INLINE Sum add(Sum weight, double position, double origin, int /*gap*/) {
    low = std::min(low, static_cast<std::int32_t>(std::floor(position)));
    high = std::max(high, static_cast<std::int32_t>(std::ceil(position)));
    return add_moments(weight, position, position - origin);
  }

  BRAGGART_INLINE Sum add_moments(Sum weight, Sum position, Sum from_origin) {
    if constexpr (!std::is_integral_v<Sum>) place.add(weight, position);
    offset.add(weight, from_origin);
    square.add(weight * from_origin, from_origin);
    return from_origin;
  }

  BRAGGART_HOST_DEVICE void merge(const AxisSums& other) {
    offset.add(other.offset.value);
    square.add(other.square.value);
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }

  /// Whole charges came in any order, and so with any origin. This moves it to the box's edge.
  BRAGGART_INLINE void move_origin(Sum weight, std::int64_t origin) {
    const std::int64_t shift = origin - low;
    place.add(offset.value + weight * origin);
    square.add(2 * offset.value + weight * shift, shift);
    offset.add(weight, shift);
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE double variance(double weight) const {
    return (square.total() * weight - offset.total() * offset.total()) / (weight * weight);
  }
};

template <class Sum>
struct ClusterSums {
  ChargeSum<Sum> weight;
  AxisSums<Sum> x;
  AxisSums<Sum> y;
  ChargeSum<Sum> product;  ///< Of the offsets along both axes.
  DelaySums<Sum> delay;    ///< From the origin's time, and once finished from `time`.
  double peak_charge = -std::numeric_limits<double>::infinity();
  std::int64_t peak_time = INT64_MAX;
  std::int64_t time = INT64_MAX;
  std::uint32_t size = 0;

  /// With masks, since a branch here would be taken at random.
  BRAGGART_INLINE void add_peak(double charge, std::int64_t when) {
    const std::int64_t wins = -static_cast<std::int64_t>(
        static_cast<int>(charge > peak_charge) |
        (static_cast<int>(charge >= peak_charge) & static_cast<int>(when < peak_time)));
    peak_time = (when & wins) | (peak_time & ~wins);
    peak_charge = std::max(peak_charge, charge);
  }

  /// `share` is the hit's weight, and `gap` is that of a quad.
  template <class AnyHit>
  BRAGGART_INLINE void add(const AnyHit& hit, double share, int gap, const AnyHit& origin) {
    const Sum amount = ChargeSum<Sum>::from(share);
    weight.add(amount);
    const Sum dx = x.add(amount, hit.x, origin.x, gap);
    const Sum dy = y.add(amount, hit.y, origin.y, gap);
    product.add(amount * dx, dy);
    delay.add(amount, origin.time, hit.time);
    add_peak(hit.charge, hit.time);
    time = std::min(time, hit.time);
    ++size;
  }

  template <class AnyHit>
  BRAGGART_INLINE void finish(const AnyHit& origin) {
    delay.add(weight.value, time, origin.time);
    if constexpr (std::is_integral_v<Sum>) {
      product.add(y.offset.value, std::int64_t{origin.x} - x.low);
      x.move_origin(weight.value, origin.x);
      product.add(x.offset.value, std::int64_t{origin.y} - y.low);
      y.move_origin(weight.value, origin.y);
    }
  }

  /// For whole charges.
  BRAGGART_HOST_DEVICE void merge(const ClusterSums& other) {
    weight.add(other.weight.value);
    x.merge(other.x);
    y.merge(other.y);
    product.add(other.product.value);
    delay.merge(other.delay);
    add_peak(other.peak_charge, other.peak_time);
    time = std::min(time, other.time);
    size += other.size;
  }
};

/// A team of threads shares a cluster's hits. This is a team of one.
struct Alone {
  BRAGGART_HOST_DEVICE static std::uint32_t rank() { return 0; }
  BRAGGART_HOST_DEVICE static std::uint32_t size() { return 1; }
  BRAGGART_HOST_DEVICE static void merge_all(auto& /*part*/) {}
};

template <class Sum, class Team, class Hits, class WeightOf>
BRAGGART_INLINE ClusterSums<Sum> sum_cluster(const Hits& hits, ListView<std::uint32_t> members,
                                             const HitRule& rule, const WeightOf& weight_of) {
  ClusterSums<Sum> sums;
  const auto origin = hits[members[0]];
  for (std::uint32_t i = Team::rank(); i < members.size; i += Team::size()) {
    auto hit = hits[members[i]];
    if constexpr (!std::is_integral_v<Sum>) {
      // In SummingOrder, the copies on a pixel follow the earliest.
      for (; rule.sums_duplicates && i + 1 < members.size; ++i) {
        const auto next = hits[members[i + 1]];
        if (next.x != hit.x || next.y != hit.y) break;
        hit.charge += next.charge;
      }
    }
    sums.add(hit, weight_of(hit.charge), rule.quad_gap, origin);
  }
  Team::merge_all(sums);
  sums.finish(origin);
  return sums;
}

struct FullCharge {
  BRAGGART_INLINE double operator()(double charge) const { return charge; }
};

/// Weights that all have one sign: the charges with the sign of their total, or 1 if that is 0.
struct OneSignedCharge {
  double total;

  BRAGGART_INLINE double operator()(double charge) const {
    if (total == 0) return 1;
    return (charge > 0) == (total > 0) ? charge : 0;
  }
};

template <class Sum>
BRAGGART_INLINE void set_moments(Cluster& cluster, const ClusterSums<Sum>& sums) {
  const double weight = sums.weight.total();
  cluster.x = sums.x.place.total() / weight;
  cluster.y = sums.y.place.total() / weight;
  cluster.x_variance = sums.x.variance(weight);
  cluster.y_variance = sums.y.variance(weight);
  cluster.xy_covariance =
      (sums.product.total() * weight - sums.x.offset.total() * sums.y.offset.total()) /
      (weight * weight);
  cluster.mean_time = static_cast<double>(sums.time) + sums.delay.total() / weight;
}

/// Charges of both signs can put the mean outside the box, or make a variance negative.
BRAGGART_INLINE bool has_sound_moments(const Cluster& cluster) {
  return cluster.x >= cluster.x0 && cluster.x <= cluster.x1 - 1 && cluster.y >= cluster.y0 &&
         cluster.y <= cluster.y1 - 1 && cluster.x_variance >= 0 && cluster.y_variance >= 0;
}

/// `any` is one of its hits. If the row lacks_moments(), they are to be set with OneSignedCharge.
template <class Sum, class AnyHit>
BRAGGART_INLINE void set_row(Cluster& cluster, const ClusterSums<Sum>& sums, const AnyHit& any,
                             ListView<TriggerTime> triggers) {
  cluster.event = any.event;
  cluster.module = any.module;
  cluster.charge = sums.weight.total();
  cluster.peak_charge = sums.peak_charge;
  cluster.time = sums.time;
  cluster.peak_time = sums.peak_time;
  timepix::set_flight(cluster, triggers);
  cluster.size = static_cast<std::int32_t>(sums.size);
  cluster.x0 = sums.x.low;
  cluster.x1 = sums.x.high + 1;
  cluster.y0 = sums.y.low;
  cluster.y1 = sums.y.high + 1;
  if (cluster.charge != 0) set_moments(cluster, sums);
}

BRAGGART_INLINE bool lacks_moments(const Cluster& cluster) {
  return cluster.charge == 0 || !has_sound_moments(cluster);
}

template <class Sum, class Team = Alone, class Hits>
BRAGGART_INLINE Cluster measure_cluster(const Hits& hits, ListView<std::uint32_t> members,
                                        const HitRule& rule) {
  const ClusterSums<Sum> sums = sum_cluster<Sum, Team>(hits, members, rule, FullCharge());
  Cluster cluster{};
  set_row(cluster, sums, hits[members[0]], rule.triggers);
  if (lacks_moments(cluster))
    set_moments(cluster,
                sum_cluster<Sum, Team>(hits, members, rule, OneSignedCharge{cluster.charge}));
  return cluster;
}

}  // namespace braggart
