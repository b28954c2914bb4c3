/// What a run of hits is like as a whole, for `info` and the report.
#pragma once

#include <array>
#include <map>

#include "base/json.hpp"
#include "braggart/hit_files.hpp"

namespace braggart {

class HitSurvey : public ClusterSink {
 public:
  [[nodiscard]] bool needs_hits() const override { return true; }
  [[nodiscard]] bool needs_triggers() const override { return true; }
  [[nodiscard]] bool needs_hot_pixels() const override { return true; }

  void on_start(const ClusterRunStart& start) override { start_ = start; }
  void on_hits(std::span<const Hit> hits) override;
  void on_clusters(std::span<const Cluster> clusters) override;
  void on_triggers(std::span<const Trigger> triggers) override;
  void on_hot_pixels(std::span<const HotPixel> pixels) override {
    hot_pixels_.assign(pixels.begin(), pixels.end());
  }
  void on_summary(const ClusterSummary& summary) override { summary_ = summary; }

  /// The counts, the chips or modules, the span, the rates, the triggers and the hot pixels.
  [[nodiscard]] Json facts() const;

 protected:
  [[nodiscard]] const ClusterRunStart& start() const { return start_; }
  [[nodiscard]] const ClusterSummary& summary() const { return summary_; }
  [[nodiscard]] std::span<const HotPixel> hot_pixels() const { return hot_pixels_; }
  [[nodiscard]] std::size_t modules() const { return hits_by_module_.size(); }

 private:
  /// The time that some things cover. Each event has a clock of its own, so their spans add up.
  struct Coverage {
    std::int64_t count = 0;
    std::int64_t events = 0;  ///< One that comes again after another counts again.
    std::uint64_t event = 0;
    double first = 0;
    double last = 0;
    double earlier = 0;  ///< The spans of the events before the present one.

    void add(std::uint64_t of_event, double time);
    [[nodiscard]] double seconds() const {
      return (earlier + last - first) * timepix_tick_ns / 1e9;
    }
  };

  [[nodiscard]] Json trigger_facts() const;

  ClusterRunStart start_;
  ClusterSummary summary_;
  std::map<std::uint64_t, std::int64_t> hits_by_module_;
  Coverage clusters_;
  std::array<Coverage, 4> edges_;  ///< By TriggerEdge.
  std::vector<HotPixel> hot_pixels_;
};

}  // namespace braggart
