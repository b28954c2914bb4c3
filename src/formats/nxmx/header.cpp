#include "formats/nxmx/header.hpp"

#include <algorithm>

#include "base/attempt.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/pixel_flags.hpp"
#include "frame/image.hpp"
#include "geometry/detector.hpp"

namespace braggart::nexus {
namespace {

bool is_of_electrons(const Groups& groups) {
  const Node probe = groups.entry.first_of({"source/probe", "instrument/source/probe"});
  return lower_case(probe.text()) == "electron";
}

Sensor sensor_of(const Groups& groups) {
  const Node field = groups.detector_field("sensor_thickness");
  // Electrons stop near the surface, so as in dxtbx they have no parallax.
  const double thickness = is_of_electrons(groups) ? 0 : field.number().value_or(0);
  return {.kind = sensor_kind_named(groups.detector_field("sensor_material").text()),
          .thickness = thickness > 0 ? thickness * unit_of_small_length(field) : 0};
}

Node count_cutoff_of(const Groups& groups) {
  return groups.detector.first_of(
      {"detectorSpecific/countrate_correction_count_cutoff",
       "detectorSpecific/detectorModule_000/countrate_correction_count_cutoff"});
}

/// A counting detector has no negative counts, but marks pixels with them.
bool counts_photons(const Groups& groups) {
  const std::string name = lower_case(groups.detector.at("description").text());
  const auto is_named = [&](std::string_view family) {
    return name.find(family) != std::string::npos;
  };
  return is_named("pilatus") || is_named("eiger") || is_named("lambda") ||
         groups.detector.at("type").text() == "HPC" || count_cutoff_of(groups) ||
         groups.detector_field("eiger_fw_version");
}

/// The first of the two markers of pixels that are stored in a wider type than they had. The depth
/// of the read-out is often less than that of the pixels, so it counts only if the saturation value
/// bears it out.
std::optional<std::int64_t> narrower_marker(const Groups& groups, const ElementType& element,
                                            double saturation) {
  if (element.kind == ElementType::Kind::floating) return std::nullopt;
  for (const int bits : {8, 16}) {
    const int top = (1 << bits) - 1;
    const Node depth = groups.detector.first_of(
        {"bit_depth_image", saturation == top ? "bit_depth_readout" : "bit_depth_image"});
    if (depth.number() == bits && std::cmp_less(bits, 8 * element.size) && saturation <= top)
      return top - 1;
  }
  return std::nullopt;
}

void read_range(const Groups& groups, const Node& channel, const ElementType& element,
                double counts_per_photon, Detector& detector) {
  const auto stated = [&](const std::string& name) {
    return (channel.at(name) ? channel.at(name) : groups.detector_field(name)).number();
  };
  const auto in_pixels = [&](double value) {
    if (element.kind == ElementType::Kind::floating)
      value = std::nearbyint(value / counts_per_photon);
    return static_cast<std::int64_t>(std::clamp(value, -0x1p40, 0x1p40));
  };
  double saturation = stated("saturation_value").value_or(0);
  if (saturation <= 0) saturation = count_cutoff_of(groups).number().value_or(0);
  if (const std::optional<std::int64_t> marker = narrower_marker(groups, element, saturation)) {
    detector.first_marker = marker;
    detector.trusted_range.high = *marker - 1;
  }
  if (saturation > 0) set_saturation(detector, in_pixels(saturation));

  const std::optional<double> underload = stated("underload_value");
  const bool counts = counts_photons(groups);
  // NXmx, which demands a module, allows negative values. Other files leave them open.
  if (!underload && !counts && modules_of(groups.detector).empty()) return;
  TrustedRange& range = detector.trusted_range;
  trust_negative_pixels(detector, element.pixel_type());
  detector.sign_is_unstated = false;
  if (underload) {
    range.low = std::max(range.low, in_pixels(*underload));
  } else if (counts) {
    range.low = 0;
  }
}

/// Whether a writer may still add to the fields that have a value for each frame.
bool has_growing_fields(const Groups& groups) try {
  std::vector<Node> fields = chain_from(groups.sample);
  std::ranges::copy(chain_from(groups.detector), std::back_inserter(fields));
  fields.push_back(child(groups.instrument, "beam", "NXbeam").at("incident_wavelength"));
  return std::ranges::any_of(
      fields, [](const Node& field) { return field.is_data_set() && field.can_grow(); });
} catch (const Error&) {
  return false;  // the headers report it
}

void add_fault(Detector& detector, const Error& error) {
  if (!detector.geometry_fault.empty()) detector.geometry_fault += ", and ";
  detector.geometry_fault += error.what();
}

}  // namespace

FormHeaders::FormHeaders(const Groups& groups, const Node& channel, const Form& form,
                         double counts_per_photon)
    : form_(form),
      common_{.format = groups.detector ? "NXmx" : "HDF5"},
      unplaced_(detector_for(form.shape, form.element)),
      scaling_(groups, form.shape),
      masks_(groups, channel, form.shape, common_.warnings) {
  unplaced_.name = excerpt(groups.detector.at("description").text());
  unplaced_.gain = scaling_.gain();
  if (groups.detector) {
    read_range(groups, channel, form.element, scaling_.changes_pixels() ? 1 : counts_per_photon,
               unplaced_);
  }
  const std::size_t warnings = common_.warnings.size();
  attempt("rotation", common_.warnings, [&] { scan_ = Scan(groups); });
  motors_ = Motors(groups.sample);
  attempt("sensor", common_.warnings, [&] { unplaced_.sensor = sensor_of(groups); });
  read_geometry(groups);
  is_incomplete_ = common_.warnings.size() > warnings || !unplaced_.geometry_fault.empty();
  const bool varies =
      masks_.varies() || wavelengths_.varies() || (mounting_ && mounting_->varies());
  if (!varies) common_.detector = detector_at(0);
}

void FormHeaders::read_geometry(const Groups& groups) {
  try {
    read_panels(groups.detector, form_.planes, unplaced_, common_.geometry_warnings);
    if (groups.is_detector_in_doubt)
      fail("several NXdetector groups could describe the frames, so none is used, nor its mask");
    mounting_.emplace(groups);
  } catch (const Error& error) {
    withhold_geometry(unplaced_, error.what());
  }
  try {
    wavelengths_ = Wavelengths(groups);
  } catch (const Error& error) {
    add_fault(unplaced_, error);
  }
}

std::shared_ptr<const Detector> FormHeaders::detector_at(std::size_t frame) const {
  const auto detector = std::make_shared<Detector>(unplaced_);
  detector->mask = masks_.at(frame);
  if (mounting_) mounting_->place(frame, *detector);
  try {
    detector->geometry.wavelength = wavelengths_.at(frame);
  } catch (const Error& error) {
    add_fault(*detector, error);
  }
  return detector;
}

FrameHeader FormHeaders::at(std::size_t frame) const {
  FrameHeader header = common_;
  header.oscillation = scan_.at(frame);
  header.goniometer = scan_.goniometer_at(frame);
  header.motors = motors_.at(frame);
  if (!header.detector) header.detector = detector_at(frame);
  return header;
}

Headers::Headers(Groups groups, const std::string& channel, double counts_per_photon,
                 std::string shortfall)
    : groups_(std::move(groups)),
      channel_(groups_.detector.at(channel + "_channel")),
      counts_per_photon_(counts_per_photon),
      shortfall_(std::move(shortfall)) {}

bool Headers::are_final() const {
  const std::scoped_lock lock(mutex_);
  return !forms_.empty() && !has_growing_fields(groups_);
}

const FormHeaders& Headers::of(const Form& form) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(forms_, form, &FormHeaders::form);
  if (found != forms_.end()) return *found;
  // What cannot be read may well be in the part of the file that is missing.
  if (forms_.emplace_back(groups_, channel_, form, counts_per_photon_).is_incomplete() &&
      !shortfall_.empty()) {
    forms_.pop_back();
    fail("{}", shortfall_);
  }
  return forms_.back();
}

}  // namespace braggart::nexus
