// Our own file of results, read back. docs/outputs.md describes it.

#include <map>

#include "base/fail.hpp"
#include "base/json.hpp"
#include "base/option.hpp"
#include "files/stored/stored_run.hpp"
#include "formats/dectris/detector_json.hpp"
#include "formats/stored_spot.hpp"
#include "frame/image.hpp"
#include "geometry/detector.hpp"
#include "io/hdf5/driver.hpp"
#include "io/hdf5/node.hpp"

namespace braggart::stored {
namespace {

/// The columns of one group, which all have as many rows as the first that is named.
class ResultColumns {
 public:
  ResultColumns(const hdf5::Node& root, const std::string& group, const char* first)
      : group_(root.at(group)), name_(group), rows_(data_set(first).numbers().size()) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }

  [[nodiscard]] std::vector<double> reals(const char* name, std::size_t width = 1) const {
    return checked(data_set(name).numbers(), name, width);
  }

  template <class Integer = std::int64_t>
  [[nodiscard]] std::vector<Integer> integers(const char* name) const {
    constexpr double limit = sizeof(Integer) == 4 ? 1e9 : 1e15;
    std::vector<Integer> values;
    for (const double value : reals(name)) {
      if (std::isnan(value) || std::abs(value) > limit) refuse(name);
      values.push_back(static_cast<Integer>(value));
    }
    return values;
  }

  [[nodiscard]] std::vector<std::string> texts(const char* name) const {
    return checked(data_set(name).texts(), name, 1);
  }

  [[noreturn]] void refuse(const char* name) const {
    fail("the file is damaged: {}/{} does not fit the rest", name_, name);
  }

 private:
  [[nodiscard]] hdf5::Node data_set(const char* name) const {
    hdf5::Node node = group_.at(name);
    if (!node) fail("it holds no spots of braggart's, as it lacks {}/{}", name_, name);
    return node;
  }

  template <class Values>
  Values checked(Values values, const char* name, std::size_t width) const {
    if (values.size() != rows_ * width) refuse(name);
    return values;
  }

  hdf5::Node group_;
  std::string name_;
  std::size_t rows_;
};

hdf5::Node open_results(const std::string& file) {
  hdf5::Node root(hdf5::open_file(file), "/");
  if (root.attribute("creator").text() != "braggart")
    fail("it is not a file of braggart's results; frames are indexed by find with {}",
         option("index"));
  if (const auto version = root.attribute("format_version").number(); version != 1)
    fail("its format has the version {}, which needs a later braggart", version.value_or(0));
  return root;
}

/// Without their headers and their spots.
std::vector<FrameRecord> frames_in(const hdf5::Node& root) {
  const ResultColumns table(root, "/frames", "frame");
  const auto image = table.integers("image");
  const auto valid = table.integers("valid_pixels");
  const auto saturated = table.integers("saturated_pixels");
  const auto strong = table.integers("strong_pixels");
  const auto file = table.texts("file");
  const auto error = table.texts("error");
  std::vector<FrameRecord> records(table.rows());
  for (std::size_t i = 0; i < table.rows(); ++i) {
    records[i].name = {.file = file[i], .image = image[i]};
    records[i].error = error[i];
    records[i].pixels = {.valid = valid[i], .saturated = saturated[i], .strong = strong[i]};
  }
  if (!root.at("/frames/event")) return records;
  const auto event = table.texts("event");
  const auto train = table.integers("train_id");
  const auto pulse = table.integers("pulse_id");
  for (std::size_t i = 0; i < table.rows(); ++i) {
    records[i].name.event = event[i];
    if (train[i] >= 0) records[i].header.train = train[i];
    if (pulse[i] >= 0) records[i].header.pulse = pulse[i];
  }
  return records;
}

struct FrameSpot {
  Spot spot;
  std::size_t frame = 0;
  std::int64_t sweep = 0;
};

std::vector<FrameSpot> spots_in(const hdf5::Node& root, std::size_t frames) {
  const ResultColumns table(root, "/spots", "x");
  const std::array centre{table.reals("x"), table.reals("y"), table.reals("z")};
  const std::array box{table.integers<int>("x0"), table.integers<int>("y0"),
                       table.integers<int>("x1"), table.integers<int>("y1")};
  const std::array depth{table.integers("z0"), table.integers("z1")};
  const auto intensity = table.reals("intensity");
  const auto pixels = table.integers("pixels");
  const auto panel = table.integers<int>("panel");
  const auto flags = table.integers("flags");
  const auto frame = table.integers("frame");
  const auto sweep = table.integers("sweep");
  std::vector<FrameSpot> spots;
  spots.reserve(table.rows());
  for (std::size_t i = 0; i < table.rows(); ++i) {
    if (frame[i] < 0 || std::cmp_greater_equal(frame[i], frames)) table.refuse("frame");
    Spot spot =
        spot_from_table({.centroid = {centre[0][i], centre[1][i], centre[2][i]},
                         .variance = variance_of_one_pixel,
                         .intensity = intensity[i],
                         .intensity_variance = std::abs(intensity[i])},
                        {box[0][i], box[1][i], depth[0][i]}, {box[2][i], box[3][i], depth[1][i]});
    spot.pixels = pixels[i];
    spot.panel = panel[i];
    spot.saturated = flags[i] % 2 != 0;
    spots.push_back({std::move(spot), static_cast<std::size_t>(frame[i]), sweep[i]});
  }
  return spots;
}

void add_spots(std::vector<FrameSpot> spots, Run& run) {
  for (auto& [spot, frame, sweep] : spots) {
    if (!run.frames[frame].error.empty()) fail("the file is damaged: a failed frame has spots");
    run.add_spot(run.frames[frame].sweep, std::move(spot));
  }
}

std::vector<FrameHeader> models_in(const hdf5::Node& root) {
  std::vector<FrameHeader> headers;
  for (const std::string& text : root.at("/geometry/models").texts()) {
    const nlohmann::json model = nlohmann::json::parse(text);
    headers.push_back(
        {.detector = std::make_shared<Detector>(detector_from_json(model.at("detector"))),
         .goniometer = goniometer_from_json(model.at("goniometer"))});
  }
  return headers;
}

std::shared_ptr<const Detector> shifted(std::shared_ptr<const Detector> model, Vec3 shift,
                                        const ResultColumns& table) {
  if (shift == Vec3()) return model;
  if (!std::isfinite(shift.x + shift.y + shift.z)) table.refuse("shift");
  const auto detector = std::make_shared<Detector>(*model);
  shift_panels(*detector, shift);
  return detector;
}

Run with_stored_geometry(const hdf5::Node& root, std::vector<FrameRecord> records) {
  const ResultColumns table(root, "/geometry", "model");
  if (table.rows() != records.size()) table.refuse("model");
  const auto model = table.integers("model");
  const auto sweep = table.integers("sweep");
  const auto wavelength = table.reals("wavelength");
  const auto oscillation = table.reals("oscillation", 2);
  const auto shift = root.at("/geometry/shift") ? table.reals("shift", 3) : std::vector<double>();
  std::vector<FrameHeader> models = models_in(root);
  Run run;
  std::optional<std::int64_t> last_sweep;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const bool is_sound = records[i].error.empty();
    if (is_sound) {
      if (model[i] < 0 || model[i] >= std::ssize(models)) table.refuse("model");
      FrameHeader& header = models[model[i]];
      if (wavelength[i] > 0 && header.detector->geometry.wavelength != wavelength[i]) {
        Detector detector = *header.detector;
        detector.geometry.wavelength = wavelength[i];
        header.detector = std::make_shared<Detector>(std::move(detector));
      }
      header.oscillation = {.start = oscillation[2 * i], .width = oscillation[2 * i + 1]};
      if (!std::isfinite(header.oscillation.start + header.oscillation.width))
        table.refuse("oscillation");
      header.train = records[i].header.train;
      header.pulse = records[i].header.pulse;
      records[i].header = header;
      if (!shift.empty())
        records[i].header.detector =
            shifted(header.detector, {shift[3 * i], shift[3 * i + 1], shift[3 * i + 2]}, table);
    }
    run.add_frame(std::move(records[i]),
                  is_sound && std::exchange(last_sweep, sweep[i]) != sweep[i]);
  }
  return run;
}

Geometry geometry_in(const nlohmann::json& settings) {
  const auto pair = [&](const char* key) -> std::optional<Vec2> {
    const auto parts = settings.value(key, std::optional<std::array<double, 2>>());
    return parts ? std::optional(Vec2{(*parts)[0], (*parts)[1]}) : std::nullopt;
  };
  return {.wavelength = settings.value("wavelength", std::optional<double>()),
          .distance = settings.value("distance", std::optional<double>()),
          .beam = pair("beam"),
          .pixel_size = pair("pixel_size")};
}

/// Files of release 0.1 have no `/geometry`. Their settings have the log book's figures of the
/// first frame, and not even the frame's size.
Detector detector_in_settings(const hdf5::Node& root, std::span<const FrameSpot> spots,
                              const Calibration* calibration) {
  const Geometry geometry = geometry_in(nlohmann::json::parse(root.at("/settings").text()));
  validate(Settings{.geometry = geometry});
  if (calibration != nullptr && !calibration->geom && calibration->panels.at(0).area != Rect()) {
    Detector detector = detector_of(*calibration);
    detector.geometry.wavelength = geometry.wavelength;
    return detector;
  }
  Shape shape{.width = 1, .height = 1};
  for (const FrameSpot& row : spots) {
    if (row.spot.panel != 0)
      fail("it does not hold the places of the detector's panels; give the .expt file as well");
    shape = checked_shape(std::max(shape.width, row.spot.end.x),
                          std::max(shape.height, row.spot.end.y));
  }
  Detector detector = plain_detector(shape, PixelType::int32);
  amend_geometry(detector, geometry);
  return detector;
}

Run as_stills(std::vector<FrameRecord> records, std::span<const FrameSpot> spots,
              const std::shared_ptr<const Detector>& detector) {
  const auto is_one_sweep = [](const FrameSpot& a, const FrameSpot& b) {
    return a.sweep == b.sweep && a.frame != b.frame;
  };
  if (std::ranges::adjacent_find(spots, is_one_sweep) != spots.end()) {
    fail("it does not hold the angles of its sweep; give the .expt file of the frames as well");
  }
  Run run;
  for (FrameRecord& record : records) {
    const bool is_sound = record.error.empty();
    if (is_sound) record.header.detector = detector;
    run.add_frame(std::move(record), is_sound);
  }
  return run;
}

}  // namespace

Run read_results(const std::string& file, const Calibration* calibration) try {
  const hdf5::Visit visit(file);
  const hdf5::Node root = open_results(file);
  std::vector<FrameRecord> records = frames_in(root);
  std::vector<FrameSpot> spots = spots_in(root, records.size());
  Run run;
  if (root.at("/geometry")) {
    run = with_stored_geometry(root, std::move(records));
  } else {
    run = as_stills(std::move(records), spots,
                    std::make_shared<Detector>(detector_in_settings(root, spots, calibration)));
    if (calibration == nullptr) {
      run.warnings.push_back(fmt::format(
          "{} has only a distance and a beam centre, so the detector is taken to be square to the "
          "beam and without parallax; a .expt file gives the rest",
          file));
    }
  }
  add_spots(std::move(spots), run);
  return run;
} catch (const nlohmann::json::exception& error) {
  fail("the file is damaged: its settings or its geometry cannot be read ({})", error.what());
}

void add_results(const std::string& file, Run& run) {
  const hdf5::Visit visit(file);
  const hdf5::Node root = open_results(file);
  const std::vector<FrameRecord> records = frames_in(root);
  const auto image = [](const FrameRecord& record) { return record.name.image; };
  if (!std::ranges::equal(records, run.frames, {}, image, image)) {
    fail("the spots are of another experiment: their {} frames are not the {} images of the list",
         records.size(), run.frames.size());
  }
  for (std::size_t i = 0; i < records.size(); ++i) run.frames[i].pixels = records[i].pixels;
  add_spots(spots_in(root, records.size()), run);
}

}  // namespace braggart::stored
