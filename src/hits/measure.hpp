/// From a cluster's hits to its row of the table, for host and device.
#pragma once

#include <algorithm>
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

  BRAGGART_HOST_DEVICE void add(Sum weight, std::int64_t factor = 1) {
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
  if (rule.has_float_charges) {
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
    const Hit a = hits[first];
    const Hit b = hits[second];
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

/// Sums along one axis. They count from an origin near by, so that little cancels in the variance.
template <class Sum>
struct AxisSums {
  ChargeSum<Sum> place;  ///< From 0, for charges that are not whole.
  ChargeSum<Sum> offset;
  ChargeSum<Sum> square;
  std::int32_t low = INT32_MAX;
  std::int32_t high = INT32_MIN;

  BRAGGART_INLINE void add(Sum weight, std::int32_t coordinate, std::int64_t origin) {
    if constexpr (!std::is_integral_v<Sum>) place.add(weight, coordinate);
    const Sum moment = weight * static_cast<Sum>(coordinate - origin);
    offset.add(moment);
    square.add(moment, coordinate - origin);
    low = std::min(low, coordinate);
    high = std::max(high, coordinate);
  }

  BRAGGART_HOST_DEVICE void merge(const AxisSums& other) {
    offset.add(other.offset.value);
    square.add(other.square.value);
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }

  /// Whole charges came in any order, and so with any origin. This moves it to the box's edge.
  BRAGGART_INLINE void finish(Sum weight, std::int64_t origin) {
    if constexpr (std::is_integral_v<Sum>) {
      const std::int64_t shift = origin - low;
      place.add(offset.value + weight * origin);
      square.add(2 * offset.value + weight * shift, shift);
      offset.add(weight, shift);
    }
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
  double peak_charge = -std::numeric_limits<double>::infinity();
  std::int64_t peak_time = INT64_MAX;
  std::int64_t time = INT64_MAX;

  /// With masks, since a branch here would be taken at random.
  BRAGGART_INLINE void add_peak(double charge, std::int64_t when) {
    const std::int64_t wins = -static_cast<std::int64_t>(
        static_cast<int>(charge > peak_charge) |
        (static_cast<int>(charge >= peak_charge) & static_cast<int>(when < peak_time)));
    peak_time = (when & wins) | (peak_time & ~wins);
    peak_charge = std::max(peak_charge, charge);
  }

  /// `share` is the hit's weight, and `gap` is that of a quad.
  BRAGGART_INLINE void add(const Hit& hit, double share, int gap, const Hit& origin) {
    const Sum amount = ChargeSum<Sum>::from(share);
    weight.add(amount);
    x.add(amount, timepix::with_gap(hit.x, gap), origin.x);
    y.add(amount, timepix::with_gap(hit.y, gap), origin.y);
    add_peak(hit.charge, hit.time);
    time = std::min(time, hit.time);
  }

  BRAGGART_INLINE void finish(const Hit& origin) {
    x.finish(weight.value, origin.x);
    y.finish(weight.value, origin.y);
  }

  /// For whole charges.
  BRAGGART_HOST_DEVICE void merge(const ClusterSums& other) {
    weight.add(other.weight.value);
    x.merge(other.x);
    y.merge(other.y);
    add_peak(other.peak_charge, other.peak_time);
    time = std::min(time, other.time);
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
                                             int gap, const WeightOf& weight_of) {
  ClusterSums<Sum> sums;
  const Hit origin = hits[members[0]];
  for (std::uint32_t i = Team::rank(); i < members.size; i += Team::size()) {
    const Hit hit = hits[members[i]];
    sums.add(hit, weight_of(hit.charge), gap, origin);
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
}

/// Charges of both signs can put the mean outside the box, or make a variance negative.
BRAGGART_INLINE bool has_sound_moments(const Cluster& cluster) {
  return cluster.x >= cluster.x0 && cluster.x <= cluster.x1 - 1 && cluster.y >= cluster.y0 &&
         cluster.y <= cluster.y1 - 1 && cluster.x_variance >= 0 && cluster.y_variance >= 0;
}

/// `any` is one of its hits. If the row lacks_moments(), they are to be set with OneSignedCharge.
template <class Sum>
BRAGGART_INLINE void set_row(Cluster& cluster, const ClusterSums<Sum>& sums, const Hit& any,
                             std::uint32_t size, ListView<TriggerTime> triggers) {
  cluster.event = any.event;
  cluster.module = any.module;
  cluster.charge = sums.weight.total();
  cluster.peak_charge = sums.peak_charge;
  cluster.time = sums.time;
  cluster.peak_time = sums.peak_time;
  cluster.time_of_flight = timepix::time_of_flight(any.event, sums.time, triggers);
  cluster.size = static_cast<std::int32_t>(size);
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
  const ClusterSums<Sum> sums = sum_cluster<Sum, Team>(hits, members, rule.quad_gap, FullCharge());
  Cluster cluster{};
  set_row(cluster, sums, hits[members[0]], members.size, rule.triggers);
  if (lacks_moments(cluster))
    set_moments(cluster, sum_cluster<Sum, Team>(hits, members, rule.quad_gap,
                                                OneSignedCharge{cluster.charge}));
  return cluster;
}

}  // namespace braggart
