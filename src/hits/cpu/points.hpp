/// Hits that lie between pixels, such as the centroids of earlier clusters.
#pragma once

#include <cstdint>
#include <vector>

#include "hits/measure.hpp"

namespace braggart::cpu {

struct Point {
  std::uint64_t event;
  std::uint64_t module;
  std::int64_t time;
  double charge;
  double x;
  double y;
};

template <class Hits>
struct Points {
  Hits hits;
  const Place* places;

  BRAGGART_INLINE Point operator[](std::uint32_t index) const {
    const Hit hit = hits[index];
    return {hit.event, hit.module, hit.time, hit.charge, places[index].x, places[index].y};
  }
};

/// The cluster takes the trigger and the time of flight of its earliest point.
template <class Hits>
Cluster measure_points(const Points<Hits>& points, ListView<std::uint32_t> members,
                       const HitRule& rule) {
  Cluster cluster = measure_cluster<double>(points, members, rule);
  const Place& earliest = points.places[*std::ranges::find(
      members, cluster.time, [&](std::uint32_t member) { return points[member].time; })];
  cluster.time_of_flight = earliest.time_of_flight;
  cluster.trigger = earliest.trigger;
  return cluster;
}

/// If x or y is of floats, this moves both from the arrays into `room`, and returns its start.
/// Otherwise it returns null. Throws for a position that is out of range.
const Place* take_places(HitArrays& hits, std::vector<Place>& room);

}  // namespace braggart::cpu
