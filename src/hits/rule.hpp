/// Which hits count, which are linked and which clusters stay, for host and device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/portable.hpp"
#include "braggart/hit_files.hpp"

namespace braggart {

inline constexpr std::uint32_t no_hit = ~0U;

/// A cluster's root is the index of its first hit. These stand in for that of a hit in none.
inline constexpr std::uint32_t invalid_root = std::numeric_limits<std::uint32_t>::max();
inline constexpr std::uint32_t out_of_range_root = invalid_root - 1;

BRAGGART_HOST_DEVICE constexpr bool is_root_index(std::uint32_t root) {
  return root < out_of_range_root;
}

/// An array that may be in either memory.
template <class Element>
struct ListView {
  const Element* data = nullptr;
  std::uint32_t size = 0;

  [[nodiscard]] BRAGGART_HOST_DEVICE const Element* begin() const { return data; }
  [[nodiscard]] BRAGGART_HOST_DEVICE const Element* end() const { return data + size; }
  BRAGGART_HOST_DEVICE const Element& operator[](std::uint32_t index) const { return data[index]; }
};

template <class Element>
ListView<Element> view_of(const std::vector<Element>& list) {
  return {.data = list.data(), .size = static_cast<std::uint32_t>(list.size())};
}

BRAGGART_HOST_DEVICE inline bool share_module(const Hit& a, const Hit& b) {
  return a.module == b.module && a.event == b.event;
}

/// A Timepix's trigger.
struct TriggerTime {
  std::uint64_t event = 0;
  std::int64_t time = 0;    ///< In sixths of a tick.
  std::int64_t number = 0;  ///< A gap has that of the trigger before it.
  std::uint32_t count = 0;  ///< The TDC's own.
  bool is_gap = false;      ///< A trigger was lost about here, so no time of flight counts from it.
  bool is_told = false;     ///< The sinks have had it.
};

/// What a hit has besides its Hit, if it is a row of a table of clusters or lies between pixels.
struct Place {
  double x = 0;
  double y = 0;
  double time_of_flight = std::numeric_limits<double>::quiet_NaN();
  std::int64_t trigger = -1;
};

/// How far links go, with a radius or a reach.
struct LinkDistance {
  static constexpr double any = std::numeric_limits<double>::infinity();

  double x = any;
  double y = any;
  double radius = any;

  LinkDistance() = default;
  explicit LinkDistance(const ClusterSettings& settings)
      : x(settings.reach ? settings.reach->x : any),
        y(settings.reach ? settings.reach->y : any),
        radius(settings.radius.value_or(any)) {}

  /// It compares squares, as SciPy's trees do. It holds for all smaller distances too.
  [[nodiscard]] BRAGGART_INLINE bool covers(double dx, double dy) const {
    return dx * dx + dy * dy <= radius * radius && dx * dx <= x * x && dy * dy <= y * y;
  }
};

/// Whether links go by a radius or a reach, and not from a pixel to its neighbours.
inline bool links_by_distance(const ClusterSettings& settings) {
  return settings.radius || settings.reach;
}

struct HitRule {
  /// The lists are the host's. A GPU puts its copies in their place.
  explicit HitRule(const ClusterSettings& settings)
      : cuts(view_of(settings.cuts)),
        distance(settings),
        window(settings.window.value_or(0)),
        invalid_module(settings.invalid_module.value_or(0)),
        has_window(settings.window.has_value()),
        has_invalid_module(settings.invalid_module.has_value()),
        links_diagonals(settings.connectivity == 8),
        has_distance(links_by_distance(settings)),
        drops_duplicates(settings.duplicates == Duplicates::drop),
        sums_duplicates(settings.duplicates == Duplicates::sum) {}

  ListView<ClusterCut> cuts;
  ListView<TriggerTime> triggers;  ///< In order of event and time.
  LinkDistance distance;
  std::uint64_t window;
  std::uint64_t invalid_module;
  std::uint32_t modules = 0;  ///< As in ModuleTables.
  std::uint32_t events = 0;
  int quad_gap = 0;
  bool has_window;
  bool has_invalid_module;
  bool links_diagonals;
  bool has_distance;
  bool drops_duplicates;
  bool sums_duplicates;
  bool has_float_charges = false;

  /// Whether a cluster's hits are sorted, and then added up in doubles.
  [[nodiscard]] BRAGGART_HOST_DEVICE bool sums_in_order() const {
    return has_float_charges || sums_duplicates;
  }

  /// A hit's root before it is linked to any other.
  [[nodiscard]] BRAGGART_INLINE std::uint32_t first_root(const Hit& hit,
                                                         std::uint32_t index) const {
    if (hit.label != Hit::undecided || (has_invalid_module && hit.module == invalid_module))
      return invalid_root;
    const bool is_in_range = is_coordinate(hit.x) && is_coordinate(hit.y) &&
                             (modules == 0 || (hit.module < modules && hit.event < events));
    return is_in_range ? index : out_of_range_root;
  }

  [[nodiscard]] BRAGGART_INLINE bool is_valid(const Hit& hit) const {
    return first_root(hit, 0) == 0;
  }

  /// Whether it is valid and on the module of a valid hit, which takes fewer tests.
  [[nodiscard]] BRAGGART_INLINE static bool is_as_valid(const Hit& hit, const Hit& valid) {
    return share_module(hit, valid) && hit.label == Hit::undecided && is_coordinate(hit.x) &&
           is_coordinate(hit.y);
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE bool are_neighbours(int dx, int dy) const {
    return links_diagonals || dx == 0 || dy == 0;
  }

  /// Links a hit to those on the four pixels before its own, where all hits that touch are linked.
  /// `find(dx, dy)` gives one of a pixel's, or no_hit. Those that touch each other see to that
  /// themselves, so two links are enough, and with diagonals the pixel above is enough alone.
  template <class Find, class Link>
  BRAGGART_INLINE void link_to_earlier_pixels(const Find& find, const Link& link) const {
    std::uint32_t above = find(0, -1);
    std::uint32_t left = above == no_hit || !links_diagonals ? find(-1, 0) : no_hit;
    if (above == no_hit && links_diagonals) {
      if (left == no_hit) left = find(-1, -1);
      above = find(1, -1);
    }
    // The lesser first, so that more of a warp's lanes link together.
    if (std::min(above, left) != no_hit) link(std::min(above, left));
    if (std::max(above, left) != no_hit) link(std::max(above, left));
  }

  /// Unsigned, so that no pair of times can overflow it.
  [[nodiscard]] BRAGGART_HOST_DEVICE bool is_within_window(std::int64_t earlier,
                                                           std::int64_t later) const {
    return later <= earlier ||
           static_cast<std::uint64_t>(later) - static_cast<std::uint64_t>(earlier) <= window;
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE std::uint32_t module_index(const Hit& hit) const {
    return static_cast<std::uint32_t>(hit.event * modules + hit.module);
  }

  [[nodiscard]] BRAGGART_HOST_DEVICE bool passes_cuts(const Cluster& cluster) const {
    for (const ClusterCut& cut : cuts) {  // NOLINT(readability-use-anyofallof): for the device
      if (cluster.module < cut.first_module || cluster.module > cut.last_module) continue;
      const bool is_within = cluster.size >= cut.min_size && cluster.size <= cut.max_size &&
                             cluster.charge >= cut.min_charge && cluster.charge <= cut.max_charge &&
                             cluster.charge > cut.charge_above;
      if (!is_within) return false;
    }
    return true;
  }

  BRAGGART_HOST_DEVICE static bool is_coordinate(std::int64_t value) {
    return value >= -max_coordinate && value <= max_coordinate;
  }

  static bool is_position(double value) {
    return value >= -max_coordinate && value <= max_coordinate;
  }
};

}  // namespace braggart
