#include "read/nxmx_header.hpp"

#include <algorithm>
#include <numeric>

#include "core/detector.hpp"
#include "core/fail.hpp"
#include "core/image.hpp"
#include "core/text.hpp"
#include "read/attempt.hpp"
#include "read/mask.hpp"
#include "read/nexus.hpp"
#include "read/nxmx_geometry.hpp"

namespace braggart::nexus {
namespace {

Sensor sensor_of(const Node& detector) {
  return {.kind = sensor_kind_named(detector.at("sensor_material").text()),
          .thickness =
              std::max(value(detector.at("sensor_thickness"), Quantity::length).value_or(0), 0.0)};
}

std::vector<double> wavelengths_of(const Groups& groups) {
  for (const Node& group : {groups.instrument, groups.sample}) {
    const Node beam = child(group, "beam", "NXbeam");
    std::vector<double> stated = values(beam.at("incident_wavelength"), Quantity::wavelength);
    const std::vector<double> weights =
        beam.first_of({"incident_wavelength_weights", "incident_wavelength_weight"}).numbers();
    // With weights they are a spectrum, and not one for each frame.
    if (stated.size() > 1 && weights.size() == stated.size())
      return {std::inner_product(stated.begin(), stated.end(), weights.begin(), 0.0) /
              std::reduce(weights.begin(), weights.end())};
    if (!stated.empty()) return stated;
  }
  return values(groups.instrument.at("monochromator/wavelength"), Quantity::wavelength);
}

std::optional<double> if_usable(double wavelength) {
  return wavelength > 0 && std::isfinite(wavelength) ? std::optional(wavelength) : std::nullopt;
}

/// pixel_mask and pixel_mask_N.
std::vector<hdf5::Location> masks_in(const Node& group) {
  std::vector<hdf5::Location> masks;
  for (const std::string& name : group.names()) {
    constexpr std::string_view stem = "pixel_mask_";
    if (name == "pixel_mask" ||
        (name.starts_with(stem) && to_number<unsigned>(name.substr(stem.size()))))
      masks.push_back(target_of(group, name));
  }
  return masks;
}

}  // namespace

Headers::Headers(Groups groups, const std::string& channel, double counts_per_photon)
    : groups_(std::move(groups)),
      channel_(groups_.detector.at(channel + "_channel")),
      counts_per_photon_(counts_per_photon),
      mask_reader_(file_of(groups_.root), mask_counts_per_photon) {}

void Headers::read_range(const ElementType& element, Detector& detector) const {
  const TrustedRange limits = limits_of(element.pixel_type());
  const auto in_pixels = [&](double stated) {
    if (element.kind == ElementType::Kind::floating)
      stated = std::nearbyint(stated / counts_per_photon_);
    return static_cast<std::int64_t>(std::clamp(stated, -0x1p40, 0x1p40));
  };
  const Node cutoff = groups_.detector.first_of(
      {"detectorSpecific/countrate_correction_count_cutoff",
       "detectorSpecific/detectorModule_000/countrate_correction_count_cutoff"});
  TrustedRange& range = detector.trusted_range;
  for (const Node& field :
       {channel_.at("saturation_value"), groups_.detector.at("saturation_value"), cutoff}) {
    const double stated = field.number().value_or(0);
    if (stated <= 0) continue;
    range.high = std::min(range.high, in_pixels(stated));
    break;
  }
  if (limits.low == 0 && !groups_.detector.at("underload_value")) return;
  // A counting detector has no negative counts, but marks pixels with them.
  const bool counts = cutoff || lower_case(detector.name).find("pilatus") != std::string::npos;
  const std::optional<double> underload = groups_.detector.at("underload_value").number();
  if (limits.low < 0) detector.low_marker = limits.low;
  if (underload || !counts)
    range.low = std::max(underload ? in_pixels(*underload) : limits.low,
                         limits.low == 0 ? 0 : limits.low + 1);
}

/// A mask of stacked modules has a plane for each.
void Headers::add_mask(const hdf5::Location& location, hdf5::Index first,
                       Detector& detector) const {
  const auto planes = mask_reader_.open(location);
  const Shape plane = planes->shape();
  const hsize_t count = planes->extent().size() > first.size() ? planes->extent().back() : 1;
  if (plane.width != detector.shape.width ||
      std::cmp_not_equal(count * plane.height, detector.shape.height))
    fail("it has {} x {} pixels, but the frames have {} x {}", plane.width, plane.height,
         detector.shape.width, detector.shape.height);
  const auto mask = detector.mask
                        ? std::make_shared<Mask>(*detector.mask)
                        : std::make_shared<Mask>(
                              Mask{.shape = detector.shape,
                                   .masked = std::vector<std::uint8_t>(detector.shape.pixels())});
  first.resize(planes->extent().size());
  FrameBuffer buffer;
  for (hsize_t i = 0; i < count; ++i) {
    if (count > 1) first.back() = i;
    mask_non_zero(mask_reader_.read_or_fill(location, first, buffer),
                  std::span(mask->masked).subspan(i * plane.pixels()));
  }
  detector.mask = mask;
}

void Headers::read_masks(Detector& detector, Common& common) const {
  std::vector<hdf5::Location> masks;
  for (const Node& group : {channel_, groups_.detector, groups_.detector.at("detectorSpecific")}) {
    if (masks.empty()) masks = masks_in(group);
  }
  if (masks.empty())
    common.warnings.emplace_back(
        "the file has no pixel_mask, so only marker values are masked; --mask can add one");
  for (const hdf5::Location& location : masks) {
    attempt("mask " + location.path, common.warnings, [&] {
      const auto planes = mask_reader_.open(location);
      const std::size_t axes_of_modules = planes->shape() == detector.shape ? 0 : 1;
      if (planes->extent().size() > axes_of_modules && planes->extent().front() > 1) {
        common.masks_by_frame.push_back(location);
      } else {
        add_mask(location, {}, detector);
      }
    });
  }
}

Headers::Common Headers::read_common(Shape shape, const ElementType& element) const {
  Common common;
  Detector detector = detector_for(shape, element);
  if (groups_.detector) {
    detector.name = excerpt(groups_.detector.at("description").text());
    attempt("trusted range", common.warnings, [&] { read_range(element, detector); });
    attempt("sensor", common.warnings, [&] { detector.sensor = sensor_of(groups_.detector); });
    attempt("geometry", common.geometry_warnings,
            [&] { read_panels(groups_.detector, detector, common.geometry_warnings); });
    read_masks(detector, common);
  }
  attempt("wavelength", common.geometry_warnings,
          [&] { common.wavelengths = wavelengths_of(groups_); });
  attempt("rotation", common.warnings,
          [&] { common.oscillation = read_oscillation(groups_.sample); });
  if (!common.wavelengths.empty())
    detector.geometry.wavelength = if_usable(common.wavelengths.front());
  if (const std::vector<double> scale = groups_.data.at("data_scale_factor").numbers();
      scale.size() == 1 && scale[0] > 1e-6 && scale[0] < 1e6 && scale[0] != 1)
    detector.gain = 1 / scale[0];
  common.detector = std::make_shared<Detector>(std::move(detector));
  return common;
}

FrameHeader Headers::header(std::size_t frame, Shape shape, const ElementType& element) const {
  std::unique_lock lock(mutex_);
  const std::tuple key(shape.width, shape.height, element);
  if (!common_.contains(key)) common_.emplace(key, read_common(shape, element));
  const Common& common = common_.at(key);
  lock.unlock();

  const Oscillation& first = common.oscillation;
  FrameHeader header{
      .format = groups_.detector ? "NXmx" : "HDF5",
      .detector = common.detector,
      .oscillation = {.start = first.start + static_cast<double>(frame) * first.width,
                      .width = first.width},
      .warnings = common.warnings,
      .geometry_warnings = common.geometry_warnings};
  const bool has_own_wavelength = frame > 0 && frame < common.wavelengths.size();
  if (!has_own_wavelength && common.masks_by_frame.empty()) return header;
  Detector detector = *common.detector;
  if (has_own_wavelength) detector.geometry.wavelength = if_usable(common.wavelengths[frame]);
  for (const hdf5::Location& location : common.masks_by_frame)
    add_mask(location, {frame}, detector);
  header.detector = std::make_shared<Detector>(std::move(detector));
  return header;
}

}  // namespace braggart::nexus
