/// `cluster` as the command line and Python offer it: from a request to its outputs.
#pragma once

#include "base/json.hpp"
#include "options/requests.hpp"

namespace braggart::commands {

/// Throws if the window has a unit, though the length of the hits' ticks is not known.
void check_window(const options::ClusterRequest& request, bool has_ticks);

/// Throws if an output is one of these inputs or another file that the request reads, or if an
/// option is for an output that the request lacks.
std::vector<std::unique_ptr<ClusterSink>> open_cluster_outputs(
    const options::ClusterRequest& request, std::vector<std::string> inputs);

/// `own` is the front end's sink.
ClusterSummary cluster(const options::ClusterRequest& request, ClusterSink& own);

/// Whether `info` is to take the inputs for hits, and not for frames.
bool are_hit_files(std::span<const std::string> inputs);

/// Reads the whole input, and gives its chips, span, rates, triggers and hot pixels.
Json describe_hits(std::span<const std::string> inputs, ClusterSink& own);

}  // namespace braggart::commands
