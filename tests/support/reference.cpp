#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace braggart::test::reference {
namespace {

__extension__ using Wide = __int128;

struct Sums {
  double m = 0;
  double x = 0;
  double y = 0;
};

template <class Function>
void for_each_pixel(const Rect& area, Shape within, const Function& function) {
  for (int y = std::max(area.y0, 0); y < std::min(area.y1, within.height); ++y) {
    for (int x = std::max(area.x0, 0); x < std::min(area.x1, within.width); ++x) function(x, y);
  }
}

template <class Function>
void for_each_pixel(Shape shape, const Function& function) {
  for_each_pixel({0, 0, shape.width, shape.height}, shape, function);
}

Rect around(int x, int y, int reach_x, int reach_y) {
  return {x - reach_x, y - reach_y, x + reach_x + 1, y + reach_y + 1};
}

Sums sum_window(const Pixels& pixels, const Flags& included, const Rect& window) {
  int count = 0;
  Wide sum = 0;
  Wide squares = 0;
  for_each_pixel(window, pixels.shape, [&](int x, int y) {
    const Wide value = pixels(x, y);
    if (included(x, y) == 0 || value >= 1 << 24) return;
    ++count;
    sum += value;
    squares += value * value;
  });
  return {.m = static_cast<double>(count),
          .x = static_cast<double>(sum),
          .y = static_cast<double>(squares)};
}

bool is_rough(const Sums& sums, const Dispersion& settings) {
  const auto [m, x, y] = sums;
  const double b = settings.sigma_background;
  const int whole = (2 * settings.kernel_size.x + 1) * (2 * settings.kernel_size.y + 1);
  if (m < (settings.min_local > 0 ? settings.min_local : whole) || x < 0) return false;
  if (settings.gain)
    return m * y - x * x > *settings.gain * x * (m - 1 + b * std::sqrt(2 * (m - 1)));
  return m * y - x * x - x * (m - 1) > x * b * std::sqrt(2 * (m - 1));
}

Flags dispersion(const Pixels& pixels, const Flags& valid, const Dispersion& settings) {
  Flags strong(pixels.shape);
  for_each_pixel(pixels.shape, [&](int column, int row) {
    const auto v = static_cast<double>(pixels(column, row));
    if (valid(column, row) == 0 || v <= settings.global_threshold) return;
    const Sums sums = sum_window(
        pixels, valid, around(column, row, settings.kernel_size.x, settings.kernel_size.y));
    const double noise =
        settings.gain ? std::sqrt(*settings.gain * sums.x * sums.m) : std::sqrt(sums.x * sums.m);
    if (is_rough(sums, settings) && sums.m * v - sums.x > settings.sigma_strong * noise)
      strong(column, row) = 1;
  });
  return strong;
}

Flags dispersion_extended(const Pixels& pixels, const Flags& valid, const Dispersion& settings) {
  const auto [rx, ry] = settings.kernel_size;
  Flags smooth(pixels.shape);
  for_each_pixel(pixels.shape, [&](int x, int y) {
    if (valid(x, y) != 0 && !is_rough(sum_window(pixels, valid, around(x, y, rx, ry)), settings))
      smooth(x, y) = 1;
  });

  const int reach = std::min(rx, ry) - 1;
  Flags background(pixels.shape);
  for_each_pixel(pixels.shape, [&](int x, int y) {
    for_each_pixel(around(x, y, reach, reach), pixels.shape,
                   [&](int i, int j) { background(x, y) |= valid(x, y) & smooth(i, j); });
  });

  Flags strong(pixels.shape);
  for_each_pixel(pixels.shape, [&](int x, int y) {
    const auto v = static_cast<double>(pixels(x, y));
    if (valid(x, y) == 0 || background(x, y) != 0 || v <= settings.global_threshold) return;
    const Sums sums = sum_window(pixels, background, around(x, y, rx + 2, ry + 2));
    const double mean = sums.m >= 2 ? sums.x / sums.m : 0;
    if (sums.x >= 0 &&
        v >= mean + settings.sigma_strong * std::sqrt(settings.gain.value_or(1) * mean))
      strong(x, y) = 1;
  });
  return strong;
}

template <class Value>
Grid<Value> crop(const Grid<Value>& grid, const Rect& area) {
  Grid<Value> part(area.shape());
  for_each_pixel(part.shape, [&](int x, int y) { part(x, y) = grid(area.x0 + x, area.y0 + y); });
  return part;
}

void add_voxel(Spot& spot, Voxel at, std::int64_t value) {
  const auto add = [](std::int64_t& sum, Wide term) {
    sum = static_cast<std::int64_t>(sum + term);
  };
  const Voxel& peak = spot.peak;
  if (spot.pixels == 0 || value > spot.peak_value ||
      (value == spot.peak_value && std::tie(at.z, at.y, at.x) < std::tie(peak.z, peak.y, peak.x))) {
    spot.peak_value = value;
    spot.peak = at;
  }
  if (spot.pixels++ == 0) spot.begin = spot.end = at;
  add(spot.sum, value);
  add(spot.sum_x, Wide{value} * at.x);
  add(spot.sum_y, Wide{value} * at.y);
  add(spot.sum_z, Wide{value} * at.z);
  spot.begin = {std::min(spot.begin.x, at.x), std::min(spot.begin.y, at.y),
                std::min(spot.begin.z, at.z)};
  spot.end = {std::max(spot.end.x, at.x + 1), std::max(spot.end.y, at.y + 1),
              std::max(spot.end.z, at.z + 1)};
}

class FloodFill {
 public:
  FloodFill(std::span<const Layer> layers, std::int64_t highest, int connectivity,
            std::int64_t first_z)
      : layers_(layers), highest_(highest), diagonals_(connectivity == 8), first_z_(first_z) {
    for (const Layer& layer : layers) left_.push_back(layer.strong);
  }

  /// Takes away the spot that holds a voxel of the frame. It has no pixels if there is none.
  Spot take(Voxel start, const Rect& panel) {
    Spot spot;
    for (visit(start, panel); !stack_.empty();) {
      const auto [x, y, z] = stack_.back();
      stack_.pop_back();
      const std::int64_t value = layers_[z].pixels(x, y);
      add_voxel(spot, {x - panel.x0, y - panel.y0, first_z_ + z}, std::min(value, highest_));
      spot.saturated |= value > highest_;
      for (const int step : {-1, 1}) {
        visit({x + step, y, z}, panel);
        visit({x, y + step, z}, panel);
        visit({x, y, z + step}, panel);
        if (diagonals_) visit({x + step, y - 1, z}, panel);
        if (diagonals_) visit({x + step, y + 1, z}, panel);
      }
    }
    return spot;
  }

 private:
  void visit(Voxel at, const Rect& panel) {
    if (at.x < panel.x0 || at.x >= panel.x1 || at.y < panel.y0 || at.y >= panel.y1) return;
    if (at.z < 0 || at.z >= std::ssize(left_) || left_[at.z](at.x, at.y) == 0) return;
    left_[at.z](at.x, at.y) = 0;
    stack_.push_back(at);
  }

  std::span<const Layer> layers_;
  std::int64_t highest_;
  bool diagonals_;
  std::int64_t first_z_;
  std::vector<Flags> left_;
  std::vector<Voxel> stack_;
};

}  // namespace

Decoded decode_byte_offset(std::span<const std::byte> stream, bool allow_64_bits) {
  Decoded decoded;
  std::uint32_t value = 0;
  for (std::size_t at = 0, size = 1; at + size <= stream.size();) {
    Wide delta = 0;
    for (std::size_t i = 0; i < size; ++i)
      delta += Wide{std::to_integer<int>(stream[at + i])} << (8 * i);
    const Wide sign = Wide{1} << (8 * size - 1);
    at += size;
    if (delta == sign && size < (allow_64_bits ? 8 : 4)) {
      size *= 2;
      continue;
    }
    value += static_cast<std::uint32_t>(delta >= sign ? delta - 2 * sign : delta);
    decoded.values.push_back(value);
    decoded.bytes_used = at;
    size = 1;
  }
  return decoded;
}

std::optional<Pixels> decode_frame(std::span<const std::byte> stream, Shape shape) {
  for (const bool allow_64_bits : {true, false}) {
    const Decoded decoded = decode_byte_offset(stream, allow_64_bits);
    if (decoded.values.size() != shape.pixels() || decoded.bytes_used != stream.size()) continue;
    Pixels pixels(shape);
    std::ranges::copy(decoded.values, pixels.values.begin());
    return pixels;
  }
  return std::nullopt;
}

Flags threshold(const Pixels& pixels, const Flags& valid, Algorithm algorithm,
                const Dispersion& settings) {
  return algorithm == Algorithm::dispersion ? dispersion(pixels, valid, settings)
                                            : dispersion_extended(pixels, valid, settings);
}

Marked mark(const Pixels& pixels, const Detector& detector, const Settings& settings) {
  Flags masked(pixels.shape);
  if (settings.mask) masked.values = settings.mask->masked;
  for (const Rect& gap : detector.gaps) masked.fill(gap, 1);
  Flags valid(pixels.shape);
  Flags saturated(pixels.shape);
  for_each_pixel(pixels.shape, [&](int x, int y) {
    const std::int64_t value = pixels(x, y);
    const bool is_marker = detector.first_marker && value >= *detector.first_marker;
    if (masked(x, y) != 0 || value < detector.trusted_range.low || is_marker) return;
    (value > detector.trusted_range.high ? saturated : valid)(x, y) = 1;
  });

  Marked marked{.strong = Flags(pixels.shape), .counts = {}};
  for (const Panel& panel : detector.panels) {
    const Rect& area = panel.area;
    const Flags strong =
        threshold(crop(pixels, area), crop(valid, area), settings.algorithm, settings.dispersion);
    for_each_pixel(area, pixels.shape, [&](int x, int y) {
      marked.strong(x, y) =
          strong(x - area.x0, y - area.y0) | (settings.keep_saturated ? saturated(x, y) : 0);
      marked.counts +=
          {.valid = valid(x, y), .saturated = saturated(x, y), .strong = marked.strong(x, y)};
    });
  }
  return marked;
}

std::vector<Spot> label(std::span<const Layer> layers, const Detector& detector, int connectivity,
                        std::int64_t first_z) {
  FloodFill fill(layers, detector.trusted_range.high, connectivity, first_z);
  std::vector<Spot> spots;
  for (std::int64_t z = 0; z < std::ssize(layers); ++z) {
    for (int panel = 0; panel < std::ssize(detector.panels); ++panel) {
      const Rect& area = detector.panels[panel].area;
      for_each_pixel(area, detector.shape, [&](int x, int y) {
        if (layers[z].strong(x, y) == 0) return;
        Spot spot = fill.take({x, y, z}, area);
        spot.panel = panel;
        if (spot.pixels > 0) spots.push_back(spot);
      });
    }
  }
  return spots;
}

std::vector<Spot> filter(std::vector<Spot> spots, const SpotFilter& settings) {
  std::erase_if(spots, [&](const Spot& spot) {
    const auto offset = [&](std::int64_t moment, std::int64_t peak) {
      return static_cast<double>(moment - spot.sum * peak) / static_cast<double>(spot.sum);
    };
    const double separation =
        std::hypot(offset(spot.sum_x, spot.peak.x), offset(spot.sum_y, spot.peak.y),
                   offset(spot.sum_z, spot.peak.z));
    return spot.pixels < settings.min_spot_size.value_or(3) ||
           spot.pixels > settings.max_spot_size.value_or(1000) ||
           (settings.max_separation != 0 && separation > settings.max_separation.value_or(2));
  });
  return spots;
}

}  // namespace braggart::test::reference
