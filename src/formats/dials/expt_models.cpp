#include "formats/dials/expt_models.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <numeric>

#include "crystal/cell.hpp"
#include "crystal/diffraction.hpp"
#include "formats/dials/expt_list.hpp"
#include "geometry/attenuation.hpp"
#include "geometry/detector.hpp"
#include "io/file_list.hpp"

namespace braggart::expt {
namespace {

using nlohmann::json;

json triple(Vec3 vector) { return {vector.x, vector.y, vector.z}; }

/// The detector's gaps that touch a panel, in that panel's pixels.
json untrusted_in(const Rect& area, const Detector& detector) {
  json rectangles = json::array();
  for (const Rect& gap : detector.gaps) {
    const Rect part{std::max(gap.x0, area.x0), std::max(gap.y0, area.y0), std::min(gap.x1, area.x1),
                    std::min(gap.y1, area.y1)};
    if (part.x0 < part.x1 && part.y0 < part.y1)
      rectangles.push_back(
          {part.x0 - area.x0, part.y0 - area.y0, part.x1 - area.x0, part.y1 - area.y0});
  }
  return rectangles;
}

const char* material_of(SensorKind kind) {
  if (kind == SensorKind::silicon) return "Si";
  return kind == SensorKind::cadmium_telluride ? "CdTe" : "";
}

/// Without its place.
json made_panel(const Detector& detector, std::size_t number) {
  const Rect& area = detector.panels[number].area;
  const Sensor& sensor = detector.sensor;
  const double mu = sensor.attenuation.value_or(
      attenuation(sensor.kind, detector.geometry.wavelength.value_or(1)));
  const bool has_parallax = sensor.thickness > 0 && mu > 0;
  return {{"name", detector.panels.size() == 1 ? "Panel" : "Panel" + std::to_string(number)},
          {"type", sensor.kind == SensorKind::ccd ? "SENSOR_CCD" : "SENSOR_PAD"},
          {"identifier", detector.name},
          {"raw_image_offset", {area.x0, area.y0}},
          {"image_size", {area.shape().width, area.shape().height}},
          {"trusted_range",
           {static_cast<double>(detector.trusted_range.low),
            static_cast<double>(detector.trusted_range.high)}},
          {"thickness", sensor.thickness},
          {"material", material_of(sensor.kind)},
          {"mu", mu},
          {"mask", untrusted_in(area, detector)},
          {"gain", detector.gain.value_or(1)},
          {"pedestal", static_cast<double>(detector.pedestal)},
          {"px_mm_strategy",
           {{"type", has_parallax ? "ParallaxCorrectedPxMmStrategy" : "SimplePxMmStrategy"}}}};
}

void place_panel(const Placement& placement, const Placement& parent, json& panel) {
  const Matrix3 to_parent = from_rows(parent.fast, parent.slow, cross(parent.fast, parent.slow));
  panel["origin"] = triple(to_parent * (placement.origin - parent.origin));
  panel["fast_axis"] = triple(to_parent * placement.fast);
  panel["slow_axis"] = triple(to_parent * placement.slow);
}

/// The name with # for each digit of its image number, if it has one.
std::string template_of(const std::string& file, std::int64_t image) {
  constexpr const char* digits = "0123456789";
  const std::size_t name = file.rfind('/') + 1;
  for (std::size_t end = file.size(); end > name;) {
    const std::size_t last = file.find_last_of(digits, end - 1);
    if (last == std::string::npos || last < name) break;
    end = file.find_last_not_of(digits, last) + 1;
    const std::size_t width = last + 1 - end;
    std::string pattern = std::string(file).replace(end, width, width, '#');
    // A digit of an ending, as in .bz2, may happen to be the number too.
    if (fill_template(pattern, image) == file &&
        image_number_of(fill_template(pattern, image + 1)) == image + 1)
      return pattern;
  }
  return file;
}

/// A list's relative paths are relative to the list, which may be written to any folder.
std::string absolute_path(const std::string& file) {
  return file.empty() ? file : std::filesystem::absolute(file).lexically_normal().string();
}

}  // namespace

json beam_model(const Detector& detector, const json& original) {
  json beam = original;
  if (beam.is_null()) {
    beam = {{"__id__", "monochromatic"},
            {"divergence", 0.0},
            {"sigma_divergence", 0.0},
            {"polarization_normal", {0.0, 1.0, 0.0}},
            {"polarization_fraction", (1 + detector.polarization.value_or(0.998)) / 2}};
  }
  beam.erase("s0_at_scan_points");
  beam["direction"] = {0.0, 0.0, 1.0};
  beam["wavelength"] = detector.geometry.wavelength.value_or(0);
  return beam;
}

json detector_model(const Detector& detector, const json& original) {
  json model = original;
  const std::size_t count = detector.panels.size();
  if (model.is_null() || model.at("panels").size() != count) {
    model = json::object();
    for (std::size_t i = 0; i < count; ++i) model["panels"].push_back(made_panel(detector, i));
  }
  const std::vector<Placement> parents = frames_of_panels(model);
  for (std::size_t i = 0; i < count; ++i) {
    json& panel = model["panels"][i];
    place_panel(detector.panels[i].placement.value_or(Placement()), parents[i], panel);
    const Vec2 pixel_size = pixel_size_of(detector, i);
    panel["pixel_size"] = {pixel_size.x, pixel_size.y};
  }
  return model;
}

json scan_model(const SpotList& list, const json& original) {
  const json range = {list.first_image,
                      list.first_image + static_cast<std::int64_t>(list.frames) - 1};
  if (!original.is_null() && original.at("image_range") == range && list.oscillation.width > 0)
    return original;
  const auto [start, width] = crystal::Diffraction(list).oscillation();
  const std::vector<double> unknown(list.frames);
  return {{"image_range", range},
          {"batch_offset", 0},
          {"oscillation", {start, width}},
          {"exposure_time", unknown},
          {"epochs", unknown}};
}

json goniometer_model(const SpotList& list, const json& original, const json& original_beam) {
  if (!original.is_null() && list.oscillation.width > 0 &&
      original_beam.at("direction") == json{0.0, 0.0, 1.0}) {
    json model = original;
    model.erase("setting_rotation_at_scan_points");
    return model;
  }
  const Goniometer goniometer = crystal::Diffraction(list).goniometer();
  return {{"rotation_axis", triple(goniometer.axis)},
          {"fixed_rotation", goniometer.mounting},
          {"setting_rotation", identity_matrix}};
}

json crystal_model(const Lattice& lattice, const std::string& hall_symbol, bool is_still) {
  const Matrix3 axes = crystal::dual(lattice.symmetric_a_matrix);
  json model{{"__id__", "crystal"},
             {"real_space_a", triple(column(axes, 0))},
             {"real_space_b", triple(column(axes, 1))},
             {"real_space_c", triple(column(axes, 2))},
             {"space_group_hall_symbol", hall_symbol}};
  if (!is_still) return model;
  // DIALS predicts the reflections of a still from these two. Spots say little about the second.
  model["ML_half_mosaicity_deg"] = 2 * lattice.rms_delta_psi;
  model["ML_domain_size_ang"] = 2500.0;
  return model;
}

json image_set_model(const SpotList& list, const FirstFrame& first, const json& original) {
  json model{{"params", json::object()}};
  for (const char* key : {"mask", "gain", "pedestal", "dx", "dy"}) {
    const bool is_named = original.contains(key) && original.at(key).is_string();
    model[key] =
        is_named ? json(absolute_path(path_in(list.experiment->list, original.at(key)))) : json();
  }
  if (original.contains("params")) model["params"] = original.at("params");
  const std::string file = absolute_path(split_selector(first.name.file).first);
  const bool is_in_stack = first.is_in_stack || original.contains("single_file_indices");
  if (list.oscillation.width == 0) {
    model["__id__"] = "ImageSet";
    model["images"] = {file};
  } else {
    model["__id__"] = "ImageSequence";
    model["template"] = is_in_stack ? file : template_of(file, list.first_image);
  }
  if (is_in_stack) {
    std::vector<std::int64_t> indices(list.frames);
    std::iota(indices.begin(), indices.end(), list.first_image - 1);
    model["single_file_indices"] = indices;
  }
  return model;
}

}  // namespace braggart::expt
