#include "formats/nxmx/scan.hpp"

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/nxmx/axes.hpp"
#include "geometry/goniometer.hpp"

namespace braggart::nexus {
namespace {

/// Where a file states no width, a step outside these is noise or a move between exposures.
constexpr double narrowest_frame = 5e-4;
constexpr double widest_frame = 10;

double median_of(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return std::midpoint(values[values.size() / 2], values[(values.size() - 1) / 2]);
}

bool is_about(double step, double width) { return std::abs(step - width) < std::abs(width) / 2; }

/// What a file says about one axis of the sample, in degrees.
struct Angles {
  std::vector<double> starts;
  std::vector<double> steps;   ///< From each start to the next.
  std::vector<double> widths;  ///< One for each start, if the file gives the ends.
  double increment = 0;        ///< The width that was asked for, if the file gives it.
  Vec3 direction;              ///< In the frame of DIALS; zero if the file does not give it.

  Angles(const Node& sample, const std::string& path) {
    // The companions of an axis often lack their units, and mean those of the axis.
    const double usual_unit =
        unit_named(sample.at(path).attribute("units"), Quantity::angle).value_or(1);
    const auto read = [&](const Node& field) {
      std::vector<double> angles = numbers_in(field);
      const double unit =
          unit_named(field.attribute("units"), Quantity::angle).value_or(usual_unit);
      for (double& angle : angles) angle *= unit;
      return angles;
    };
    starts = read(sample.first_of({path, path + "_start"}));
    increment = median_of(read(
        sample.first_of({path + "_increment_set", path + "_range_average", path + "_increment"})));
    if (const auto v = sample.at(path).attribute("vector").numbers(); v.size() == 3)
      direction = {.x = -v[0], .y = v[1], .z = -v[2]};
    if (starts.empty() && increment != 0) starts = {0};
    for (std::size_t i = 1; i < starts.size(); ++i)
      steps.push_back(std::remainder(starts[i] - starts[i - 1], 360));
    if (const std::vector<double> ends = read(sample.at(path + "_end"));
        ends.size() == starts.size()) {
      for (std::size_t i = 0; i < ends.size(); ++i)
        widths.push_back(within_a_turn(ends[i] - starts[i]));
    }
  }

  /// An end may have passed 360 and started again from 0.
  static double within_a_turn(double width) {
    const double shorter = std::remainder(width, 360);
    return shorter != 0 && std::abs(shorter) <= widest_frame ? shorter : width;
  }

  /// The scan's axis moves between more frames than any other, or else during them.
  [[nodiscard]] auto activity() const {
    const auto moves = [](double step) { return std::abs(step) >= narrowest_frame; };
    return std::tuple(std::ranges::count_if(steps, moves), std::ranges::any_of(widths, moves),
                      increment != 0, starts.size());
  }

  /// The step that is typical of the frames, if they turn at all.
  [[nodiscard]] double usual_step() const {
    std::vector<double> sizes;
    for (const double step : steps) {
      if (std::abs(step) <= widest_frame) sizes.push_back(std::abs(step));
    }
    if (sizes.empty()) return 0;
    std::ranges::sort(sizes);
    const double size = sizes[(sizes.size() - 1) / 2];
    return size < narrowest_frame ? 0 : size;
  }

  /// About how far the sample turns during a frame that starts a wedge.
  [[nodiscard]] double width_at(std::size_t frame, double usual) const {
    if (!widths.empty()) return widths[frame];
    if (steps.empty()) return increment;
    const double step = frame < steps.size() ? steps[frame] : 0;
    const double size = std::abs(step);
    const bool is_repeated = frame + 1 < steps.size() && is_about(steps[frame + 1], step);
    const double intended = increment != 0 ? std::abs(increment) : usual;
    if (is_about(size, intended) ||
        (increment == 0 && is_repeated && size >= narrowest_frame && size <= widest_frame))
      return step;
    // A frame by itself has a width only if the axis moves at all.
    return increment != 0 && size + usual > 0 ? increment : 0;
  }

  /// Whether a frame goes on from where the one before it ended.
  [[nodiscard]] bool runs_on(std::size_t frame, double width) const {
    return is_about(steps[frame - 1], width) && (widths.empty() || is_about(widths[frame], width));
  }
};

std::vector<std::string> rotations_of(const Node& sample) {
  std::vector<std::string> paths;
  // Translations play no part, so it does not matter what their values are.
  for (const Node& axis : chain_from(sample)) {
    if (motion_of(axis) == Motion::rotation) paths.push_back(axis.path());
  }
  if (!paths.empty()) return paths;
  paths = {"goniometer/omega", "goniometer/phi"};
  if (!sample.at("depends_on")) paths.emplace_back("transformations/omega");
  return paths;
}

/// All rotations of the sample, from the crystal to the floor.
class Rotations {
 public:
  explicit Rotations(const Node& sample) {
    for (const std::string& path : rotations_of(sample)) axes_.emplace_back(sample, path);
    scanned_ = std::ranges::max_element(axes_, {}, &Angles::activity) - axes_.begin();
  }

  [[nodiscard]] const Angles& scanned() const { return axes_[scanned_]; }

  [[nodiscard]] Goniometer at(std::size_t frame) const {
    std::vector<SampleAxis> axes;
    axes.reserve(axes_.size());
    for (const Angles& axis : axes_) {
      const std::vector<double>& starts = axis.starts;
      axes.push_back({.direction = axis.direction,
                      .degrees = starts.empty() ? 0 : starts[std::min(frame, starts.size() - 1)]});
    }
    return goniometer_of(axes, scanned_);
  }

 private:
  std::vector<Angles> axes_;
  std::size_t scanned_ = 0;
};

}  // namespace

Scan::Scan(const Groups& groups) {
  const Rotations rotations(groups.sample);
  const Angles& angles = rotations.scanned();
  const std::size_t count = angles.starts.size();
  if (count > 0) wedges_.clear();
  const double usual = angles.usual_step();
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    double width = angles.width_at(first, usual);
    for (end = first + 1; end < count && angles.runs_on(end, width);) ++end;
    const auto median_in = [&](std::span<const double> values, std::size_t length) {
      const std::span part = values.subspan(first, length);
      return median_of({part.begin(), part.end()});
    };
    if (!angles.widths.empty()) {
      width = median_in(angles.widths, end - first);
    } else if (end > first + 1) {
      width = median_in(angles.steps, end - first - 1);
    }
    const double start = angles.starts[first];
    wedges_.push_back(
        {.first_frame = first,
         .oscillation = std::isfinite(start) ? Oscillation{start, width} : Oscillation(),
         .goniometer = rotations.at(first)});
  }
  // The angles of one trigger say nothing of where the next one starts.
  if (count > 1 && groups.detector_field("nimages").number() == static_cast<double>(count) &&
      groups.detector_field("ntrigger").number() > 1)
    period_ = count;
}

const Scan::Wedge& Scan::wedge_of(std::size_t frame) const {
  return *std::prev(std::ranges::upper_bound(wedges_, frame % period_, {}, &Wedge::first_frame));
}

const Goniometer& Scan::goniometer_at(std::size_t frame) const {
  return wedge_of(frame).goniometer;
}

Oscillation Scan::at(std::size_t frame) const {
  frame %= period_;
  const auto& [first_frame, first, goniometer] = wedge_of(frame);
  return {.start = first.start + static_cast<double>(frame - first_frame) * first.width,
          .width = first.width};
}

Motors::Motors(const Node& sample) {
  try {
    for (const Node& axis : chain_from(sample)) {
      if (motion_of(axis) == Motion::translation)
        motors_.emplace_back(excerpt(axis.path().substr(axis.path().rfind('/') + 1)),
                             PerFrame(axis, Quantity::length));
    }
  } catch (const Error&) {
    motors_.clear();
  }
  if (std::ranges::none_of(motors_, [](const auto& motor) { return motor.second.varies(); }))
    motors_.clear();
}

std::vector<MotorPosition> Motors::at(std::size_t frame) const {
  std::vector<MotorPosition> positions;
  for (const auto& [name, values] : motors_) {
    const std::optional<double> millimetres = values.find(frame);
    if (!millimetres) return {};
    positions.push_back({name, 1000 * *millimetres});
  }
  return positions;
}

std::size_t scan_length(const Node& sample) try {
  return Rotations(sample).scanned().starts.size();
} catch (const Error&) {
  return 0;  // a Scan reports it
}

}  // namespace braggart::nexus
