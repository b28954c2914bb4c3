/// Hits for tests and benchmarks, and the slow, obvious way to cluster them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "braggart/hit_files.hpp"

namespace braggart::test {

using Hits = std::vector<Hit>;

inline constexpr std::uint64_t cms_invalid_module = 9999;
inline constexpr std::uint32_t cms_modules = 1856;

/// Pass 0 to 4 of the test pattern of CMS's clusterizer.
Hits cms_pattern(int pass);

ClusterSettings cms_settings(bool with_cut);

/// Everything that a call can give.
struct Clustering {
  std::vector<std::int32_t> labels;
  std::vector<Cluster> clusters;
  ClusterCounts counts;
  std::vector<std::uint32_t> module_starts;
  std::vector<std::uint32_t> module_ids;
  std::vector<std::uint32_t> module_clusters;
  std::vector<std::uint32_t> offsets;
  std::vector<std::int32_t> module_labels;
};

struct TableSize {
  std::uint32_t modules = 0;
  std::uint32_t events = 1;
};

/// Without the charges.
HitArrays arrays_of(const Hits& hits);

/// Whole charges go in as integers.
Clustering cluster(Clusterer& clusterer, const Hits& hits, TableSize tables = {});

/// Everything that a run on one file sends its sinks.
struct ClusteredFile final : ClusterSink {
  Clustering all;
  Hits hits;
  ClusterSummary summary;

  ClusteredFile(const std::string& path, const ClusterSettings& settings,
                const HitInputOptions& options, const Execution& execution) {
    summary =
        cluster_files({&path, 1}, settings, std::array<ClusterSink*, 1>{this}, options, execution);
    all.counts = summary.counts;
    for (const Hit& hit : hits) all.labels.push_back(static_cast<int>(hit.label));
  }

  [[nodiscard]] bool needs_hits() const override { return true; }
  void on_clusters(std::span<const Cluster> more) override {
    all.clusters.insert(all.clusters.end(), more.begin(), more.end());
  }
  void on_hits(std::span<const Hit> more) override {
    hits.insert(hits.end(), more.begin(), more.end());
  }
};

namespace reference {

/// Tries every pair of hits on a module.
Clustering cluster(const Hits& hits, const ClusterSettings& settings, TableSize tables = {});

}  // namespace reference
}  // namespace braggart::test
