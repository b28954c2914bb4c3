#include "formats/crystfel/geometry.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "formats/crystfel/cxi_frames.hpp"
#include "formats/crystfel/geom_reader.hpp"
#include "geometry/detector.hpp"
#include "geometry/vector.hpp"
#include "spots/units.hpp"

namespace braggart::cxi {
namespace {

constexpr double mm_per_m = 1e3;

constexpr const char* energy_path = "/entry_1/instrument_1/photon_energy_eV";
constexpr const char* distance_path = "/entry_1/instrument_1/camera_length_m";
constexpr const char* shift_x_path = "/entry_1/instrument_1/shift_x_m";
constexpr const char* shift_y_path = "/entry_1/instrument_1/shift_y_m";

Vec3 corner_of(const Panel& panel) {
  return in_crystfel(panel.placement.value_or(Placement()).origin);
}

double camera_length_of(const Detector& detector) {
  return detector.camera_length.value_or(corner_of(detector.panels.front()).z);
}

/// With three decimals more where those are not zero. Rounding must not move a pixel to another
/// ring.
std::string with_decimals(double value, int decimals, bool has_plus = false) {
  std::string text =
      fmt::format("{}{:.{}f}", has_plus && !std::signbit(value) ? "+" : "", value, decimals + 3);
  if (text.ends_with("000")) text.resize(text.size() - 3);
  return text;
}

/// The lines of a `.geom`.
class GeomText {
 public:
  GeomText(const RunStart& run, const Detector& detector, PixelType type)
      : run_(run),
        detector_(detector),
        type_(type),
        unit_(type == PixelType::float32 ? run.source.counts_per_photon : 1) {
    const auto& calibration = run.source.geometry ? run.source.geometry : run.settings.calibration;
    if (calibration && detector.is_from_geom) users_ = calibration->geom.get();
  }

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    text_ += '\n';
  }

  /// What the first panel has is the default for all.
  void add_defaults() {
    line("res = {}", res_of(0));
    line("{}\n", gain_of(0));
    line("data = {}\ndim0 = %\ndim1 = ss\ndim2 = fs", frames_path);
    line("peak_list = {}\npeak_list_type = cxi\n", peaks_path);
    add_flags();
    if (run_.settings.raw_maps) line("max_adu = {}", saturated_kev(detector_) / 2);
    line("mask0_data = {}\nmask0_goodbits = 0x0\nmask0_badbits = 0xFFFFFFFF", mask_path);
  }

  std::string finish() && {
    for (std::size_t i = 0; i < detector_.panels.size(); ++i) add_panel(i);
    if (users_ != nullptr && !users_->kept_lines.empty())
      line("\n{}", fmt::join(users_->kept_lines, "\n"));
    return std::move(text_);
  }

 private:
  [[nodiscard]] double res_of(std::size_t panel) const {
    return users_ != nullptr ? users_->panels[panel].res
                             : mm_per_m / detector_.geometry.pixel_size.value_or(Vec2()).x;
  }

  [[nodiscard]] std::string gain_of(std::size_t panel) const {
    const PanelGain gain = stated_gain(detector_, run_.settings, panel).value_or(PanelGain());
    return fmt::format("adu_per_{} = {}", gain.is_per_electronvolt ? "eV" : "photon",
                       gain.counts * unit_);
  }

  /// CrystFEL takes a limit through a float to a 32-bit integer. One that rounds to 2^31 wraps
  /// round, and then flags every pixel. The last float short of that still flags the markers of
  /// 32-bit integers. A limit that no pixel can pass is left out.
  void add_flags() {
    constexpr double furthest = 2'147'483'520;
    const bool is_float = type_ == PixelType::float32;
    const TrustedRange& trusted = detector_.trusted_range;
    const PixelRange range = stored_range(detector_);
    const auto counts = [&](std::int64_t stored, double fraction = 0) {
      return (static_cast<double>(stored - detector_.pedestal) + (is_float ? fraction : 0)) * unit_;
    };
    const double low = counts(range.low, -trusted.below);
    const double high = counts(range.high, trusted.above);
    const TrustedRange limits = limits_of(type_);
    const auto [least, most] = is_float ? std::pair(-furthest, furthest)
                                        : std::pair<double, double>(limits.low, limits.high);
    if (low > least || low == 0) line("flag_lessthan = {}", std::clamp(low, -furthest, furthest));
    if (high < most) line("flag_morethan = {}", std::clamp(high, -furthest, furthest));
    if (high < most && range.ceiling > range.high)
      line("{}saturated_up_to = {}", crystfel::own_key_mark, counts(range.ceiling));
    for (const double flag : detector_.flagged) line("flag_equal = {}", flag);
  }

  void add_panel(std::size_t index) {
    const Panel& panel = detector_.panels[index];
    const std::string name =
        users_ != nullptr ? users_->panels[index].name : fmt::format("p{}", index);
    const Placement placement = panel.placement.value_or(Placement());
    const Vec3 corner = corner_of(panel);
    const Vec2 pixel = pixel_size_of(detector_, index);
    const double pitch = mm_per_m / res_of(index);
    const auto direction = [&](Vec3 axis, double length) {
      const Vec3 step = in_crystfel(length / pitch * axis);
      return fmt::format("{}x {}y {}z", with_decimals(step.x, 9, true),
                         with_decimals(step.y, 9, true), with_decimals(step.z, 9, true));
    };
    line("\n{0}/min_fs = {1}\n{0}/max_fs = {2}", name, panel.area.x0, panel.area.x1 - 1);
    line("{0}/min_ss = {1}\n{0}/max_ss = {2}", name, panel.area.y0, panel.area.y1 - 1);
    line("{0}/fs = {1}\n{0}/ss = {2}", name, direction(placement.fast, pixel.x),
         direction(placement.slow, pixel.y));
    line("{0}/corner_x = {1}\n{0}/corner_y = {2}", name, with_decimals(corner.x / pitch, 6),
         with_decimals(corner.y / pitch, 6));
    line("{}/coffset = {:.12f}", name, (corner.z - camera_length_of(detector_)) / mm_per_m);
    if (res_of(index) != res_of(0)) line("{}/res = {}", name, res_of(index));
    if (gain_of(index) != gain_of(0)) line("{}/{}", name, gain_of(index));
    if (users_ != nullptr && !run_.settings.raw_maps && !users_->panels[index].max_adu.empty())
      line("{}/max_adu = {}", name, users_->panels[index].max_adu);
  }

  const RunStart& run_;
  const Detector& detector_;
  PixelType type_;
  double unit_;  ///< The file's values in one of the run's counts.
  const Geom* users_ = nullptr;
  std::string text_{geometry_heading};
};

}  // namespace

void Geometries::Series::add(double value) {
  column.add(value);
  first = first.value_or(value);
  varies |= value != first;
}

std::string Geometries::Series::text(std::string_view unit, bool is_by_event) const {
  return varies || is_by_event ? fmt::format("{} {}", path, unit)
                               : fmt::format("{:.15g} {}", first.value_or(0), unit);
}

Geometries::Geometries(const hdf5::Output& output)
    : energy_{energy_path, {output, energy_path}},
      distance_{distance_path, {output, distance_path}},
      shift_x_{shift_x_path, {output, shift_x_path}},
      shift_y_{shift_y_path, {output, shift_y_path}} {
  output.add_group("/entry_1/instrument_1");
}

bool Geometries::add(const std::shared_ptr<const Detector>& detector) {
  if (!first_) first_ = detector;
  ++waiting_;
  if (!first_ || !has_geometry(*first_)) return true;
  const Detector& own = detector && has_geometry(*detector) ? *detector : *first_;
  const std::optional<Vec3> move = shift_between(*first_, own);
  const Vec3 shift = in_crystfel(move.value_or(Vec3()));
  for (; waiting_ > 0; --waiting_) {
    energy_.add(electronvolt_angstroms / own.geometry.wavelength.value_or(1));
    distance_.add((camera_length_of(*first_) + shift.z) / mm_per_m);
    shift_x_.add(shift.x / mm_per_m);
    shift_y_.add(shift.y / mm_per_m);
  }
  return move.has_value();
}

void Geometries::close() {
  for (Series* series : {&energy_, &distance_, &shift_x_, &shift_y_}) series->column.close();
}

std::string Geometries::text(const RunStart& run, PixelType type) const {
  GeomText text(run, *first_, type);
  if (energy_.varies || first_->changes_by_event) {
    text.line("photon_energy = {}", energy_.text("eV", true));
  } else {
    text.line("wavelength = {} A", first_->geometry.wavelength.value_or(0));
  }
  text.line("clen = {}", distance_.text("m", first_->changes_by_event));
  if (shift_x_.varies || shift_y_.varies)
    text.line("detector_shift_x = {}\ndetector_shift_y = {}", shift_x_.text("m"),
              shift_y_.text("m"));
  text.add_defaults();
  return std::move(text).finish();
}

}  // namespace braggart::cxi
