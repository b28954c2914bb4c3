#include "report/views.hpp"

#include <algorithm>
#include <numbers>

#include "analysis/spot_figures.hpp"
#include "base/portable.hpp"
#include "base/text.hpp"
#include "report/picture/frame_picture.hpp"

namespace braggart::report {
namespace {

/// Where a cone of rays about the beam meets the panels, as lines of x, y, x, y...
Json trace_ring(const Detector& detector, double d) {
  constexpr int steps = 360;
  const double angle = 2 * std::asin(detector.geometry.wavelength.value_or(0) / (2 * d));
  const Assembly assembly(detector);
  Json lines = Json::array();
  for (std::size_t panel = 0; panel < detector.panels.size(); ++panel) {
    const Scattering scattering(detector, panel);
    const Rect& area = detector.panels[panel].area;
    bool is_drawing = false;
    for (int step = 0; step <= steps; ++step) {
      const double turn = 2 * std::numbers::pi * step / steps;
      const Vec3 ray{std::sin(angle) * std::cos(turn), std::sin(angle) * std::sin(turn),
                     -std::cos(angle)};
      const auto [x, y] = scattering.position_of(ray).value_or(Vec2{-1, -1});
      const bool is_inside =
          x >= 0 && y >= 0 && x <= area.shape().width && y <= area.shape().height;
      if (is_inside && !is_drawing) lines.emplace_back();
      is_drawing = is_inside;
      if (!is_inside) continue;
      const Vec2 place = assembly.place(panel, {x, y});
      lines.back().push_back(rounded(place.x));
      lines.back().push_back(rounded(place.y));
    }
  }
  return lines;
}

/// A few at round resolutions, evenly out to the furthest corner.
Json rings_of(const Detector& detector) {
  Json rings = Json::array();
  if (!has_geometry(detector)) return rings;
  double finest = INFINITY;
  for (std::size_t panel = 0; panel < detector.panels.size(); ++panel) {
    const Scattering scattering(detector, panel);
    const auto [width, height] = detector.panels[panel].area.shape();
    for (const double x : {0, width}) {
      for (const double y : {0, height}) finest = std::min(finest, scattering.resolution({x, y}));
    }
  }
  for (const double share : {0.18, 0.36, 0.54, 0.72, 0.9}) {
    const double scale = std::pow(10, 1 - std::floor(std::log10(finest / share)));
    const double d = std::ceil(finest / share * scale) / scale;
    rings.push_back({{"d", rounded(d)}, {"lines", trace_ring(detector, d)}});
  }
  return rings;
}

/// Roughly, from a few of its rows.
std::size_t png_size_of(const Picture& picture) {
  constexpr int step = 32;
  const auto [width, height] = picture.shape;
  Picture sample({width, ceil_div(height, step)}, 1);
  for (std::ptrdiff_t y = 0; y < sample.shape.height; ++y)
    std::copy_n(&picture.inks[y * step * width], width, &sample.inks[y * width]);
  return sample.png().size() * height / sample.shape.height;
}

/// Noise does not compress, so a picture is binned until it fits.
Json view_of(const Picture& picture, const Detector& detector) {
  constexpr std::size_t most_pixels = 6'500'000;
  constexpr std::size_t most_bytes = 1'650'000;
  for (int factor = 1;; ++factor) {
    if (picture.shape.pixels() > most_pixels * factor * factor) continue;
    const Picture binned = picture.binned(factor);
    if (png_size_of(binned) > most_bytes) continue;
    const std::string png = binned.png();
    if (png.size() > most_bytes) continue;
    const Shape shape = Assembly(detector).shape();
    return {{"width", shape.width},
            {"height", shape.height},
            {"bin", binned.bin},
            {"png", base64(std::as_bytes(std::span(png)))},
            {"rings", rings_of(detector)}};
  }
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
  Json view = view_of(drawing.picture, *record.header.detector);
  const auto in_counts = [&](std::int64_t value) {
    return drawing.step == 1 ? Json(value)
                             : Json(rounded(static_cast<double>(value) * drawing.step));
  };
  view.update({{"frame", record.frame},
               {"image", record.name.image},
               {"file", shortened(record.name.file)},
               {"greys", {in_counts(drawing.white), in_counts(drawing.black)}},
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
  // Black is set by the common bins, as a hot pixel would turn all the others white.
  std::vector<std::uint32_t> filled;
  std::ranges::remove_copy(counts_, std::back_inserter(filled), 0);
  std::ranges::sort(filled);
  const std::uint32_t black = filled.empty() ? 1 : filled[filled.size() * 95 / 100];
  Picture picture(assembly_.shape(), bin_);
  std::ranges::transform(counts_, picture.inks.begin(), [&](std::uint32_t count) {
    return grey_ink(std::sqrt(static_cast<float>(count) / static_cast<float>(black)));
  });
  Json view = view_of(picture, *detector_);
  view.update({{"greys", {0, black}}, {"count", spots_}});
  return view;
}

}  // namespace braggart::report
