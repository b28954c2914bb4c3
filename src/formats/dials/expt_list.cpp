#include "formats/dials/expt_list.hpp"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "crystal/cell.hpp"
#include "crystal/space_group.hpp"
#include "formats/stack.hpp"
#include "frame/image.hpp"
#include "geometry/goniometer.hpp"
#include "geometry/matrix.hpp"
#include "io/file_list.hpp"

namespace braggart::expt {
namespace {

using nlohmann::json;

/// Null if it is not there.
const json& find(const json& object, const std::string& key) {
  static const json null;
  return object.contains(key) ? object.at(key) : null;
}

double number_in(const json& value, double limit = 1e15) {
  const double number = value.get<double>();
  if (std::abs(number) > limit) fail("the number {} is out of range", number);
  return number;
}

int side_in(const json& value) { return static_cast<int>(number_in(value, 1e6)); }

Vec3 vector_in(const json& list) {
  return {.x = number_in(list.at(0)), .y = number_in(list.at(1)), .z = number_in(list.at(2))};
}

/// A frame in the laboratory, from one that is relative to its parent.
Placement placed_in(const Placement& parent, const json& node) {
  const auto turned = [&](const char* key) {
    const Vec3 local = vector_in(node.at(key));
    return local.x * parent.fast + local.y * parent.slow +
           local.z * cross(parent.fast, parent.slow);
  };
  const Placement placement{.origin = parent.origin + turned("origin"),
                            .fast = turned("fast_axis"),
                            .slow = turned("slow_axis")};
  if (length(cross(placement.fast, placement.slow)) < 1e-6)
    fail("a panel's axes do not span a plane");
  return {.origin = placement.origin, .fast = unit(placement.fast), .slow = unit(placement.slow)};
}

/// The frame of each panel's parent.
std::vector<Placement> parents_of_panels(const json& detector, const Placement& laboratory) {
  std::vector<Placement> parents(detector.at("panels").size(), laboratory);
  std::vector<std::pair<const json*, Placement>> pending;
  if (detector.contains("hierarchy")) pending.emplace_back(&detector.at("hierarchy"), laboratory);
  while (!pending.empty()) {
    const auto [node, parent] = pending.back();
    pending.pop_back();
    if (node->contains("panel")) {
      const auto panel = node->at("panel").get<std::size_t>();
      if (panel >= parents.size()) fail("the hierarchy names panel {}, which is not there", panel);
      parents[panel] = parent;
      continue;
    }
    for (const json& child : find(*node, "children"))
      pending.emplace_back(&child, placed_in(parent, *node));
  }
  return parents;
}

/// DIALS's laboratory, turned so that the beam travels along -z, which a refined one does not
/// quite.
Placement laboratory_for(const json& beam) {
  const Vec3 direction = -1 * vector_in(beam.at("direction"));
  if (length(direction) == 0) fail("the beam has no direction");
  const Vec3 normal = cross(direction, beam_direction);
  const Vec3 axis = length(normal) == 0 ? Vec3{0, 1, 0} : unit(normal);
  const double angle = std::atan2(length(normal), dot(direction, beam_direction));
  return {
      .origin = {}, .fast = rotate({1, 0, 0}, axis, angle), .slow = rotate({0, 1, 0}, axis, angle)};
}

Sensor sensor_of(const json& panel) {
  static const std::map<std::string, SensorKind> materials{{"si", SensorKind::silicon},
                                                           {"cdte", SensorKind::cadmium_telluride}};
  const std::string material = lower_case(panel.value("material", ""));
  // DIALS takes its smallest spot from the type alone.
  Sensor sensor{.kind =
                    materials.contains(material) ? materials.at(material) : SensorKind::unknown};
  if (panel.value("type", "") != "SENSOR_PAD") sensor.kind = SensorKind::ccd;
  if (const json& strategy = find(find(panel, "px_mm_strategy"), "type");
      strategy.is_string() && strategy.get<std::string>().find("Parallax") != std::string::npos) {
    sensor.thickness = std::max(panel.value("thickness", 0.0), 0.0);
    sensor.attenuation = std::max(panel.value("mu", 0.0), 0.0);
  }
  return sensor;
}

void read_counting(const json& panel, Model& model) {
  const auto bounded = [](double value) {
    return static_cast<std::int64_t>(std::clamp(value, -0x1p40, 0x1p40));
  };
  const json& range = panel.at("trusted_range");
  model.trusted_range = {.low = bounded(std::ceil(range.at(0).get<double>())),
                         .high = bounded(std::floor(range.at(1).get<double>()))};
  const double gain = panel.value("gain", 1.0);
  if (gain < 1e-6 || gain > 1e6) fail("the gain of {} is out of range", gain);
  if (gain != 1) model.gain = gain;
  const double pedestal = panel.contains("pedestal") ? number_in(panel.at("pedestal"), 1e9) : 0;
  model.pedestal = static_cast<std::int32_t>(std::lround(pedestal));
  if (model.pedestal != pedestal)
    model.warnings.push_back(
        fmt::format("the pedestal of {} is rounded to {}", pedestal, model.pedestal));
}

/// A Detector has one of each of these for all its panels.
void compare_panels(const json& panels, Model& model) {
  const auto differ_in = [&](const char* key, const json& usual) {
    return std::ranges::any_of(panels, [&](const json& panel) {
      return panel.value(key, usual) != panels.at(0).value(key, usual);
    });
  };
  for (const auto& [key, usual] : {std::pair{"trusted_range", 0}, {"gain", 1}, {"pedestal", 0}}) {
    if (differ_in(key, usual))
      model.counting_fault =
          fmt::format("the panels differ in their {}, and only one for all can be applied", key);
  }
}

/// pyFAI's factor from the fraction. DIALS writes 0.999 where the images gave it none.
std::optional<double> polarization_in(const json& beam) {
  const double fraction = beam.value("polarization_fraction", 0.999);
  if (fraction == 0.999 || !beam.contains("polarization_normal")) return std::nullopt;
  const Vec3 normal = unit(vector_in(beam.at("polarization_normal")));
  const double factor = (2 * fraction - 1) * (normal.y * normal.y - normal.x * normal.x);
  return std::abs(factor) <= 1 ? std::optional(factor) : std::nullopt;
}

Vec2 pixel_size_in(const json& panel) {
  const Vec2 size{.x = number_in(panel.at("pixel_size").at(0)),
                  .y = number_in(panel.at("pixel_size").at(1))};
  if (size.x <= 0 || size.y <= 0) fail("the pixels have no size");
  return size;
}

Model model_of(const json& list, const json& experiment, const std::string& file) {
  const json& beam = list.at("beam").at(experiment.at("beam").get<std::size_t>());
  const json& detector = list.at("detector").at(experiment.at("detector").get<std::size_t>());
  const json& panels = detector.at("panels");
  const json& first = panels.at(0);
  const Vec2 pixel_size = pixel_size_in(first);
  Model model{.calibration = {.file = file, .pixel_size = pixel_size, .sensor = sensor_of(first)}};
  if (const double wavelength = beam.value("wavelength", 0.0); wavelength > 0)
    model.calibration.wavelength = wavelength;
  model.polarization = polarization_in(beam);
  read_counting(first, model);

  const Placement laboratory = laboratory_for(beam);
  model.laboratory =
      from_columns(laboratory.fast, laboratory.slow, cross(laboratory.fast, laboratory.slow));
  const std::vector<Placement> parents = parents_of_panels(detector, laboratory);
  for (std::size_t i = 0; i < parents.size(); ++i) {
    const json& panel = panels.at(i);
    const json offset = panel.value("raw_image_offset", json{0, 0});
    const Shape size =
        checked_shape(side_in(panel.at("image_size").at(0)), side_in(panel.at("image_size").at(1)));
    const int left = side_in(offset.at(0));
    const int top = side_in(offset.at(1));
    model.calibration.panels.push_back({.area = {left, top, left + size.width, top + size.height},
                                        .placement = placed_in(parents[i], panel)});
    if (const Vec2 own = pixel_size_in(panel); own != pixel_size)
      model.calibration.panels.back().pixel_size = own;
    for (const json& edges : find(panel, "mask"))
      model.untrusted.emplace_back(i, Rect{side_in(edges.at(0)), side_in(edges.at(1)),
                                           side_in(edges.at(2)), side_in(edges.at(3))});
  }
  compare_panels(panels, model);
  return model;
}

Oscillation oscillation_of(const json& scan) {
  const json& properties = find(scan, "properties");
  if (const json& old = find(scan, "oscillation"); !old.is_null())
    return {.start = number_in(old.at(0)), .width = number_in(old.at(1))};
  const json& starts = find(properties, "oscillation");
  if (starts.empty()) return {};
  const json& widths = find(properties, "oscillation_width");
  const double start = number_in(starts.at(0));
  if (starts.size() > 1) return {.start = start, .width = number_in(starts.at(1)) - start};
  return {.start = start, .width = widths.empty() ? 0 : number_in(widths.at(0))};
}

Goniometer goniometer_in(const json& model) {
  if (!model.contains("axes")) {
    const Matrix3 setting = model.value("setting_rotation", identity_matrix);
    return {.axis = setting * goniometer_about(vector_in(model.at("rotation_axis"))).axis,
            .mounting = setting * model.value("fixed_rotation", identity_matrix)};
  }
  std::vector<SampleAxis> axes;
  for (const json& axis : model.at("axes"))
    axes.push_back({vector_in(axis), number_in(model.at("angles").at(axes.size()))});
  const auto scanned = model.at("scan_axis").get<std::size_t>();
  if (scanned >= axes.size()) fail("the goniometer scans axis {}, which is not there", scanned);
  return goniometer_of(axes, scanned);
}

/// The crystal's own frame turns with the laboratory, so that its A does for stills and sweeps
/// alike.
Goniometer goniometer_for(const json& list, const json& experiment, const Matrix3& laboratory) {
  const json& index = find(experiment, "goniometer");
  if (index.is_null()) return {};
  const Goniometer own = goniometer_in(list.at("goniometer").at(index.get<std::size_t>()));
  check_goniometer(own);
  return {.axis = laboratory * own.axis,
          .mounting = laboratory * own.mounting * transposed(laboratory)};
}

/// The images of an experiment, without their experiment and model.
std::vector<Images> images_of(const json& list, const json& experiment, const json& set) {
  const json& indices = find(set, "single_file_indices");
  if (set.contains("template") || set.contains("master")) {
    const json& scan = list.at("scan").at(experiment.at("scan").get<std::size_t>());
    const auto first = static_cast<std::int64_t>(number_in(scan.at("image_range").at(0)));
    const auto last = static_cast<std::int64_t>(number_in(scan.at("image_range").at(1)));
    if (last < first || std::cmp_greater_equal(last - first, max_stack_frames))
      fail("a scan has the images {} to {}", first, last);
    const std::string path = set.at(set.contains("template") ? "template" : "master");
    const bool is_template =
        indices.is_null() &&
        std::filesystem::path(path).filename().string().find('#') != std::string::npos;
    return {{.path = path,
             .is_template = is_template,
             .is_stack = !indices.is_null() || (!is_template && last > first),
             .first = first,
             .count = static_cast<std::size_t>(last - first + 1),
             .oscillation = oscillation_of(scan)}};
  }
  const json& paths = set.at("images");
  std::vector<Images> images;
  for (const json& index : indices) {
    const json& path = paths.at(paths.size() == indices.size() ? images.size() : 0);
    images.push_back(
        {.path = path, .is_stack = true, .first = static_cast<std::int64_t>(number_in(index)) + 1});
  }
  for (std::size_t i = 0; indices.empty() && i < paths.size(); ++i)
    images.push_back({.path = paths.at(i)});
  return images;
}

/// A path as DIALS resolves it: with `~`, `$NAME` and `${NAME}` from the environment, and relative
/// to the list. `unset` gets the name of a variable that is not set, which stays as it is.
std::string resolved(std::string path, const std::string& file, std::string& unset) {
  constexpr std::string_view letters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  if (path.starts_with("~/")) path.replace(0, 1, "$HOME");
  std::string result;
  std::string_view rest = path;
  for (std::size_t sign = rest.find('$'); sign != std::string_view::npos; sign = rest.find('$')) {
    const std::size_t braces = rest.substr(sign).starts_with("${") ? 1 : 0;
    const std::size_t begin = sign + 1 + braces;
    const std::size_t end = std::min(rest.find_first_not_of(letters, begin), rest.size());
    const std::string name(rest.substr(begin, end - begin));
    const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): none is set
    const std::size_t past = std::min(end + braces, rest.size());
    result += value != nullptr ? std::string(rest.substr(0, sign)) + value : rest.substr(0, past);
    if (value == nullptr) unset = name;
    rest.remove_prefix(past);
  }
  return (std::filesystem::path(file).parent_path() / (result += rest)).string();
}

/// `first` is the number of the first image, if the path is a template.
std::string path_in_list(const std::string& path, const std::string& file,
                         std::optional<std::int64_t> first = {}) {
  std::string unset;
  std::string result = resolved(path, file, unset);
  std::error_code ignored;
  if (!unset.empty() &&
      !std::filesystem::exists(first ? fill_template(result, *first) : result, ignored))
    fail("the path {} needs the environment variable {}, which is not set", excerpt(path), unset);
  return result;
}

/// The file of an image set's mask or map. Empty if it has none.
std::string lookup_in(const json& set, const char* key) {
  const json& name = find(set, key);
  return name.is_string() ? name.get<std::string>() : "";
}

bool has_shift_maps(const json& set) {
  return !lookup_in(set, "dx").empty() || !lookup_in(set, "dy").empty();
}

void refuse_maps(const json& set) {
  for (const char* key : {"gain", "pedestal"}) {
    if (const std::string name = lookup_in(set, key); !name.empty())
      fail(
          "the {0} map {1} cannot be applied; import the images without lookup.{0}, and with "
          "panel.{0} for one value",
          key, excerpt(name));
  }
}

template <class Function>
auto with_list(std::string_view text, const Function& function) try {
  const json list = json::parse(text);
  if (find(list, "experiment").empty())
    fail("not a DIALS experiment list, or one without experiments");
  return function(list);
} catch (const json::exception& error) {
  const std::string_view reason = error.what();
  fail("not a usable DIALS experiment list: {}", excerpt(reason.substr(reason.find(']') + 1)));
}

/// Calls `visit(images, image_set)` for the images of every experiment. Their paths are as listed.
template <class Visit>
void for_each_images(const json& list, const std::string& file, const Visit& visit) {
  std::map<std::pair<std::size_t, std::size_t>, std::shared_ptr<const Model>> models;
  for (int id = -1; const json& experiment : list.at("experiment")) {
    ++id;
    if (find(experiment, "beam").is_null() || find(experiment, "detector").is_null())
      fail("experiment {} has no geometry, as it lacks its beam or its detector", id);
    const json& set = list.at("imageset").at(experiment.at("imageset").get<std::size_t>());
    std::shared_ptr<const Model>& model = models[{experiment.at("beam").get<std::size_t>(),
                                                  experiment.at("detector").get<std::size_t>()}];
    if (!model) model = std::make_shared<Model>(model_of(list, experiment, file));
    for (Images& images : images_of(list, experiment, set)) {
      images.experiment =
          std::make_shared<Experiment>(Experiment{.id = id,
                                                  .identifier = experiment.value("identifier", ""),
                                                  .starts_at_zero = !images.first,
                                                  .list = file});
      images.model = model;
      images.goniometer = goniometer_for(list, experiment, model->laboratory);
      images.is_shifted = has_shift_maps(set);
      visit(std::move(images), set);
    }
  }
}

}  // namespace

Calibration first_calibration(std::string_view text, const std::string& file) {
  return with_list(text, [&](const json& list) {
    const json& experiment = list.at("experiment").at(0);
    const Model model = model_of(list, experiment, file);
    if (const json& set = find(experiment, "imageset");
        !set.is_null() && has_shift_maps(list.at("imageset").at(set.get<std::size_t>())))
      fail("{}", shift_fault);
    return model.calibration;
  });
}

std::vector<Images> read_list(std::string_view text, const std::string& file) {
  return with_list(text, [&](const json& list) {
    std::vector<Images> result;
    std::set<std::tuple<std::string, std::optional<std::int64_t>, std::size_t>> seen;
    for_each_images(list, file, [&](Images images, const json& set) {
      if (!images.model->counting_fault.empty()) fail("{}", images.model->counting_fault);
      refuse_maps(set);
      if (!seen.emplace(images.path, images.first, images.count).second) return;
      images.path =
          path_in_list(images.path, file, images.is_template ? images.first : std::nullopt);
      if (const std::string mask = lookup_in(set, "mask"); !mask.empty())
        images.mask = path_in_list(mask, file);
      result.push_back(std::move(images));
    });
    return result;
  });
}

std::vector<Images> read_experiments(std::string_view text, const std::string& file) {
  return with_list(text, [&](const json& list) {
    std::vector<Images> result;
    for_each_images(list, file, [&](Images images, const json& /*set*/) {
      images.path = path_in(file, images.path);
      result.push_back(std::move(images));
    });
    return result;
  });
}

CrystalForm first_crystal(std::string_view text) {
  return with_list(text, [](const json& list) {
    if (find(list, "crystal").empty()) fail("the list has no crystal, so it was never indexed");
    const json& model = list.at("crystal").at(0);
    const auto axis = [&](const char* key) { return vector_in(model.at(key)); };
    return CrystalForm{
        .cell = crystal::cell_of(
            from_columns(axis("real_space_a"), axis("real_space_b"), axis("real_space_c"))),
        .space_group = crystal::name_for_hall_symbol(model.at("space_group_hall_symbol"))};
  });
}

std::vector<Placement> frames_of_panels(const json& detector) {
  return parents_of_panels(detector, {.fast = {1, 0, 0}, .slow = {0, 1, 0}});
}

std::string path_in(const std::string& file, const std::string& path) {
  std::string unset;
  return resolved(path, file, unset);
}

}  // namespace braggart::expt
