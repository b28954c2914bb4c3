// The report on a run of hits, on the page that the report on spots uses too.

#include <algorithm>

#include "base/fail.hpp"
#include "braggart/hit_histograms.hpp"
#include "braggart/system.hpp"
#include "formats/settings_json.hpp"
#include "hits/outputs/count_stack.hpp"
#include "hits/outputs/survey.hpp"
#include "hits/run/hot_pixels.hpp"
#include "report/growing_histogram.hpp"
#include "report/page.hpp"
#include "report/picture_view.hpp"

namespace braggart {
namespace {

using report::GrowingHistogram;

class HitReport final : public HitSurvey {
 public:
  explicit HitReport(const std::filesystem::path& path) : file_(path) {}

  void on_start(const ClusterRunStart& start) override {
    HitSurvey::on_start(start);
    if (start.is_timepix) map_ = CountStack(start.facts.sensor, 0, 1, 1);
  }

  void on_hits(std::span<const Hit> hits) override {
    HitSurvey::on_hits(hits);
    const int gap = start().input.timepix.gap;
    for (const Hit& hit : hits) {
      if (hit.module == start().settings.invalid_module) continue;
      map_.add(start().is_timepix ? hit.module : 0, 0, timepix::with_gap(hit.x, gap),
               timepix::with_gap(hit.y, gap));
    }
  }

  void on_clusters(std::span<const Cluster> clusters) override {
    HitSurvey::on_clusters(clusters);
    for (const Cluster& cluster : clusters) {
      sizes_.add(cluster.size);
      charges_.add(cluster.charge);
      if (!std::isnan(cluster.time_of_flight)) flights_.add(cluster.time_of_flight);
      course_.add(start().facts.has_ticks ? ticks_into_run(cluster)
                                          : static_cast<double>(cluster.event));
      clustered_hits_ += cluster.size;
      lone_hits_ += cluster.size == 1 ? 1 : 0;
    }
  }

  void on_warning(const std::string& message) override {
    if (warnings_.size() < report::most_warnings) warnings_.push_back(report::shortened(message));
  }
  void on_damage(const std::string& message) override { on_warning(message); }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override {
    const HitFacts& input = start().facts;
    if (start().is_timepix) map_.add_absent_chips();
    Json map = report::density_view(map_.page(0), map_.shape());
    map["outside"] = map_.outside();
    Json json = facts();
    // A script's numbers cannot hold every module's key.
    for (Json& pixel : json["hottest_pixels"]) pixel.front() = pixel.front().dump();
    json.update({{"kind", "hits"},
                 {"file", report::shortened(start().files.front())},
                 {"version", version()},
                 {"device", report::shortened(summary().device)},
                 {"seconds", summary().seconds},
                 {"clustered_hits", clustered_hits_},
                 {"charge_unit", input.charge_unit},
                 {"map", map},
                 {"sizes", sizes_.json(1, true)},
                 {"charges", charges_.json(1, true)},
                 {"flights", flights_.json(1e-3, false)},
                 {"course", course_.json(input.has_ticks ? timepix_tick_ns / 1e9 : 1, false)},
                 {"advice", advice()},
                 {"warnings", warnings_},
                 {"settings", report::settings_table(settings_json(start()))}});
    report::write_page(file_, json);
  }

 private:
  /// Runs have clocks of their own, so each is put where the one before ended.
  double ticks_into_run(const Cluster& cluster) {
    const auto time = static_cast<double>(cluster.time);
    if (std::exchange(run_, cluster.event) != cluster.event) shift_ = latest_ - time;
    latest_ = std::max(latest_, time + shift_);
    return std::max(time + shift_, 0.0);
  }

  [[nodiscard]] Json advice() const {
    Json advice = Json::array();
    const auto advise = [&](bool applies, std::string_view topic, const std::string& text) {
      if (applies) advice.push_back(Json::array({topic, text + '.'}));
    };
    const ClusterSummary& run = summary();
    const std::int64_t clusters = run.counts.clusters;
    const std::string hot = describe_hot_pixels(hot_pixels(), start());
    advise(run.is_damaged, "Damage",
           "some of the data were lost or came too late; see the warnings");
    advise(!hot.empty(), "Hot pixels", hot);
    advise(start().facts.has_triggers && run.triggers == 0, "No triggers",
           "the data have none, so there are no times of flight. Check the cable to the TDC input");
    advise(
        start().is_timepix && modules() == timepix::quad_chips, "Four chips",
        fmt::format("each is clustered by itself. If they are one quad, {} quad joins the clusters "
                    "that cross from chip to chip",
                    option("layout")));
    advise(2 * run.counts.unlabelled > run.hits, "Hits left out",
           fmt::format("the mask and the cuts leave out {} of the {} hits", run.counts.unlabelled,
                       run.hits));
    advise(
        clusters > 100 && 10 * lone_hits_ > 9 * clusters && hot.empty() && start().settings.window,
        "Lone hits",
        fmt::format("nine in ten clusters are one hit. If larger ones are expected, lengthen {}",
                    option("window")));
    advise(clusters > 0 && clustered_hits_ > 1000 * clusters, "Pile-up",
           fmt::format("a cluster has {} hits on average, so many may have run together. Give a "
                       "shorter {}, or lower the rate",
                       clustered_hits_ / std::max<std::int64_t>(clusters, 1), option("window")));
    return advice;
  }

  static constexpr int longest_map_side = 4096;

  ReplacingFile file_;
  CountStack map_{std::nullopt, longest_map_side, 1, 1};  ///< A table's modules share one.
  GrowingHistogram sizes_;
  GrowingHistogram charges_;
  GrowingHistogram flights_;
  GrowingHistogram course_;  ///< By time, or by event if the times have no known unit.
  std::optional<std::uint64_t> run_;
  double shift_ = 0;
  double latest_ = 0;
  std::int64_t clustered_hits_ = 0;
  std::int64_t lone_hits_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<ClusterSink> open_hit_report(const std::filesystem::path& path) {
  return std::make_unique<HitReport>(path);
}

}  // namespace braggart
