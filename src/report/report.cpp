// The report is a fixed page and one JSON object, from which the page's scripts draw it. Every part
// of that object has a limit, and together they stay under 10 MB.

#include <fmt/format.h>

#include <future>

#include "analysis/mean_profile.hpp"
#include "analysis/verdicts/coverage.hpp"
#include "base/parallel.hpp"
#include "braggart/system.hpp"
#include "formats/settings_json.hpp"
#include "formats/writers.hpp"
#include "io/output_file.hpp"
#include "report/advice.hpp"
#include "report/charts.hpp"
#include "report/exhibits.hpp"
#include "report/lattices.hpp"
#include "report/page.hpp"
#include "report/views.hpp"

namespace braggart {
namespace report {
namespace {

Json times_table(const StageTimes& times) {
  return {{"read", times.read},           {"upload", times.upload}, {"decode", times.decode},
          {"threshold", times.threshold}, {"label", times.label},   {"download", times.download},
          {"join", times.join},           {"index", times.index},   {"write", times.write}};
}

class Report final : public Sink {
 public:
  Report(const std::filesystem::path& path, const std::optional<Grid>& grid) : file_(path) {
    if (grid) scan_.emplace(*grid);
  }

  [[nodiscard]] Needs needs() const override {
    return {.kept_spots = scan_.has_value(), .samples = true};
  }
  [[nodiscard]] bool wants_data(const FrameRecord& record) const override {
    return exhibits_.wants(record);
  }

  void on_start(const RunStart& start) override { run_ = start; }

  void on_frame(const FrameRecord& record) override {
    trends_.add(record);
    indexing_.add(record);
    if (scan_) scan_->add(record);
    if (!record.error.empty()) {
      if (++failures_ <= most_warnings / 2)
        on_warning(
            fmt::format("{}, image {}: {}", record.name.file, record.name.image, record.error));
      return;
    }
    if (!powder_) {
      first_ = {.name = record.name, .header = record.header};
      powder_.emplace(record.header.detector);
    }
    if (!few_pixels_ && record.pixels.valid >= 0 && has_few_pixels(record))
      few_pixels_ = few_pixels_warning(record, run_.settings);
    exhibits_.add(record);
    if (record.profile) {
      add_profile(*record.profile, profile_);
      ++profiles_;
    }
    if (record.has_strong_runs) hot_pixels_.add(record);
  }

  void on_spots(const std::shared_ptr<const SpotList>& list) override {
    if (powder_) powder_->add(*list);
    if (run_.settings.indexing) indexing_.add(*list);
  }

  void on_warning(const std::string& message) override {
    if (warnings_.size() < most_warnings) warnings_.push_back(shortened(message));
  }

  void on_summary(const Summary& summary) override { summary_ = summary; }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override {
    if (!powder_) return;
    auto frames = std::async(std::launch::async, &Report::frame_views, this);
    const Detector& detector = *first_.header.detector;
    const Figures total = trends_.total();
    Json report{
        {"version", version()},
        {"file", shortened(first_.name.file)},
        {"detector", shortened(detector.name)},
        {"format", first_.header.format},
        {"frames", summary_.frames},
        {"spots", summary_.spots.kept},
        {"median_spots", trends_.median_spots()},
        {"is_rotation", !scan_ && trends_.is_rotation()},
        {"hits", total.hits.sum},
        {"hit_rate", total.hits.mean()},
        {"resolution", total.resolution.mean()},
        {"ice", total.ice.mean()},
        {"iced", total.iced.mean()},
        {"device", shortened(summary_.device)},
        {"threads", summary_.threads},
        {"seconds", summary_.seconds},
        {"times", times_table(summary_.times)},
        {"settings", settings_table(settings_json(run_, detector))},
        {"warnings", warnings_},
        {"advice", advice_on({summary_, total, hot_pixels_, few_pixels_, run_.settings, detector})},
        {"trends", trends_.json()},
        {"profiles", profiles_},
        {"profile", profile_chart(profile_)},
        {"powder", powder_->view()},
        {"grid", scan_ ? grid_chart(*scan_) : Json()}};
    if (run_.settings.indexing)
      report["indexing"] = lattice_charts(indexing_, *run_.settings.indexing);
    report.update(frames.get());
    write_page(file_, report);
  }

 private:
  /// A frame in several roles is drawn once.
  [[nodiscard]] Json frame_views() const {
    std::vector<const FrameRecord*> shown;
    Json roles;
    for (const FrameRecord* record : exhibits_.choose(trends_.median_spots())) {
      if (!record->data) return Json::object();  // the spots come without their frames
      const auto place = std::ranges::find(shown, record->frame, &FrameRecord::frame);
      roles.push_back(place - shown.begin());
      if (place == shown.end()) shown.push_back(record);
    }
    std::vector<Json> views(shown.size());
    in_parts(shown.size(), 1, summary_.threads, [&](std::size_t index, std::size_t /*end*/) {
      views[index] = frame_view(*shown[index], run_.settings);
      if (run_.settings.indexing)
        views[index]["predictions"] = predictions_on(*shown[index], indexing_);
    });
    return {{"roles", roles}, {"views", views}};
  }

  ReplacingFile file_;
  RunStart run_;
  Summary summary_;
  FrameRecord first_;
  std::vector<std::string> warnings_;
  std::size_t failures_ = 0;
  Trends trends_;
  crystal::IndexTally indexing_;
  Exhibits exhibits_;
  Profile profile_;
  std::size_t profiles_ = 0;
  HotPixels hot_pixels_;
  std::optional<std::string> few_pixels_;
  std::optional<Powder> powder_;
  std::optional<GridScan> scan_;
};

}  // namespace
}  // namespace report

std::unique_ptr<Sink> open_report(const std::filesystem::path& path,
                                  const std::optional<Grid>& grid) {
  return std::make_unique<report::Report>(path, grid);
}

}  // namespace braggart
