#include "spots/static_mask.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "geometry/detector.hpp"
#include "geometry/scattering.hpp"
#include "spots/mask_shapes.hpp"

namespace braggart {
namespace {

bool limits_resolution(const Settings& settings) { return settings.d_min || settings.d_max; }

/// Masks a panel outside a band of resolution. A block that is wholly in or out is settled at once
/// and others are split, so the work follows the length of the band's edges, not the area.
class ResolutionBand {
 public:
  ResolutionBand(const Scattering& scattering, const Settings& settings)
      : scattering_(scattering),
        d_min_(settings.d_min.value_or(0)),
        d_max_(settings.d_max.value_or(std::numeric_limits<double>::infinity())) {}

  // NOLINTNEXTLINE(misc-no-recursion): each call halves a side, so 30 deep at most
  void apply(BitmapTarget usable, const Rect& block) const {
    const Shape size = block.shape();
    const Vec2 centre{.x = block.x0 + size.width / 2.0, .y = block.y0 + size.height / 2.0};
    const auto [finest, coarsest] = scattering_.resolution_bounds(
        centre, {.x = (size.width - 1) / 2.0, .y = (size.height - 1) / 2.0});
    if (finest >= d_min_ && coarsest <= d_max_) return;
    if (coarsest < d_min_ || finest > d_max_ || size.pixels() == 1) {
      fill(usable, block, false);
      return;
    }
    Rect first = block;
    Rect second = block;
    if (size.width > size.height) {
      first.x1 = second.x0 = block.x0 + size.width / 2;
    } else {
      first.y1 = second.y0 = block.y0 + size.height / 2;
    }
    apply(usable, first);
    apply(usable, second);
  }

 private:
  Scattering scattering_;
  double d_min_;
  double d_max_;
};

void apply_mask(BitmapTarget usable, const Mask& mask, const Rect& area) {
  for (int y = 0; y < usable.shape.height; ++y) {
    const std::uint8_t* masked =
        &mask.masked[static_cast<std::size_t>(area.y0 + y) * mask.shape.width + area.x0];
    for (int first = 0; first < usable.shape.width; first += word_bits) {
      Word bits = 0;
      const int count = std::min(word_bits, usable.shape.width - first);
      for (int i = 0; i < count; ++i) bits |= static_cast<Word>(masked[first + i] != 0) << i;
      usable.row(y)[first / word_bits] &= ~bits;
    }
  }
}

/// The user's mask as one of the whole frame, or null.
std::shared_ptr<const Mask> users_mask(const Detector& detector, const Settings& settings) {
  const std::shared_ptr<const Mask>& mask = settings.mask;
  if (mask && !mask->panels.empty()) return std::make_shared<Mask>(in_frame_of(detector, *mask));
  if (mask && mask->shape != detector.shape) {
    fail("the mask ({}) is {} x {} pixels but the frame is {} x {}", option("mask"),
         mask->shape.width, mask->shape.height, detector.shape.width, detector.shape.height);
  }
  return mask;
}

void check_fit(const Detector& detector, const Settings& settings) {
  if (detector.mask && (detector.mask->shape != detector.shape ||
                        detector.mask->masked.size() != detector.shape.pixels()))
    fail("the detector's mask does not have the detector's shape");
  if (limits_resolution(settings) && !has_geometry(detector))
    fail("a resolution limit needs {}", missing_geometry(detector));
}

}  // namespace

Mask in_frame_of(const Detector& detector, const Mask& mask) {
  if (mask.panels.empty() && mask.shape == detector.shape) return mask;
  const std::vector<Shape> shapes = mask.panels.empty() ? std::vector{mask.shape} : mask.panels;
  const auto shape_of_area = [](const Panel& panel) { return panel.area.shape(); };
  if (!std::ranges::equal(shapes, detector.panels, {}, {}, shape_of_area)) {
    const Shape first = shape_of_area(detector.panels.front());
    fail(
        "the mask {} is for other panels: it has {}, the first of {} x {} pixels, and the detector "
        "has {}, the first of {} x {}",
        mask.file, shapes.size(), shapes.front().width, shapes.front().height,
        detector.panels.size(), first.width, first.height);
  }
  Mask whole{.shape = detector.shape,
             .masked = std::vector<std::uint8_t>(detector.shape.pixels()),
             .file = mask.file};
  std::span<const std::uint8_t> rest = mask.masked;
  for (const Panel& panel : detector.panels) {
    const Rect& area = panel.area;
    if (area.shape().width > mask.shape.width ||
        Shape{mask.shape.width, area.shape().height}.pixels() > rest.size())
      fail("the mask is too small for its panels");
    for (int y = area.y0; y < area.y1; ++y, rest = rest.subspan(mask.shape.width)) {
      std::ranges::copy(rest.first(area.shape().width),
                        &whole.masked[static_cast<std::size_t>(y) * whole.shape.width + area.x0]);
    }
  }
  return whole;
}

StaticMask build_static_mask(const Detector& detector, const Settings& settings) {
  const std::shared_ptr<const Mask> mask = users_mask(detector, settings);
  check_fit(detector, settings);
  StaticMask result{.layout = Layout(detector.shape, detector.panels), .usable = {}};
  const BitmapTarget bitmap = result.usable.reset(result.layout.bitmap);
  for (std::size_t panel = 0; panel < detector.panels.size(); ++panel) {
    const Rect& area = detector.panels[panel].area;
    const BitmapTarget usable = result.layout.panels[panel].part_of(bitmap);
    const Rect whole{.x0 = 0, .y0 = 0, .x1 = usable.shape.width, .y1 = usable.shape.height};
    fill(usable, whole, true);
    for (const Rect& gap : detector.gaps) {
      fill(usable, {gap.x0 - area.x0, gap.y0 - area.y0, gap.x1 - area.x0, gap.y1 - area.y0}, false);
    }
    clear_shapes(usable, settings.mask_shapes, area);
    if (detector.mask) apply_mask(usable, *detector.mask, area);
    if (mask) apply_mask(usable, *mask, area);
    if (limits_resolution(settings)) {
      ResolutionBand(Scattering(detector, panel), settings).apply(usable, whole);
    }
  }
  return result;
}

std::vector<std::uint8_t> flags_of(const StaticMask& mask) {
  const Shape shape = mask.layout.frame;
  std::vector<std::uint8_t> masked(shape.pixels(), 1);
  for (const PanelSlot& panel : mask.layout.panels) {
    const BitmapView usable = panel.part_of(mask.usable.view());
    for (int y = 0; y < usable.shape.height; ++y) {
      std::uint8_t* row =
          &masked[static_cast<std::size_t>(panel.area.y0 + y) * shape.width + panel.area.x0];
      for (int x = 0; x < usable.shape.width; ++x) row[x] = usable.test(x, y) ? 0 : 1;
    }
  }
  return masked;
}

bool have_same_static_mask(const Detector& a, const Detector& b, const Settings& settings) {
  if (a.shape != b.shape || a.gaps != b.gaps || a.mask != b.mask) return false;
  if (limits_resolution(settings)) {
    return a.panels == b.panels && a.geometry == b.geometry && a.sensor == b.sensor;
  }
  return std::ranges::equal(a.panels, b.panels, {}, &Panel::area, &Panel::area);
}

}  // namespace braggart
