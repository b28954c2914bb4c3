// Runs over an input that is there from its start to its end, and so can be looked through first.

#include <algorithm>

#include "base/fail.hpp"
#include "hits/run/cluster_run.hpp"
#include "hits/run/run_start.hpp"
#include "hits/run/timepix_edge.hpp"

namespace braggart {
namespace {

bool any_needs_flights(std::span<ClusterSink* const> sinks) {
  return std::ranges::any_of(sinks, &ClusterSink::needs_times_of_flight);
}

/// Each call of `open` gives a reader at the start of the packets.
template <class Open>
ClusterSummary run_packets(ClusterRun& run, const Open& open, const TimepixOptions& options,
                           bool needs_flights, std::span<const std::string> warnings) {
  std::optional<TriggerEdge> edge = options.trigger;
  const auto choose_edge = [&] {
    if (!edge) edge = timepix::choose_edge(*open());  // which may read the whole input
    return *edge;
  };
  if (options.trigger) timepix::demand_edge(*open(), *options.trigger);
  std::optional<double> period;
  if (needs_flights) period = timepix::find_trigger_period(*open(), choose_edge());
  run.begin(period, choose_edge, warnings);
  run.take_all(*open());
  return run.finish();
}

}  // namespace

ClusterSummary cluster_files(std::span<const std::string> inputs, const ClusterSettings& settings,
                             std::span<ClusterSink* const> sinks, const HitInputOptions& options,
                             const Execution& execution) {
  const HitFiles files(inputs);
  ClusterRunStart start = start_of(settings, options, files.format, files.names);
  const TableFacts table =
      files.format == HitFormat::table ? facts_of_tables(files, options) : TableFacts();
  if (files.format == HitFormat::table) start.facts = static_cast<const HitFacts&>(table);
  if (table.has_ticks && !settings.window && settings.duplicates == Duplicates::keep)
    start.settings.window = timepix_window;
  if (any_needs_flights(sinks) && !start.facts.has_triggers && !table.has_flights)
    fail<SettingError>(
        "the input has neither triggers nor a column time_of_flight, so its clusters have no times "
        "of flight for a spectrum or a stack");
  if (any_needs_flights(sinks) && table.has_flights && !links_by_distance(settings))
    fail<SettingError>("a table's times of flight are used only with {} or {}", option("radius"),
                       option("reach"));

  ClusterRun run(std::move(start), sinks, execution, files.bytes_before.back());
  if (files.format == HitFormat::packets)
    return run_packets(
        run, [&] { return run.open(files); }, options.timepix, any_needs_flights(sinks),
        files.warnings);
  const std::unique_ptr<HitReader> reader = run.open(files);
  run.begin(table.trigger_period, nullptr, files.warnings);
  run.take_all(*reader);
  return run.finish();
}

ClusterSummary cluster_packets(std::span<const std::uint64_t> words,
                               const ClusterSettings& settings, std::span<ClusterSink* const> sinks,
                               const TimepixOptions& options, const Execution& execution) {
  const std::string name = "the data";
  ClusterRun run(start_of(settings, {.timepix = options}, HitFormat::packets, {&name, 1}), sinks,
                 execution, words.size_bytes());
  return run_packets(run, [&] { return run.open(words); }, options, any_needs_flights(sinks), {});
}

}  // namespace braggart
