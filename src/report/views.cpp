#include "report/views.hpp"

#include <algorithm>

#include "analysis/spot_figures.hpp"
#include "base/portable.hpp"
#include "report/picture/frame_picture.hpp"
#include "report/picture/rings.hpp"
#include "report/picture_view.hpp"

namespace braggart::report {
namespace {

/// Each ring has lines of x, y, x, y...
Json rings_of(const Detector& detector) {
  Json rings = Json::array();
  for (const double d : round_resolutions(detector)) {
    Json lines = Json::array();
    for (const std::vector<Vec2>& line : trace_ring(detector, d)) {
      Json& numbers = lines.emplace_back();
      for (const auto [x, y] : line) {
        numbers.push_back(rounded(x));
        numbers.push_back(rounded(y));
      }
    }
    rings.push_back({{"d", rounded(d)}, {"lines", lines}});
  }
  return rings;
}

/// The strongest, each as x, y, intensity and resolution.
Json spots_of(const FrameRecord& record) {
  constexpr std::size_t most_spots = 10'000;
  const SpotFigures figures(*record.header.detector);
  std::vector<const Spot*> spots(record.kept_spots.size());
  std::ranges::transform(record.kept_spots, spots.begin(), [](const Spot& spot) { return &spot; });
  std::ranges::stable_sort(spots, std::greater(), &Spot::sum);
  spots.resize(std::min(spots.size(), most_spots));
  const Assembly assembly(*record.header.detector);
  Json rows = Json::array();
  for (const Spot* spot : spots) {
    const Vec3 centre = centroid(*spot);
    const Vec2 place = assembly.place(spot->panel, {centre.x, centre.y});
    rows.push_back({rounded(place.x), rounded(place.y), std::llround(figures.intensity(*spot)),
                    rounded(figures.resolution(*spot, centre).value_or(0))});
  }
  return rows;
}

}  // namespace

Json frame_view(const FrameRecord& record, const Settings& settings) {
  const FramePicture drawing = draw_frame(record, settings);
  const Detector& detector = *record.header.detector;
  Json view = picture_view(drawing.picture, Assembly(detector).shape());
  const auto in_counts = [&](std::int64_t value) {
    return drawing.step == 1 ? Json(value)
                             : Json(rounded(static_cast<double>(value) * drawing.step));
  };
  view.update({{"frame", record.frame},
               {"image", record.name.image},
               {"file", shortened(record.name.file)},
               {"greys", {in_counts(drawing.white), in_counts(drawing.black)}},
               {"rings", rings_of(detector)},
               {"count", record.spots.kept},
               {"spots", spots_of(record)}});
  return view;
}

Powder::Powder(std::shared_ptr<const Detector> detector)
    : detector_(std::move(detector)),
      assembly_(*detector_),
      bin_(ceil_div(std::max(assembly_.shape().width, assembly_.shape().height), 600)),
      width_(ceil_div(assembly_.shape().width, bin_)),
      counts_(static_cast<std::size_t>(width_) * ceil_div(assembly_.shape().height, bin_)) {}

void Powder::add(const SpotList& list) {
  if (list.detector->shape != detector_->shape ||
      list.detector->panels.size() != detector_->panels.size())
    return;
  spots_ += list.spots.size();
  for (const Spot& spot : list.spots) {
    const Vec2 place = assembly_.place(spot.panel, {spot.peak.x + 0.5, spot.peak.y + 0.5});
    // A spot from a table may have its centroid just off the panel.
    const auto x = static_cast<int>(std::clamp<double>(place.x, 0, assembly_.shape().width - 1));
    const auto y = static_cast<int>(std::clamp<double>(place.y, 0, assembly_.shape().height - 1));
    ++counts_[y / bin_ * width_ + x / bin_];
  }
}

Json Powder::view() const {
  Json view = density_view(counts_, assembly_.shape(), bin_);
  view.update({{"rings", rings_of(*detector_)}, {"count", spots_}});
  return view;
}

}  // namespace braggart::report
