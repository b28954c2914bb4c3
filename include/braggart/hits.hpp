/// \file
/// Clustering the hits of a tracker or a Timepix that are held in arrays.
///
/// Two hits are linked if they share an event and a module, lie on the same or on neighbouring
/// pixels and, given a window, are no more than that apart in time. A cluster is all that links
/// connect. Clusters are numbered from 0 in the order of their first hits. Pixel centres are at
/// integers.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "braggart/execution.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// The most hits that one call takes. Files can hold any number.
inline constexpr std::size_t max_hits = std::size_t{1} << 29;

/// The x and y of a hit lie between this number and its negative.
inline constexpr std::int32_t max_coordinate = 1 << 30;

/// An array with one number for each hit, of any integer type. Charges may also be float or
/// double, and so may x and y if the settings have a radius or a reach.
struct HitColumn {
  const void* data = nullptr;  ///< The first number, aligned for its type; null for no column.
  std::ptrdiff_t stride = 0;   ///< The bytes from one hit's number to the next.
  std::uint8_t size = 0;       ///< The bytes of one number.
  bool is_signed = false;      ///< Whether the numbers are signed integers.
  bool is_float = false;       ///< Whether the numbers are float or double.

  /// Makes an absent column.
  HitColumn() = default;

  /// Refers to numbers that lie `step` bytes apart.
  template <class Number>
    requires std::integral<Number> || std::same_as<Number, float> || std::same_as<Number, double>
  HitColumn(const Number* values, std::ptrdiff_t step = sizeof(Number))
      : data(values),
        stride(step),
        size(sizeof(Number)),
        is_signed(std::signed_integral<Number>),
        is_float(std::floating_point<Number>) {}
};

/// Hits in any order. Only x is needed.
struct HitArrays {
  std::size_t count = 0;         ///< The number of hits.
  HitColumn module;              ///< Each hit's module, as any key of 64 bits.
  HitColumn x;                   ///< Each hit's column of pixels, or its strip.
  HitColumn y;                   ///< Each hit's row of pixels. Strips have none, and lie at 0.
  HitColumn charge;              ///< Each hit's charge, which is 1 if the column is absent.
  HitColumn time;                ///< Each hit's time, in whole ticks of any length.
  HitColumn event;               ///< Each hit's event, for a batch of events.
  Memory memory = Memory::host;  ///< Where all the columns lie.
};

/// The limits that a cluster on some modules must keep to stay. All limits are inclusive, except
/// `charge_above`.
struct ClusterCut {
  /// The first module that the cut applies to.
  std::uint64_t first_module = 0;
  /// The last module that the cut applies to.
  std::uint64_t last_module = std::numeric_limits<std::uint64_t>::max();
  /// The fewest hits in a cluster.
  std::int64_t min_size = 0;
  /// The most hits in a cluster.
  std::int64_t max_size = std::numeric_limits<std::int64_t>::max();
  /// The least charge of a cluster.
  double min_charge = -std::numeric_limits<double>::infinity();
  /// The greatest charge of a cluster.
  double max_charge = std::numeric_limits<double>::infinity();
  /// A cluster's charge must exceed this.
  double charge_above = -std::numeric_limits<double>::infinity();
};

/// What becomes of hits that share an event, a module and a pixel, when there is no window.
enum class Duplicates : std::uint8_t {
  keep,  ///< Each copy counts as a hit.
  drop,  ///< Every copy is left out.
  sum    ///< The copies count as one hit, with the sum of their charges and the earliest time.
};

/// The greatest distance between linked hits along each axis, in pixels.
struct Reach {
  int x = 1;  ///< The distance along x. A reach of 2 links across one dead pixel.
  int y = 1;  ///< The distance along y.
};

/// What decides the clusters.
struct ClusterSettings {
  /// The neighbours of a pixel: 8, or 4 without the diagonals.
  int connectivity = 8;
  /// The greatest time between linked hits, in ticks. Without a window, times play no part.
  std::optional<std::int64_t> window;
  /// What becomes of several hits on one pixel.
  Duplicates duplicates = Duplicates::keep;
  /// The hits on this module are left out.
  std::optional<std::uint64_t> invalid_module;
  /// A cluster must pass all of these cuts to stay.
  std::vector<ClusterCut> cuts;
  /// Links hits up to this Euclidean distance in pixels, in place of neighbours. A CPU does this.
  std::optional<double> radius;
  /// Links hits up to this distance along each axis, in place of neighbours. A CPU does this.
  std::optional<Reach> reach;
};

/// Throws a SettingError that names the first setting that makes no sense.
void validate(const ClusterSettings& settings);

/// One row of the table of clusters. Means are weighted by charge, or are plain means if the
/// charges add up to 0.
struct Cluster {
  std::uint64_t event;     ///< The event of its hits.
  std::uint64_t module;    ///< The module of its hits.
  double x;                ///< The mean x of its hits.
  double y;                ///< The mean y of its hits.
  double x_variance;       ///< The variance of its hits about the mean x.
  double y_variance;       ///< The variance of its hits about the mean y.
  double charge;           ///< The sum of its hits' charges.
  double peak_charge;      ///< The greatest charge of one hit.
  std::int64_t time;       ///< The time of its earliest hit.
  std::int64_t peak_time;  ///< The time of its earliest hit with the peak charge.
  double time_of_flight;   ///< Nanoseconds from a Timepix's last trigger to `time`, or else NaN.
  std::int32_t size;       ///< The number of its hits.
  std::int32_t x0;         ///< The first column of its bounding box.
  std::int32_t x1;         ///< One past the last column of its bounding box.
  std::int32_t y0;         ///< The first row of its bounding box.
  std::int32_t y1;         ///< One past the last row of its bounding box.
  std::int64_t trigger;    ///< The number of the trigger that starts its time of flight, or -1.
  double mean_time;        ///< The mean time of its hits, in ticks.
  double xy_covariance;    ///< The covariance of its hits' x and y.
};

/// Calls `function(name, member)` for each column of a table of clusters.
template <class Function>
void for_each_cluster_column(Function function) {
  function("event", &Cluster::event);
  function("module", &Cluster::module);
  function("x", &Cluster::x);
  function("y", &Cluster::y);
  function("size", &Cluster::size);
  function("charge", &Cluster::charge);
  function("peak_charge", &Cluster::peak_charge);
  function("time", &Cluster::time);
  function("peak_time", &Cluster::peak_time);
  function("time_of_flight", &Cluster::time_of_flight);
  function("x_variance", &Cluster::x_variance);
  function("y_variance", &Cluster::y_variance);
  function("x0", &Cluster::x0);
  function("x1", &Cluster::x1);
  function("y0", &Cluster::y0);
  function("y1", &Cluster::y1);
  function("trigger", &Cluster::trigger);
  function("mean_time", &Cluster::mean_time);
  function("xy_covariance", &Cluster::xy_covariance);
}

/// What became of the hits of one call or one run.
struct ClusterCounts {
  std::int64_t clusters = 0;      ///< The clusters that passed the cuts.
  std::int64_t duplicates = 0;    ///< Every hit that shares its pixel; 0 if there is a window.
  std::int64_t unlabelled = 0;    ///< The hits that are invalid, masked, dropped or cut.
  std::int64_t out_of_range = 0;  ///< The unlabelled hits past max_coordinate or the ModuleTables.

  bool operator==(const ClusterCounts&) const = default;
};

/// A tracker's results by module, as CMS has them. Module m of event e has the index
/// `e * modules + m`, and there are `N = events * modules` indices. Give all five arrays, or leave
/// `modules` at 0.
struct ModuleTables {
  /// The number of modules in the detector.
  std::uint32_t modules = 0;
  /// The number of events in the batch.
  std::uint32_t events = 1;
  /// Room for N + 1: the number of modules with hits, and then the first hit of each, rising.
  std::uint32_t* starts = nullptr;
  /// Room for N: the indices of the modules with hits, in the order of `starts`.
  std::uint32_t* ids = nullptr;
  /// Room for N: the number of clusters on each module.
  std::uint32_t* clusters = nullptr;
  /// Room for N + 1: the number of clusters on all modules before each one.
  std::uint32_t* offsets = nullptr;
  /// Room for each hit: the number of its cluster within its module, or -1.
  std::int32_t* labels = nullptr;
};

/// Where the results of a call go. A result whose target is null is not computed.
struct ClusterTargets {
  std::int32_t* labels = nullptr;   ///< Room for each hit: the number of its cluster, or -1.
  Cluster* clusters = nullptr;      ///< Room for as many clusters as there are hits.
  ClusterCounts* counts = nullptr;  ///< Room for the counts.
  ModuleTables by_module;           ///< Room for the results by module.
};

/// Clusters arrays of hits, and keeps its work space from call to call. It serves one thread and
/// one stream at a time.
class Clusterer {
 public:
  /// The device "auto" is the CPU for host memory, and the current GPU for device memory.
  explicit Clusterer(const ClusterSettings& settings = {}, const Execution& execution = {});
  /// Takes over another's settings and work space.
  Clusterer(Clusterer&&) noexcept;
  Clusterer& operator=(Clusterer&&) noexcept;
  ~Clusterer();

  /// Clusters the hits and waits for the results. These are in host memory, but the labels of hits
  /// on a GPU may be there too. Work on such hits starts after the work queued on `stream`. Throws
  /// if a hit is out of range, or if a charge in host memory is not finite.
  ClusterCounts cluster(HitArrays hits, const ClusterTargets& targets, GpuStream stream = nullptr);

  /// Queues the clustering of hits in a GPU's memory, and leaves the results there. It waits for
  /// nothing, unless it has to enlarge its work space. A hit that is out of range is left out and
  /// counted.
  void cluster_async(HitArrays hits, const ClusterTargets& targets, GpuStream stream);

 private:
  struct [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

}  // namespace braggart
#pragma GCC visibility pop
