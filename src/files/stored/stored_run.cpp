#include "files/stored/stored_run.hpp"

#include <map>

#include "base/fail.hpp"
#include "files/expt.hpp"
#include "files/frame_files.hpp"
#include "formats/crystfel/event_values.hpp"
#include "frame/image.hpp"
#include "geometry/detector.hpp"
#include "geometry/geom.hpp"
#include "io/file_list.hpp"
#include "io/hdf5/driver.hpp"

namespace braggart::stored {
namespace {

bool is_results(const std::string& input) {
  return has_ending(input, std::array<std::string_view, 2>{".h5", ".hdf5"});
}

Run read_inputs(std::span<const std::string> inputs, const Settings& settings) {
  if (inputs.size() == 1 && is_results(inputs[0]))
    return naming_file(inputs[0],
                       [&] { return read_results(inputs[0], settings.calibration.get()); });
  if (inputs.size() != 2 || expt::is_list(inputs[0]) == expt::is_list(inputs[1])) {
    fail<SettingError>(
        "indexing needs spots and their geometry: give a DIALS .expt file with its .refl file, a "
        ".h5 file of "
        "braggart's, or that with a .expt file");
  }
  const std::string& list = inputs[expt::is_list(inputs[0]) ? 0 : 1];
  const std::string& table = inputs[expt::is_list(inputs[0]) ? 1 : 0];
  ListedRun listed = naming_file(list, [&] { return read_listed_frames(list); });
  naming_file(table, [&] {
    is_results(table) ? add_results(table, listed.run) : add_table(table, listed);
  });
  return std::move(listed.run);
}

/// The values of a `.geom`'s quantities for frames whose spots were stored.
class GeomValues {
 public:
  GeomValues(const Geom& geom, std::vector<std::string>& warnings)
      : geom_(geom), warnings_(warnings) {}

  /// Paths are looked up in the frame's file. If that is gone, the stored values stand for them.
  std::vector<double> of(const FrameRecord& record) {
    const FrameName& name = record.name;
    const Detector& detector = *record.header.detector;
    std::error_code absent;
    if (!geom_.changes_by_event() || !has_ending(name.file, hdf5_endings))
      return geom_.values_in(detector);
    if (!std::filesystem::exists(name.file, absent)) {
      if (!std::exchange(has_warned_, true))
        warnings_.push_back(fmt::format(
            "{} is gone, so the stored distance and wavelength stand for the paths in {}",
            name.file, geom_.file));
      return geom_.values_in(detector);
    }
    const crystfel::Event event =
        name.event.empty()
            ? crystfel::Event{.numbers = {static_cast<std::uint64_t>(name.image - 1)}}
            : crystfel::Event::named(name.event);
    return naming_file(name.file, [&] {
      const auto open = [&] {
        return std::make_shared<crystfel::EventValues>(geom_,
                                                       hdf5::Node(hdf5::open_file(name.file), "/"));
      };
      return files_.get(name.file, open)->quantities(event);
    });
  }

 private:
  const Geom& geom_;
  std::vector<std::string>& warnings_;
  bool has_warned_ = false;
  Recent<std::string, crystfel::EventValues> files_{8};
};

std::shared_ptr<const Detector> as_set(Detector detector, const Settings& settings,
                                       std::span<const double> geom_values) {
  if (settings.calibration && settings.calibration->geom) {
    settings.calibration->geom->place_again(detector, geom_values);
  } else if (settings.calibration) {
    if (settings.geometry.pixel_size) detector.geometry.pixel_size = settings.geometry.pixel_size;
    const std::size_t panels = detector.panels.size();
    calibrate(detector, *settings.calibration);
    if (detector.panels.size() != panels) {
      fail("{} has {} panels, but the spots were found on {}", settings.calibration->file,
           detector.panels.size(), panels);
    }
  }
  detector = Detector(*with_sound_geometry(std::make_shared<Detector>(detector)));
  amend_geometry(detector, settings.geometry);
  if (!has_geometry(detector)) fail("indexing needs {}", missing_geometry(detector));
  return std::make_shared<Detector>(std::move(detector));
}

void apply_geometry(Run& run, const Settings& settings) {
  using Shared = std::shared_ptr<const Detector>;
  std::map<std::pair<Shared, std::vector<double>>, Shared> changed;
  std::optional<GeomValues> geom_values;
  if (settings.calibration && settings.calibration->geom)
    geom_values.emplace(*settings.calibration->geom, run.warnings);
  for (FrameRecord& record : run.frames) {
    Shared& detector = record.header.detector;
    if (!detector) continue;
    const std::vector<double> values =
        geom_values ? geom_values->of(record) : std::vector<double>();
    Shared& known = changed[{detector, values}];
    if (!known) known = as_set(*detector, settings, values);
    detector = known;
  }
  for (SpotList& sweep : run.sweeps) sweep.detector = run.frames[sweep.first_frame].header.detector;
}

/// A table has the spots of a sweep joined, so each counts for the frame of its centroid.
void count_spots(Run& run, std::int64_t min_spots) {
  for (const SpotList& sweep : run.sweeps) {
    for (const Spot& spot : sweep.spots) {
      const double place = centroid(spot).z - static_cast<double>(sweep.first_image - 1);
      const auto last = static_cast<double>(sweep.frames - 1);
      ++run.frames[sweep.first_frame + static_cast<std::size_t>(std::clamp(place, 0.0, last))]
            .spots.kept;
    }
  }
  for (FrameRecord& record : run.frames)
    record.hit = record.error.empty() && record.spots.kept >= min_spots;
}

}  // namespace

void Run::add_frame(FrameRecord record, bool starts_sweep) {
  record.frame = frames.size();
  if (starts_sweep) {
    const FrameHeader& header = record.header;
    const Experiment counted{.id = static_cast<int>(sweeps.size())};
    sweeps.push_back({.sweep = sweeps.size(),
                      .first_frame = record.frame,
                      .first_image = record.name.image,
                      .detector = header.detector,
                      .experiment = header.experiment ? header.experiment
                                                      : std::make_shared<Experiment>(counted),
                      .oscillation = header.oscillation,
                      .goniometer = header.goniometer});
  }
  if (record.error.empty()) sweeps.back().frames = record.frame + 1 - sweeps.back().first_frame;
  record.sweep = sweeps.empty() ? 0 : sweeps.size() - 1;
  frames.push_back(std::move(record));
}

void Run::add_spot(std::size_t sweep, Spot spot) {
  // Negative pixels can pull a centroid out of its box, but the box itself is on the detector.
  SpotList& list = sweeps.at(sweep);
  const std::vector<Panel>& panels = list.detector->panels;
  if (spot.panel < 0 || spot.panel >= std::ssize(panels)) {
    fail("the spots are of another experiment: one is on panel {}, but the detector has only {}",
         spot.panel, panels.size());
  }
  const auto [x, y, z] = centroid(spot);
  const Shape size = panels[spot.panel].area.shape();
  if (spot.end.x <= 0 || spot.begin.x >= size.width || spot.end.y <= 0 ||
      spot.begin.y >= size.height) {
    fail(
        "the spots are of another experiment: one is at {:.0f}, {:.0f}, but its panel has {} x {} "
        "pixels",
        x, y, size.width, size.height);
  }
  const std::int64_t last_image = list.first_image + static_cast<std::int64_t>(list.frames) - 1;
  if (spot.end.z < list.first_image || spot.begin.z >= last_image) {
    fail("the spots are of another experiment: one is on image {}, but its sweep has {} to {}",
         spot.peak.z + 1, list.first_image, last_image);
  }
  list.spots.push_back(std::move(spot));
}

Detector detector_of(const Calibration& calibration) {
  Detector detector{.panels = calibration.panels, .sensor = calibration.sensor.value_or(Sensor())};
  const bool is_stacked = std::ranges::all_of(
      detector.panels, [](const Panel& panel) { return panel.area.x0 == 0 && panel.area.y0 == 0; });
  Shape& shape = detector.shape;
  for (Panel& panel : detector.panels) {
    Rect& area = panel.area;
    if (is_stacked) area = {0, shape.height, area.x1, shape.height + area.y1};
    shape = checked_shape(std::max(shape.width, area.x1), std::max(shape.height, area.y1));
  }
  detector.geometry = {.wavelength = calibration.wavelength, .pixel_size = calibration.pixel_size};
  derive_distance_and_beam(detector);
  return detector;
}

Run read_run(std::span<const std::string> inputs, const Settings& settings) {
  Run run = read_inputs(inputs, settings);
  apply_geometry(run, settings);
  count_spots(run, settings.min_spots);
  return run;
}

}  // namespace braggart::stored
