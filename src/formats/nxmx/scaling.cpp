#include "formats/nxmx/scaling.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/fail.hpp"
#include "frame/image.hpp"
#include "geometry/detector.hpp"
#include "spots/units.hpp"

namespace braggart::nexus {
namespace {

template <class Number>
void widen(std::span<const std::byte> elements, bool big_endian, std::span<double> numbers) {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    std::array<std::byte, sizeof(Number)> bytes{};
    std::memcpy(bytes.data(), &elements[i * sizeof(Number)], sizeof(Number));
    if (big_endian) std::ranges::reverse(bytes);
    numbers[i] = static_cast<double>(std::bit_cast<Number>(bytes));
  }
}

auto widener_for(const ElementType& element) {
  if (element.kind == ElementType::Kind::floating) {
    if (element.size == 2) return widen<_Float16>;
    return element.size == 4 ? widen<float> : widen<double>;
  }
  if (element.size == 8)
    return element.kind == ElementType::Kind::signed_integer ? widen<std::int64_t>
                                                             : widen<std::uint64_t>;
  return with_pixel_type(element.pixel_type(), []<class Pixel>(Pixel) { return &widen<Pixel>; });
}

double for_pixel(const std::vector<double>& values, std::size_t pixel) {
  return values[values.size() == 1 ? 0 : pixel];
}

/// NXdata has had several names for these.
Node term_named(const Node& data, const std::string& name) {
  return data.first_of({signal_of(data) + '_' + name, "data_" + name, name});
}

}  // namespace

Scaling::Term::Term(std::vector<double> values)
    : values_(std::make_shared<std::vector<double>>(std::move(values))) {}

Scaling::Term::Term(const Node& field, Shape frame, double if_absent) : Term(if_absent) {
  if (!field.has_numbers()) return;
  const hdf5::Extent extent = field.extent();
  const hsize_t count = hdf5::elements_in(extent);
  const auto fills_frame = [&](hsize_t values) {
    return values == frame.pixels() && std::cmp_equal(extent.back(), frame.width);
  };
  if (count == 1 || (extent.size() > 1 && fills_frame(count))) {
    *this = Term(numbers_in(field));
  } else if (count == extent.front() || fills_frame(count / extent.front())) {
    by_frame_ = std::make_shared<hdf5::DataSet>(field);
  } else {
    fail("{} has {} values, which is not one for each frame or for each pixel", field.path(),
         count);
  }
}

std::shared_ptr<const std::vector<double>> Scaling::Term::at(std::size_t frame) const {
  return by_frame_ ? std::make_shared<std::vector<double>>(by_frame_->numbers(frame)) : values_;
}

Scaling::Scaling(const Groups& groups, Shape frame)
    : offset_(term_named(groups.data, "offset"), frame, 0) {
  const Node factor = term_named(groups.data, "scaling_factor");
  const Node older = groups.data.at("data_scale_factor");
  // Lima, at the ESRF, gives the inverse.
  const double adus = groups.detector_field("adus_per_photon").number().value_or(0);
  if (factor || hdf5::elements_in(older.extent()) > 1) {
    factor_ = Term(factor ? factor : older, frame, 1);
  } else if (const double scale = older.number().value_or(1);
             scale > 1e-6 && scale < 1e6 && scale != 1) {
    gain_ = 1 / scale;
  } else if (adus > 0) {
    factor_ = Term(1 / adus);
  }
}

EncodedFrame Scaling::apply(std::size_t frame, std::span<const std::byte> elements,
                            const ElementType& element, double counts_per_photon,
                            Detector& detector, FrameBuffer& buffer) const {
  const auto offsets = offset_.at(frame);
  const auto factors = factor_.at(frame);
  const auto corrected = [&](double stored, std::size_t pixel) {
    const double factor = for_pixel(*factors, pixel);
    return factor > 0 ? (stored + for_pixel(*offsets, pixel)) * factor : NAN;
  };
  if (detector.sign_is_unstated) trust_negative_pixels(detector, element.pixel_type());
  const PixelRange range = stored_range(detector);
  // The counts have one range, which must hold the largest valid value of every pixel.
  double top = -HUGE_VAL;
  for (std::size_t pixel = 0; pixel < std::max(offsets->size(), factors->size()); ++pixel)
    top = std::fmax(top, corrected(static_cast<double>(range.high), pixel));
  if (!std::isfinite(top)) fail("the frame's scaling factor and offset leave it no valid pixel");
  constexpr double most = std::numeric_limits<std::int32_t>::max() - 1;
  const double high = std::clamp(std::ceil(top / counts_per_photon), -most, most);

  constexpr ElementType counts{.kind = ElementType::Kind::floating, .size = sizeof(double)};
  const EncodedFrame result =
      read_elements(detector.shape, counts, counts_per_photon, buffer, [&](auto room) {
        const std::span numbers(reinterpret_cast<double*>(room.data()), detector.shape.pixels());
        widener_for(element)(elements, element.big_endian, numbers);
        for (std::size_t pixel = 0; double& number : numbers) {
          const double stored = std::nearbyint(number);
          number = corrected(number, pixel++);
          if (stored > static_cast<double>(range.high))
            number = std::max(number, (high + 1) * counts_per_photon);
          if (stored < static_cast<double>(range.low) ||
              stored > static_cast<double>(range.ceiling))
            number = NAN;
        }
      });
  detector.first_marker.reset();
  detector.sign_is_unstated = false;
  trust_negative_pixels(detector, result.type);
  detector.trusted_range.high = static_cast<std::int64_t>(high);
  return result;
}

}  // namespace braggart::nexus
