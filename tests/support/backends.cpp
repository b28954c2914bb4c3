#include "support/backends.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "analysis/spots.hpp"
#include "pipeline/devices.hpp"

namespace braggart {

std::ostream& operator<<(std::ostream& out, const Spot& spot) {
  return out << fmt::format(
             "{{panel {}, {} pixels, sums {} {} {} {}, peak {} at {} {} {}, box {} {} {} to {} {} "
             "{}, saturated {}}}",
             spot.panel, spot.pixels, spot.sum, spot.sum_x, spot.sum_y, spot.sum_z, spot.peak_value,
             spot.peak.x, spot.peak.y, spot.peak.z, spot.begin.x, spot.begin.y, spot.begin.z,
             spot.end.x, spot.end.y, spot.end.z, spot.saturated);
}

std::ostream& operator<<(std::ostream& out, const PixelCounts& counts) {
  return out << fmt::format("{{{} valid, {} saturated, {} strong}}", counts.valid, counts.saturated,
                            counts.strong);
}

}  // namespace braggart

namespace braggart::test {

void EveryDevice::SetUp() {
  static const GpuSupport support = gpu_support();
  if (GetParam() == "cuda" && support.gpus.empty()) {
    const char* required = std::getenv("BRAGGART_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << support.problem;
    GTEST_SKIP() << support.problem;
  }
}

void EveryBackend::SetUp() {
  EveryDevice::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  engine_ = Devices({.device = GetParam()}, 1).make_engine(0);
}

FrameResult EveryBackend::find(const EncodedFrame& frame, const Plan& plan) const {
  StageTimes times;
  return engine_->find({&frame, 1}, plan, times).at(0);
}

Pixels EveryBackend::decode(const EncodedFrame& frame) const {
  Image image;
  engine_->decode(frame, rows_in(image, frame));
  return pixels_of(image.view());
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names{"cuda"};
  for (const std::string& simd : simd_targets()) names.push_back("cpu:" + simd);
  return names;
}

std::string test_name(const testing::TestParamInfo<std::string>& info) {
  return info.param.substr(info.param.find(':') + 1);
}

Plan plan_for(const Detector& detector, const Settings& settings) {
  Planner planner(settings);
  return planner.plan(planner.amend(std::make_shared<Detector>(detector)));
}

Flags strong_pixels(const FrameResult& result, const Layout& layout) {
  Flags strong(layout.frame);
  for (const Run& run : result.runs) {
    const PanelSlot& panel = layout.panels.at(result.components.at(run.component).panel);
    const int y = panel.area.y0 + static_cast<int>(run.row) - panel.first_row;
    strong.fill({panel.area.x0 + run.begin, y, panel.area.x0 + run.end, y + 1}, 1);
  }
  return strong;
}

std::vector<Spot> spots_of(const FrameResult& result) {
  std::vector<Spot> spots;
  spots.reserve(result.components.size());
  for (const Component& component : result.components) spots.push_back(spot_from(component, 0));
  return spots;
}

std::vector<Spot> peaks_of(const FrameResult& result, const Layout& layout) {
  std::vector<Spot> peaks;
  for (std::size_t i = 0; const Spot& spot : spots_from(result, layout, 0)) {
    if (result.verdicts.at(i++).is_peak) peaks.push_back(spot);
  }
  return peaks;
}

}  // namespace braggart::test
