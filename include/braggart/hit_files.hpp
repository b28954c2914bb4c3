/// \file
/// Clustering hits as they are read: Timepix3 data, and tables of text or HDF5.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "braggart/hit_geometry.hpp"
#include "braggart/hits.hpp"
#include "braggart/sink_base.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// The length of a Timepix3's tick, in ns.
inline constexpr double timepix_tick_ns = 1.5625;

/// The default window for Timepix data, in ticks: 200 ns.
inline constexpr std::int64_t timepix_window = 128;

/// The default for how late a hit may come in Timepix data, in ticks: 10 ms.
inline constexpr std::int64_t timepix_max_delay = 6'400'000;

/// How the chips of a Timepix are arranged.
enum class ChipLayout : std::uint8_t {
  separate,  ///< Each chip is a module.
  quad       ///< Four chips are one module of 512 x 512 pixels.
};

/// An edge of a signal on one of the two inputs of a Timepix's time-to-digital converter (TDC).
enum class TriggerEdge : std::uint8_t {
  rise1,  ///< The rising edge on input 1.
  fall1,  ///< The falling edge on input 1.
  rise2,  ///< The rising edge on input 2.
  fall2   ///< The falling edge on input 2.
};

/// Gives the edge's name on the command line.
std::string_view name_of(TriggerEdge edge);

/// How a Timepix's data are decoded and corrected. The manual has the formats of the files.
struct TimepixOptions {
  /// How the chips are arranged.
  ChipLayout layout = ChipLayout::separate;
  /// The pixels between the chips of a quad. The gap moves clusters, and splits none.
  int gap = 0;
  /// The edge from which times of flight count. By default it is the first of rise1, rise2, fall1
  /// and fall2 on which the data have triggers.
  std::optional<TriggerEdge> trigger;
  /// How long after its time a hit may still turn up in the data, in ticks.
  std::optional<std::int64_t> max_delay;
  /// The file of the pixels to leave out. This option serves tables of hits too.
  std::string mask;
  /// The file of the times to add to each column, or the word "clock-phase".
  std::string column_offsets;
  /// The file of the times to take away, by time over threshold.
  std::string time_walk;
  /// Pixet's calibration, which makes the charges keV: an `.xml` file, or the folder or any one of
  /// the four files of a, b, c and t.
  std::string energy;
};

/// How a tracker's gains and pedestals make charges.
enum class GainRule : std::uint8_t {
  plain,    ///< The charge is `(adc - pedestal) * gain`.
  cms,      ///< The same in whole electrons from 100 to 65,535, rounded as CMS rounds them.
  cms_run2  ///< The same, after CMS's conversion from Vcal units for Run 2.
};

/// Where the pixels of a tracker's modules lie. If any of these is given, the tables of clusters
/// gain local positions.
struct ModuleOptions {
  std::optional<Vec2> pitch;   ///< The size of a pixel in mm, on modules that `geometry` lacks.
  std::optional<Vec2> origin;  ///< The outer corner of pixel (0, 0) in mm, on the same modules.
  std::string geometry;        ///< The file of a table with each module's pitch and origin.
};

/// How the files of a run are read.
struct HitInputOptions {
  /// A table's own names for "module", "x", "y", "charge", "time" or "event". An empty name ignores
  /// that column, and "layer+ladder" makes the module's key of several columns.
  std::map<std::string, std::string> columns;
  /// A table's times are multiplied by this, and then rounded to ticks.
  std::optional<double> time_scale;
  /// The options for a Timepix's files.
  TimepixOptions timepix;
  /// The file of a table of gains, pedestals and dead or noisy pixels, for tables of hits.
  std::string gains;
  /// How those gains make charges.
  GainRule gain_rule = GainRule::plain;
  /// The pitch and origin of the modules.
  ModuleOptions modules;
};

/// Throws a SettingError that names the first option that makes no sense.
void validate(const HitInputOptions& options);

/// A hit as it was clustered: with its corrections, and in the layout's coordinates.
struct Hit {
  static constexpr std::int64_t no_cluster = -1;  ///< The label of a hit that is left out.
  static constexpr std::int64_t undecided = -2;   ///< The label before clustering; no sink sees it.

  std::uint64_t event = 0;         ///< Its event, or a Timepix's run.
  std::uint64_t module = 0;        ///< Its module, or a Timepix's chip.
  std::int64_t time = 0;           ///< Its time in ticks.
  double charge = 1;               ///< Its charge, or a Timepix's time over threshold.
  std::int32_t x = 0;              ///< Its column, or the nearest one to a fractional position.
  std::int32_t y = 0;              ///< Its row, likewise.
  std::int64_t label = undecided;  ///< The number of its cluster.
};

/// Calls `function(name, member)` for each column of a table of hits.
template <class Function>
void for_each_hit_column(Function function) {
  function("event", &Hit::event);
  function("module", &Hit::module);
  function("x", &Hit::x);
  function("y", &Hit::y);
  function("time", &Hit::time);
  function("charge", &Hit::charge);
  function("label", &Hit::label);
}

/// A trigger on an input of a Timepix's TDC. One that several chips repeat is given once.
struct Trigger {
  std::uint64_t event = 0;     ///< The run on whose clock it is.
  std::int64_t number = 0;     ///< Its place among that run's triggers on the same edge, from 0.
  double time = 0;             ///< Its time in ticks, to a sixth of a tick.
  std::int32_t count = 0;      ///< The TDC's own count of edges, which wraps at 4,096.
  std::int16_t input = 1;      ///< The TDC's input: 1 or 2.
  std::int16_t is_rising = 1;  ///< 1 for a rising edge, and 0 for a falling one.
};

/// Calls `function(name, member)` for each column of a table of triggers.
template <class Function>
void for_each_trigger_column(Function function) {
  function("event", &Trigger::event);
  function("input", &Trigger::input);
  function("is_rising", &Trigger::is_rising);
  function("number", &Trigger::number);
  function("time", &Trigger::time);
  function("count", &Trigger::count);
}

/// A pixel that fires by itself, in the layout's coordinates without the gap.
struct HotPixel {
  std::uint64_t module = 0;  ///< Its module or chip.
  std::int32_t x = 0;        ///< Its column.
  std::int32_t y = 0;        ///< Its row.
  double share = 0;          ///< The fraction of all clusters that it makes.
};

/// What an input states about its hits.
struct HitFacts {
  bool has_ticks = false;       ///< Whether the times are in a Timepix's ticks.
  bool has_triggers = false;    ///< Whether the format can hold triggers, which sinks then get.
  std::string charge_unit;      ///< The unit of the charges; empty if it is not known.
  std::optional<Shape> sensor;  ///< The pixels of one module, with the gap of a quad.
  /// The usual time between triggers in ns. In a Timepix's own files it is looked for before the
  /// run only if a sink needs times of flight.
  std::optional<double> trigger_period;
};

/// What a sink is told before the first cluster.
struct ClusterRunStart {
  ClusterSettings settings;        ///< The settings, with the window that is in effect.
  HitInputOptions input;           ///< How the input is read.
  bool is_timepix = false;         ///< Whether the input is a Timepix's own files or packets.
  std::vector<std::string> files;  ///< The names of the input's files.
  HitFacts facts;                  ///< What the input states.
  std::shared_ptr<const TrackerGeometry> geometry;  ///< The modules' geometry, if it was given.
  /// Passes a warning to all sinks. It may be called inside their own calls, while the run lasts.
  std::function<void(const std::string&)> warn = [](const std::string& /*message*/) {};
};

/// What a whole run has done.
struct ClusterSummary {
  std::int64_t hits = 0;           ///< The hits that were read.
  ClusterCounts counts;            ///< What became of them.
  std::int64_t triggers = 0;       ///< The triggers on the chosen edge, each counted once.
  std::int64_t other_packets = 0;  ///< A Timepix's words that are neither those triggers nor hits.
  bool is_damaged = false;         ///< Whether the sinks were told of any damage.
  bool was_stopped = false;        ///< Whether `Execution::stop` ended the run early.
  std::string device;              ///< The device that did the work.
  int threads = 0;                 ///< The threads that the run could use.
  double seconds = 0;              ///< The time that the run took.
  double seconds_for_input = 0;    ///< The part of that time spent waiting for the input.
  double seconds_for_output = 0;   ///< The part spent waiting for results and for the sinks.
  std::optional<TriggerEdge> trigger_edge;  ///< The edge that times of flight counted from.
  std::optional<double> trigger_period;     ///< The usual time between those triggers, in ns.
};

/// Receives a run's results, in order, on the calling thread. A span lasts only for the call.
class ClusterSink : public SinkBase {
 public:
  /// Whether the sink wants on_hits() to be called.
  [[nodiscard]] virtual bool needs_hits() const { return false; }

  /// Whether the sink wants on_triggers() to be called.
  [[nodiscard]] virtual bool needs_triggers() const { return false; }

  /// Whether an input without times of flight is to be refused before any work.
  [[nodiscard]] virtual bool needs_times_of_flight() const { return false; }

  /// Whether hot pixels are to be looked for in a table of hits. For a Timepix they always are.
  [[nodiscard]] virtual bool needs_hot_pixels() const { return false; }

  /// Is called first. If it throws, the run ends before any work.
  virtual void on_start(const ClusterRunStart& /*start*/) {}

  /// Gets the next clusters, in the order of their labels.
  virtual void on_clusters(std::span<const Cluster> /*clusters*/) {}

  /// Gets the next hits of the input with their labels, if any sink needs them.
  virtual void on_hits(std::span<const Hit> /*hits*/) {}

  /// Gets the next triggers on all four edges in order of time, if any sink needs them.
  virtual void on_triggers(std::span<const Trigger> /*triggers*/) {}

  /// Gets the hot pixels once, at the end. The hottest comes first.
  virtual void on_hot_pixels(std::span<const HotPixel> /*pixels*/) {}

  /// Gets the number of hits so far, and the share of the input that they are.
  virtual void on_progress(std::int64_t /*hits*/, double /*share*/) {}

  /// Is told that some hits were lost, or came too late for their clusters. The run goes on.
  virtual void on_damage(const std::string& /*message*/) {}

  /// Gets the summary, just before finish().
  virtual void on_summary(const ClusterSummary& /*summary*/) {}
};

/// Clusters `.tpx3`, `.raw` or `.t3pa` files, or tables of text or HDF5, in the order given. An
/// input may also be a folder, a template (`x_###.tpx3`) or a table in an HDF5 file
/// (`x.h5::/hits`).
ClusterSummary cluster_files(std::span<const std::string> inputs, const ClusterSettings& settings,
                             std::span<ClusterSink* const> sinks,
                             const HitInputOptions& options = {}, const Execution& execution = {});

/// Clusters the whole contents of a `.tpx3` file that lie in host memory.
ClusterSummary cluster_packets(std::span<const std::uint64_t> words,
                               const ClusterSettings& settings, std::span<ClusterSink* const> sinks,
                               const TimepixOptions& options = {}, const Execution& execution = {});

/// Clusters the bytes of a `.tpx3` file or stream as they come, in pieces of any size. The sinks
/// get the clusters of one pass over the whole, each once no later hit can join it. Use it and
/// destroy it on one thread.
class PacketClusterer {
 public:
  /// The sinks must outlive the clusterer. The device "auto" is the CPU.
  PacketClusterer(const ClusterSettings& settings, std::span<ClusterSink* const> sinks,
                  const TimepixOptions& options = {}, const Execution& execution = {});
  /// Takes over another's run.
  PacketClusterer(PacketClusterer&&) noexcept;
  PacketClusterer& operator=(PacketClusterer&&) noexcept;
  /// Abandons a run that was not finished. Its sinks are not finished either.
  ~PacketClusterer();

  /// Takes the next piece, which may end anywhere, even within a word.
  void add(std::span<const std::byte> piece);

  /// Gives the sinks the last clusters and finishes them. Nothing can be added afterwards.
  ClusterSummary finish();

 private:
  class [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

/// Opens a table of clusters. The end of the file's name chooses the format: `.csv` or `.h5`.
std::unique_ptr<ClusterSink> open_cluster_writer(const std::filesystem::path& path);

/// Opens a `.csv` or `.h5` table of hits with their labels.
std::unique_ptr<ClusterSink> open_hit_writer(const std::filesystem::path& path);

/// Opens a `.npy` file of one int32 label for each hit.
std::unique_ptr<ClusterSink> open_label_writer(const std::filesystem::path& path);

/// Opens a `.csv` table of the hot pixels, which `TimepixOptions::mask` can name.
std::unique_ptr<ClusterSink> open_hot_pixel_writer(const std::filesystem::path& path);

}  // namespace braggart
#pragma GCC visibility pop
