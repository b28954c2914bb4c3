#include "commands/cluster.hpp"

#include "command.hpp"
#include "hits/outputs/names.hpp"
#include "options/cluster.hpp"
#include "signals.hpp"
#include "terminal.hpp"

namespace braggart::cli {
namespace {

std::string format_summary(const ClusterSummary& summary) {
  const ClusterCounts& counts = summary.counts;
  std::string text = fmt::format("Hits:       {}\nClusters:   {}\n", summary.hits, counts.clusters);
  for (const auto& [name, count, meaning] :
       {std::tuple("Left out:", counts.unlabelled, " hits are invalid, masked, dropped or cut"),
        {"Duplicates:", counts.duplicates, " hits share their pixel with another"},
        {"Triggers:", summary.triggers, ""},
        {"Skipped:", summary.other_packets, " other packets"}}) {
    if (count > 0) text += fmt::format("{:<12}{}{}\n", name, count, meaning);
  }
  return text + fmt::format("Time:       {:.3f} s, {:.3g} hits per second, on {}\n",
                            summary.seconds, static_cast<double>(summary.hits) / summary.seconds,
                            summary.device);
}

Status cluster(options::ClusterRequest& request) {
  const ModuleOptions& modules = request.input.modules;
  if ((modules.pitch || !modules.geometry.empty()) &&
      std::ranges::none_of(request.outputs, is_table_name))
    fail<SettingError>(
        "{} and {} add columns to a .csv or .h5 table, which this run does not write",
        option("pitch"), option("geometry"));
  request.execution.stop = catch_interrupts();
  HitConsole console;
  const ClusterSummary summary = commands::cluster(request, console);
  print(format_summary(summary));
  return summary.is_damaged || summary.was_stopped ? Status::incomplete : Status::done;
}

}  // namespace

Command cluster_command() {
  const auto request = std::make_shared<options::ClusterRequest>();
  return {
      .name = "cluster",
      .description =
          "Cluster the hits of a tracker or a Timepix, and make images and spectra of them",
      .operands = {.help =
                       ".tpx3, .raw, .t3pa, CSV or HDF5 files, folders or templates (x_###.tpx3)",
                   .words = &request->inputs},
      .table = cluster_options(*request),
      .run = [request](Given) { return cluster(*request); }};
}

}  // namespace braggart::cli
