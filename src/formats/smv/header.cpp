// The SMV headers that have ADSC's keys: those of its CCDs, of the electron detectors Ceta-D and
// Timepix, and of simulations.

#include "formats/smv/header.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "frame/modules.hpp"
#include "geometry/detector.hpp"
#include "geometry/goniometer.hpp"
#include "geometry/vector.hpp"

namespace braggart::smv {
namespace {

/// The beam centre in pixels, from two keys in mm of which the first is down the columns.
std::optional<Vec2> beam_in(const Keys& keys, const std::string& slow_key,
                            const std::string& fast_key) {
  const std::optional<double> size = keys.positive("pixel_size");
  const std::optional<double> slow = keys.number(slow_key);
  const std::optional<double> fast = keys.number(fast_key);
  if (!size || !slow || !fast) return std::nullopt;
  return Vec2{.x = *fast / *size, .y = *slow / *size};
}

std::optional<Vec2> usual_beam(const Keys& keys) {
  return beam_in(keys, "beam_center_x", "beam_center_y");
}

void place(const Keys& keys, std::optional<Vec2> beam, Detector& detector) {
  Geometry geometry{.wavelength = keys.positive("wavelength"),
                    .distance = keys.positive("distance"),
                    .beam = beam};
  if (const std::optional<double> size = keys.positive("pixel_size"))
    geometry.pixel_size = Vec2{.x = *size, .y = *size};
  amend_geometry(detector, geometry);
}

double two_theta_of(const Keys& keys) {
  return stated_two_theta(keys.number("twotheta"), keys.text("twotheta"));
}

// ADSC's CCDs

bool is_adsc(const Keys& keys) {
  constexpr std::array needed{"beam_center_x", "beam_center_y", "distance",  "wavelength",
                              "pixel_size",    "osc_start",     "osc_range", "byte_order"};
  return std::ranges::all_of(needed, [&](const char* key) { return keys.has(key); }) &&
         !keys.has("dtrek_date_time");
}

/// 0 where there is none. Converters copy a serial number without the date that a CCD writes.
int serial_of(const Keys& keys) {
  return keys.has("date") ? to_number<int>(keys.text("detector_sn")).value_or(0) : 0;
}

bool is_among(int serial, std::initializer_list<int> serials) {
  return std::ranges::count(serials, serial) > 0;
}

/// The models Q4, Q210, Q315 and Q270 are known by their serial numbers, or else by their pixels.
std::optional<double> adsc_gain(const Keys& keys, Shape shape) {
  const int serial = serial_of(keys);
  if (is_among(serial, {401, 402, 414, 423, 428, 429})) return 1.25;
  if (is_among(serial, {471, 472, 474})) return 2.8;
  if (is_among(serial, {457, 907, 917, 923, 926, 928, 931, 933}))  // the R models
    return keys.text("bin_type") == "hw" && keys.text("bin") != "none" ? 1.8 : 2.4;
  if ((serial >= 441 && serial <= 448) || is_among(serial, {901, 905, 913, 925})) return 2.4;
  struct Model {
    int side;
    double pixel_size;
    double gain;
  };
  constexpr auto models = std::to_array<Model>({{2304, 0.0816, 1.25},
                                                {4096, 0.0512, 2.4},
                                                {2048, 0.1024, 2.4},
                                                {6144, 0.0512, 2.4},
                                                {3072, 0.1024, 2.4},
                                                {4168, 0.0648, 2.8},
                                                {2084, 0.0324, 2.8}});
  for (const auto& [side, pixel_size, gain] : models) {
    if (shape == Shape{side, side} && keys.positive("pixel_size") == pixel_size) return gain;
  }
  return std::nullopt;
}

/// CCD 442 left the beamline 8.3.1 of the ALS on 14 May 2006. A date reads "sun may 14 ... 2006".
bool is_before_may_2006(std::string_view date) {
  constexpr std::string_view months = "jan feb mar apr may";
  const std::vector<std::string_view> words = split(date, white_space);
  if (words.size() < 4) return false;
  const int year = to_number<int>(words.back()).value_or(9999);
  const std::size_t month = months.find(words[1]);
  const int day = to_number<int>(words[2]).value_or(0);
  return std::tuple(year, month, day) < std::tuple(2006, months.find("may"), 14);
}

/// Some beamlines keep the true beam centre under other keys.
std::optional<Vec2> adsc_beam(const Keys& keys, Shape shape) {
  const int serial = serial_of(keys);
  if (serial == 905 && !keys.has("denzo_xbeam"))
    return beam_in(keys, "denzo_beam_center_x", "denzo_beam_center_y");
  if (is_among(serial, {445, 905})) return beam_in(keys, "denzo_xbeam", "denzo_ybeam");
  if ((serial == 442 && is_before_may_2006(keys.text("date"))) ||
      (is_among(serial, {907, 926}) && keys.has("denzo_x_beam")))
    return beam_in(keys, "denzo_x_beam", "denzo_y_beam");
  if (!is_among(serial, {458, 914})) return usual_beam(keys);
  const std::vector<double> position = keys.numbers(keys.ending_in("_spatial_beam_position"));
  if (position.size() != 2) return std::nullopt;
  return Vec2{.x = position[1], .y = shape.height - position[0]};
}

void read_adsc(const Keys& keys, Detector& detector) {
  const int serial = serial_of(keys);
  // A Pilatus 6M's frames have been converted to this format, and they keep their zeros.
  if (detector.shape != pilatus_modules.frame(5, 12))
    detector.trusted_range = {.low = 1, .high = detector.trusted_range.high - 1};
  detector.sign_is_unstated = false;
  if (!detector.gain) detector.gain = adsc_gain(keys, detector.shape);
  if (is_among(serial, {442, 445, 905})) detector.pedestal = 40;
  if (is_among(serial, {458, 907, 914, 926})) detector.pedestal = 0;
  std::optional<Vec2> beam = adsc_beam(keys, detector.shape);
  const double two_theta = two_theta_of(keys);
  place(keys, beam, detector);
  if (!is_among(serial, {907, 926}) || !beam || !has_geometry(detector)) {
    withhold_if_swung(detector, two_theta);
    return;
  }
  // The arm of these two is known, and so is how their headers shift the beam centre with it.
  beam->x += detector.geometry.distance.value_or(0) * std::tan(radians(two_theta)) /
             keys.positive("pixel_size").value_or(1);
  amend_geometry(detector, {.beam = beam});
  swing(detector, {1, 0, 0}, two_theta);
}

// Electron detectors

void read_ceta(const Keys& keys, Detector& detector) {
  constexpr std::int64_t full_well = 8000;
  detector.sensor.kind = SensorKind::silicon;
  detector.trusted_range = {.low = -1000, .high = full_well * (keys.text("bin") == "2x2" ? 4 : 1)};
  detector.sign_is_unstated = false;
  detector.gain = detector.gain.value_or(26);
  detector.polarization = 0;
  place(keys, usual_beam(keys), detector);
}

/// In a frame of 516 x 516, each wide pixel between the four chips is shared out over three.
std::shared_ptr<const Mask> timepix_cross() {
  static const auto cross = [] {
    const auto is_shared_out = [](int at) { return at >= 255 && at < 261; };
    Mask mask{.shape = {516, 516}};
    for (int y = 0; y < mask.shape.height; ++y) {
      for (int x = 0; x < mask.shape.width; ++x)
        mask.masked.push_back(is_shared_out(x) || is_shared_out(y) ? 1 : 0);
    }
    return std::make_shared<const Mask>(std::move(mask));
  }();
  return cross;
}

/// In a frame of 512 x 512, the pixels round each chip are three times as wide, and are left out.
void split_into_chips(Detector& detector) {
  const auto in_narrow_pixels = [](double at) {
    return at + 2 * (std::clamp(at, 0.0, 1.0) + std::clamp(at - 255, 0.0, 2.0) +
                     std::clamp(at - 511, 0.0, 1.0));
  };
  const Geometry stated = detector.geometry;
  detector.panels.clear();
  for (const int y : {1, 257}) {
    for (const int x : {1, 257}) detector.panels.push_back({.area = {x, y, x + 254, y + 254}});
  }
  if (!stated.distance || !stated.beam || !stated.pixel_size) {
    withhold_geometry(detector, "the header does not place the four chips of the Timepix");
    return;
  }
  for (Panel& panel : detector.panels) {
    const Rect& area = panel.area;
    const double x = in_narrow_pixels(area.x0) - in_narrow_pixels(stated.beam->x);
    const double y = in_narrow_pixels(area.y0) - in_narrow_pixels(stated.beam->y);
    panel.placement = {
        .origin = {x * stated.pixel_size->x, -y * stated.pixel_size->y, -*stated.distance},
        .fast = {1, 0, 0},
        .slow = {0, -1, 0}};
  }
  derive_distance_and_beam(detector);
}

void read_timepix(const Keys& keys, Detector& detector) {
  detector.sensor.kind = SensorKind::silicon;
  detector.polarization = 0;
  const std::optional<double> x = keys.number("beam_center_x");
  const std::optional<double> y = keys.number("beam_center_y");
  place(keys, x && y ? std::optional(Vec2{.x = *x, .y = *y}) : std::nullopt, detector);
  if (detector.shape == Shape{516, 516}) detector.mask = timepix_cross();
  if (detector.shape == Shape{512, 512} && keys.positive("pixel_size") == 0.055)
    split_into_chips(detector);
}

/// nanoBragg and MLFSOM give the beam centre as ADXV does: across, and up from the last row.
void read_simulation(const Keys& keys, Detector& detector) {
  detector.pedestal = static_cast<std::int32_t>(std::lround(keys.number("adc_offset").value_or(1)));
  detector.trusted_range.high -= detector.pedestal;
  if (keys.positive("pixel_size") == 0.172) detector.sensor.kind = SensorKind::silicon;
  std::optional<Vec2> beam = beam_in(keys, "beam_center_y", "beam_center_x");
  if (beam) beam = Vec2{.x = beam->x + 1, .y = detector.shape.height - beam->y + 1};
  place(keys, beam, detector);
}

/// The ADSC CCDs of the APS's sector 19 carry d*TREK's keys beside their own.
bool follows_dtrek(const Keys& keys) {
  return is_dtrek(keys) && (!is_adsc(keys) || serial_of(keys) == 0);
}

}  // namespace

Oscillation read_experiment(const Keys& keys, Detector& detector) {
  detector.sensor.kind = SensorKind::ccd;
  detector.gain = keys.positive("gain");
  detector.pedestal =
      static_cast<std::int32_t>(std::lround(keys.number("image_pedestal").value_or(0)));
  if (follows_dtrek(keys)) return read_dtrek(keys, detector);
  const Oscillation oscillation{.start = keys.number("osc_start").value_or(0),
                                .width = keys.number("osc_range").value_or(0)};
  if (keys.text("beamline") == "timepix_su") {
    read_timepix(keys, detector);
  } else if (keys.text("beamline") == "fake") {
    read_simulation(keys, detector);
  } else if (keys.mentions("beamline", "cetad") || keys.mentions("detector_sn", "cetad")) {
    read_ceta(keys, detector);
  } else if (is_adsc(keys)) {
    read_adsc(keys, detector);
    return oscillation;
  } else {
    place(keys, usual_beam(keys), detector);
  }
  withhold_if_swung(detector, two_theta_of(keys));
  return oscillation;
}

Goniometer read_goniometer(const Keys& keys) {
  if (follows_dtrek(keys)) return read_dtrek_goniometer(keys);
  // The header has no axis, so these are the ones that dxtbx knows for each instrument.
  if (keys.text("beamline") == "timepix_su")
    return goniometer_about(keys.text("size1") == "516" ? Vec3{0.7826, -0.6226, 0}
                                                        : Vec3{-0.755, -0.656, 0});
  const bool is_reversed = is_among(serial_of(keys), {457, 458, 914, 915, 928}) ||
                           keys.mentions("detector_name", "hamamatsu c10158dk");
  return goniometer_about({.x = is_reversed ? -1.0 : 1.0});
}

}  // namespace braggart::smv
