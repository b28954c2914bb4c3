#include "formats/tiff/rayonix.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "cpu/decode/convert.hpp"
#include "geometry/detector.hpp"

namespace braggart::rayonix {
namespace {

/// Where the fields lie in the file. Each is an int32, or the first of several.
enum Field : std::uint16_t {
  frame_size = 1104,  // width and height
  saturation = 1128,
  frame_layout = 1140,  // origin, orientation and direction of view
  header_distance = 1664,
  beam_position = 1668,
  start_angles = 1692,  // two-theta, and then six axes of the goniometer
  start_distance = 1720,
  end_angles = 1724,
  rotation_axis = 1756,
  rotation_range = 1760,
  detector_rotations = 1764,
  pixel_nanometres = 1796,
  mean_bias = 1804,
  source_wavelength = 1932,
};

class Fields {
 public:
  Fields(std::string_view bytes, bool is_swapped) : bytes_(bytes), is_swapped_(is_swapped) {}

  [[nodiscard]] std::int32_t whole(Field field, int index = 0) const {
    std::array<char, 4> word{};
    std::ranges::copy(bytes_.substr(field + index * word.size(), word.size()), word.begin());
    if (is_swapped_) std::ranges::reverse(word);
    return std::bit_cast<std::int32_t>(word);
  }

  /// Most fields count thousandths of a mm, a degree, a pixel or a count.
  [[nodiscard]] double real(Field field, int index = 0) const { return whole(field, index) / 1e3; }

  [[nodiscard]] Shape shape() const { return {whole(frame_size), whole(frame_size, 1)}; }

  /// 0 if the comment gives none.
  [[nodiscard]] int serial() const {
    const std::string comment = lower_case(bytes_.substr(2464, 512));
    for (const std::string_view line : split(comment, std::string_view("\n\0", 2))) {
      if (line.find("detector serial number") != std::string_view::npos)
        return to_number<int>(split(line, " \t\r=").back()).value_or(0);
    }
    return 0;
  }

  /// The folders of the LCLS's XPP station are named like "xppa1234".
  [[nodiscard]] bool is_from_xpp() const {
    const std::string_view folder = bytes_.substr(2176, 128);
    return std::ranges::any_of(
        split(folder, std::string_view("/\0", 2)), [](std::string_view name) {
          return name.size() >= 8 && name.starts_with("xpp") && to_number<int>(name.substr(4, 4));
        });
  }

 private:
  std::string_view bytes_;
  bool is_swapped_;
};

/// For the CCDs of SPring-8, which are known by their serial numbers. Each row lists the sides
/// that its binnings give.
std::optional<double> spring8_gain(const Fields& fields) {
  const auto [width, height] = fields.shape();
  const auto has_side = [&, side = width](std::initializer_list<int> sides) {
    return std::ranges::count(sides, side) > 0;
  };
  if (width != height) return std::nullopt;
  switch (fields.serial()) {
    case 24: return has_side({6144, 3072, 2046, 1536}) ? std::optional(1.5) : std::nullopt;
    case 31:
    case 38:
    case 40: return has_side({6144, 3072, 2046, 1536}) ? std::optional(2.8) : std::nullopt;
    case 42: return has_side({8192, 4096, 2728, 2048}) ? std::optional(2.8) : std::nullopt;
    case 106: return width >= 576 && 5760 % width == 0 ? std::optional(1.5) : std::nullopt;
    default: return std::nullopt;
  }
}

/// The models MX225, MX300 and MX325 are known by their pixels.
std::optional<double> model_gain(const Fields& fields) {
  if (fields.shape() == Shape{3072, 3072}) return 1.5;
  if (fields.shape() != Shape{4096, 4096}) return std::nullopt;
  if (fields.whole(pixel_nanometres) == 73242) return 1.5;
  return fields.whole(pixel_nanometres) == 79346 ? std::optional(1.3) : std::nullopt;
}

/// The field is meant for pixels, but the ESRF and XPP write mm. Those give themselves away, as
/// they would put the beam in the first quarter of a row.
std::optional<Vec2> beam_of(const Fields& fields, Vec2 pixel_size) {
  const Vec2 stated{.x = fields.real(beam_position), .y = fields.real(beam_position, 1)};
  if (stated == Vec2()) return std::nullopt;
  const Shape shape = fields.shape();
  const Vec2 from_mm{.x = stated.x / pixel_size.x, .y = stated.y / pixel_size.y};
  if (fields.is_from_xpp()) return from_mm;
  if (shape.width != shape.height || stated.x <= 0 || stated.y <= 0 ||
      stated.x >= shape.width / 4.0)
    return stated;
  const bool is_on_frame = from_mm.x <= shape.width && from_mm.y <= shape.height;
  return is_on_frame ? std::optional(from_mm) : std::nullopt;
}

Geometry stated_geometry(const Fields& fields) {
  const auto if_positive = [](double value) {
    return value > 0 ? std::optional(value) : std::nullopt;
  };
  Geometry geometry{.wavelength = if_positive(fields.whole(source_wavelength) / 1e5),
                    .distance = if_positive(fields.real(header_distance))};
  if (!geometry.distance) geometry.distance = if_positive(fields.real(start_distance));
  const Vec2 size{.x = fields.whole(pixel_nanometres) / 1e6,
                  .y = fields.whole(pixel_nanometres, 1) / 1e6};
  if (size.x <= 0 || size.y <= 0) return geometry;
  geometry.pixel_size = size;
  geometry.beam = beam_of(fields, size);
  return geometry;
}

void place(const Fields& fields, Detector& detector) {
  // XPP writes negative numbers for the angles that it does not have.
  const auto angle = [&](Field field, int index = 0) {
    return fields.is_from_xpp() ? std::max(fields.real(field, index), 0.0)
                                : fields.real(field, index);
  };
  amend_geometry(detector, stated_geometry(fields));
  const double two_theta = angle(start_angles);
  if (!detector.panels.front().placement) withhold_if_swung(detector, two_theta);
  if (detector.panels.front().placement && two_theta != 0) swing(detector, {1, 0, 0}, two_theta);
  if (angle(end_angles) != two_theta)
    withhold_geometry(detector, "the detector's two-theta changes during the frame");
  for (int i = 0; i < 3; ++i) {
    if (angle(detector_rotations, i) != 0)
      withhold_geometry(detector, "the header tilts the detector in a sense that it does not give");
    if (fields.whole(frame_layout, i) != 0)
      withhold_geometry(detector, "the frame is stored turned or mirrored against its header");
  }
}

Oscillation rotation_of(const Fields& fields) {
  constexpr int axes = 7;
  const int axis = fields.whole(rotation_axis);
  if (axis < 0 || axis >= axes || (fields.is_from_xpp() && fields.whole(rotation_range) < 0))
    return {};
  return {.start = fields.real(start_angles, axis), .width = fields.real(rotation_range)};
}

void apply_fields(const Fields& fields, Frame& frame, FrameBuffer& buffer) {
  const auto bias = static_cast<std::int32_t>(std::lround(fields.real(mean_bias)));
  Detector detector = plain_detector(frame.data.shape, PixelType::int32);
  detector.name = "Rayonix";
  detector.sensor.kind = SensorKind::ccd;
  const std::optional<double> known_gain = spring8_gain(fields);
  detector.gain = known_gain ? known_gain : model_gain(fields);
  const std::int64_t highest =
      fields.whole(saturation) > 0 ? fields.whole(saturation) : limits_of(frame.data.type).high;
  const std::int64_t shift = known_gain ? 0 : bias;  // dxtbx leaves SPring-8's range where it is
  detector.trusted_range = {.low = -shift, .high = highest - shift};
  place(fields, detector);

  frame.header.format = "Rayonix TIFF";
  frame.header.detector = std::make_shared<Detector>(std::move(detector));
  frame.header.oscillation = rotation_of(fields);
  if (known_gain) frame.header.goniometer.axis = {.x = -1};  // SPring-8's spindles are reversed
  if (bias == 0) return;
  if (frame.header.stored_type.empty()) frame.header.stored_type = name_of(frame.data.type);
  frame.data = cpu::without_pedestal(frame.data, bias, buffer);
}

}  // namespace

void apply_header(std::string_view start, Frame& frame, FrameBuffer& buffer) {
  if (start.size() < header_end) return;
  for (const bool is_swapped : {false, true}) {
    const Fields fields(start, is_swapped);
    if (fields.shape() != frame.data.shape ||
        std::cmp_not_equal(fields.whole(frame_size, 2), size_of(frame.data.type)))
      continue;
    apply_fields(fields, frame, buffer);
    return;
  }
}

}  // namespace braggart::rayonix
