#include "commands/run_report.hpp"

#include <fmt/ranges.h>

#include "braggart/system.hpp"
#include "options/defaults.hpp"
#include "options/find.hpp"

namespace braggart::commands {
namespace {

constexpr std::string_view next_line = "\n           ";

/// The settings in effect, as the options that give them.
std::string format_settings(const Settings& given, const Detector& detector) {
  constexpr std::size_t width = 88;
  Settings settings = with_defaults(given, detector);
  const options::Usage usage{.settings = settings};
  const Json values = values_of(options::threshold_options(settings), &usage);
  std::vector<std::string> lines;
  for (const auto& [name, value] : values.items()) {
    if (value.is_null() || value == false) continue;
    const std::string words =
        option(name) + (value.is_boolean() ? "" : ' ' + options::typed_text(value));
    if (lines.empty() || lines.back().size() + words.size() >= width) {
      lines.push_back(words);
    } else {
      lines.back() += ' ' + words;
    }
  }
  return fmt::to_string(fmt::join(lines, next_line));
}

std::string format_view(const CrystalView& view, std::string_view scan) {
  std::string text =
      fmt::format("           {}best image {} of {}", scan, view.best.image, view.best.file);
  for (const MotorPosition& motor : view.motors) {
    text += fmt::format("{}{} {:.2f}",
                        &motor == view.motors.data() ? "; motors in micrometres: " : ", ",
                        motor.name, motor.micrometres);
  }
  return text + '\n';
}

}  // namespace

void RunReport::on_frame(const FrameRecord& record) {
  inputs.add(record.name);
  if (!detector) detector = record.header.detector;
  hits += record.hit ? 1 : 0;
  if (scan) scan->add(record);
  if (indexing) indexing->add(record);
}

void RunReport::on_start(const RunStart& start) {
  warn = start.warn;
  if (start.settings.indexing) indexing.emplace();
}

void RunReport::on_summary(const Summary& run) {
  if (!scan || run.frames >= scan->grid().frames()) return;
  warn(
      fmt::format("{} takes {} frames, but there are {}. The scan is taken as aborted, and the "
                  "cells that are left over as missing",
                  option("grid"), scan->grid().frames(), run.frames));
}

void RunReport::on_spots(const std::shared_ptr<const SpotList>& list) {
  if (indexing) indexing->add(*list);
}

void InputNames::add(const FrameName& name) {
  constexpr std::size_t most_listed = 5;
  if (std::exchange(series_, name.series) == name.series) {
    if (unlisted_ == 0) listed_.back().second = name.file;
  } else if (listed_.size() < most_listed) {
    listed_.emplace_back(name.file, name.file);
  } else {
    ++unlisted_;
  }
}

std::vector<std::string> InputNames::lines() const {
  std::vector<std::string> lines;
  lines.reserve(listed_.size() + 1);
  for (const auto& [first, last] : listed_)
    lines.push_back(first == last ? first : fmt::format("{} to {}", first, last));
  if (unlisted_ > 0) lines.push_back(fmt::format("and {} more files or series", unlisted_));
  return lines;
}

std::string format_summary(const RunReport& report, const Settings& settings) {
  const Summary& summary = report.summary;
  const SpotCounts& spots = summary.spots;
  return fmt::format(
      "braggart   {}\n"
      "input      {}\n"
      "settings   {}\n"
      "frames     {}{}\n"
      "hits       {}, with {} or more spots each\n"
      "pixels     {} strong, {} saturated\n"
      "spots      {} (of {}: {} too small, {} too large, {} off centre{})\n"
      "rate       {:.1f} frames/s ({:.3f} s)\n"
      "back end   {}, {} thread{}\n",
      version(), fmt::join(report.inputs.lines(), next_line),
      format_settings(settings, *report.detector), summary.frames,
      summary.failed_frames > 0
          ? fmt::format(", of which {} could not be used", summary.failed_frames)
          : "",
      report.hits, settings.min_spots, summary.pixels.strong, summary.pixels.saturated, spots.kept,
      spots.extracted(), spots.too_small, spots.too_large, spots.off_centre,
      (spots.too_weak > 0 ? fmt::format(", {} too weak", spots.too_weak) : "") +
          (spots.on_ice > 0 ? fmt::format(", {} on ice", spots.on_ice) : ""),
      static_cast<double>(summary.frames) / summary.seconds, summary.seconds, summary.device,
      summary.threads, summary.threads == 1 ? "" : "s");
}

std::string format_timings(const Summary& summary) {
  const StageTimes& times = summary.times;
  std::string text = fmt::format("{:<10} {:>10} {:>12}\n", "stage", "seconds", "us per frame");
  const auto add = [&](std::string_view stage, double seconds) {
    text += fmt::format("{:<10} {:>10.3f} {:>12.1f}\n", stage, seconds,
                        1e6 * seconds / static_cast<double>(summary.frames));
  };
  add("read", times.read);
  if (times.upload > 0) add("upload", times.upload);
  add("decode", times.decode);
  add("threshold", times.threshold);
  add("label", times.label);
  if (times.download > 0) add("download", times.download);
  add("join", times.join);
  if (times.index > 0) add("index", times.index);
  add("write", times.write);
  add("elapsed", summary.seconds);
  return text;
}

std::string format_crystals(const Grid& grid, std::span<const Crystal> crystals) {
  if (crystals.empty()) return "crystals   no crystal found\n";
  constexpr std::size_t most_listed = 10;
  const Vec3 step = grid.step.value_or(Vec3{1, 1, 1});
  const auto lengths = [&](double x, double y, double z) {
    std::vector all{x * step.x, y * step.y, z * step.z};
    all.resize(grid.nz > 0 ? 3 : 2);
    return all;
  };
  std::string text = fmt::format(
      "crystals   {}, in {}{}\n", crystals.size(), grid.step ? "micrometres" : "cells",
      crystals.size() > most_listed ? fmt::format("; {} lists them all", option("centring")) : "");
  for (int rank = 1; const auto& [centre, begin, end, peak, cells, total, views] :
                     crystals.first(std::min(crystals.size(), most_listed))) {
    text += fmt::format(
        "  rank {:<3} centre {:.2f}, size {:g}, {} cell{}, total {:.0f}\n", rank++,
        fmt::join(lengths(centre.x, centre.y, centre.z), " "),
        fmt::join(lengths(end.x - begin.x, end.y - begin.y, static_cast<double>(end.z - begin.z)),
                  " x "),
        cells, cells == 1 ? "" : "s", total);
    for (std::size_t i = 0; i < views.size(); ++i)
      text += format_view(views[i], views.size() > 1 ? fmt::format("scan {}: ", i + 1) : "");
  }
  return text;
}

}  // namespace braggart::commands
