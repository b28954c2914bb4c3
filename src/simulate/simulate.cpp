#include "braggart/simulate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/cbf/writer.hpp"
#include "frame/modules.hpp"
#include "geometry/detector.hpp"
#include "io/output_file.hpp"
#include "options/tools.hpp"
#include "simulate/exposure.hpp"
#include "simulate/lattice.hpp"

namespace braggart {
namespace {

namespace fs = std::filesystem;

struct Model {
  std::string_view key;
  std::string_view name;
  Shape shape;
  const ModuleGrid* modules;
  double pixel_size;
};

const auto& models() {
  static const auto all = std::to_array<Model>({
      {"pilatus300k", "PILATUS 300K", pilatus_modules.frame(1, 3), &pilatus_modules, 0.172},
      {"pilatus1m", "PILATUS 1M", pilatus_modules.frame(2, 5), &pilatus_modules, 0.172},
      {"pilatus2m", "PILATUS 2M", pilatus_modules.frame(3, 8), &pilatus_modules, 0.172},
      {"pilatus6m", "PILATUS 6M", pilatus_modules.frame(5, 12), &pilatus_modules, 0.172},
      {"eiger1m", "EIGER2 1M", eiger2_modules.frame(1, 2), &eiger2_modules, 0.075},
      {"eiger4m", "EIGER2 4M", eiger2_modules.frame(2, 4), &eiger2_modules, 0.075},
      {"eiger9m", "EIGER2 9M", eiger2_modules.frame(3, 6), &eiger2_modules, 0.075},
      {"eiger16m", "EIGER2 16M", eiger2_modules.frame(4, 8), &eiger2_modules, 0.075},
  });
  return all;
}

Detector detector_for(const Simulation& simulation) {
  const auto* model = std::ranges::find(models(), lower_case(simulation.detector), &Model::key);
  if (model == models().end()) {
    fail<SettingError>("{} must be one of {}, not '{}'", option("detector"),
                       fmt::join(simulated_detectors(), ", "), simulation.detector);
  }
  Detector detector = plain_detector(model->shape, PixelType::int32);
  detector.name = fmt::format("{} simulated, S/N 00-0000", model->name);
  detector.gaps = model->modules->gaps(model->shape).value_or(std::vector<Rect>());
  detector.trusted_range.high = 1'000'000;
  detector.sensor = {.kind = SensorKind::silicon, .thickness = 0.45};
  amend_geometry(detector,
                 {.wavelength = simulation.wavelength,
                  .distance = simulation.distance,
                  .beam = Vec2{.x = model->shape.width / 2.0, .y = model->shape.height / 2.0},
                  .pixel_size = Vec2{.x = model->pixel_size, .y = model->pixel_size}});
  return detector;
}

void validate(Simulation simulation) {
  options::check_values({options::simulation_options(simulation)});
}

/// One crystal: a whole sweep, or a single still.
class SimulatedCrystal {
 public:
  SimulatedCrystal(const Simulation& simulation, const Detector& detector, Random& random)
      : width_(simulation.oscillation),
        reflections_(
            predict(simulation, detector, -reach, simulation.frames * width_ + reach, random)),
        recorded_(reflections_.size()) {}

  /// `frame` counts from 0 in the run.
  void expose(int frame, Exposure& exposure) {
    const double start = frame * width_;
    auto reflection = std::ranges::lower_bound(reflections_, start - reach, {}, &Reflection::angle);
    for (; reflection != reflections_.end() && reflection->angle <= start + width_ + reach;
         ++reflection) {
      const double offset = start - reflection->angle;
      const double share = width_ > 0
                               ? normal_share(offset, offset + width_, rocking_width)
                               : std::exp(-offset * offset / (2 * rocking_width * rocking_width));
      const double counts = exposure.add_spot(reflection->position, share * reflection->intensity);
      Recorded& recorded = recorded_[reflection - reflections_.begin()];
      recorded.counts += counts;
      recorded.moment += counts * (frame + 0.5);
    }
  }

  /// Lists the reflections expected to leave a count or more, and returns how many those are.
  std::size_t write_truth(ReplacingFile& file) const {
    std::string text;
    for (std::size_t i = 0; i < reflections_.size(); ++i) {
      const Reflection& reflection = reflections_[i];
      const auto [counts, moment] = recorded_[i];
      if (counts < 1) continue;
      text += fmt::format("{:.4f},{:.4f},{:.4f},{:.1f},{},{:.4f}\n", reflection.position.x,
                          reflection.position.y, moment / counts, counts,
                          fmt::join(reflection.hkl, ","), reflection.d);
    }
    file.write(text);
    return std::ranges::count(text, '\n');
  }

 private:
  static constexpr double reach = 4 * rocking_width;
  struct Recorded {
    double counts = 0;
    double moment = 0;
  };

  double width_;
  std::vector<Reflection> reflections_;
  std::vector<Recorded> recorded_;
};

/// Real frames must not be lost, and those of another simulation must not be taken for this one's.
void prepare_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("{}: cannot make the folder: {}", folder.string(), error.message());
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name == "truth.csv" || (name.starts_with("frame_") && name.ends_with(".cbf"))) {
      fail("{} is already there; remove it, or name another folder", entry.path().string());
    }
  }
}

}  // namespace

std::vector<std::string> simulated_detectors() {
  std::vector<std::string> keys;
  for (const Model& model : models()) keys.emplace_back(model.key);
  return keys;
}

SimulatedData simulate(const Simulation& simulation, const fs::path& folder) {
  validate(simulation);
  const Detector detector = detector_for(simulation);
  prepare_folder(folder);
  SimulatedData data{.frames = folder / "frame_#####.cbf", .truth = folder / "truth.csv"};
  ReplacingFile truth(data.truth);
  truth.write("x,y,z,intensity,h,k,l,d\n");

  Random random(simulation.seed);  // NOLINT(*-msc51-cpp): a seed must fix the data
  const Exposure background(detector, simulation.background);
  const int frames_per_crystal = simulation.oscillation > 0 ? simulation.frames : 1;
  for (int first = 0; first < simulation.frames; first += frames_per_crystal) {
    SimulatedCrystal crystal(simulation, detector, random);
    for (int frame = first; frame < first + frames_per_crystal; ++frame) {
      Exposure exposure = background;
      crystal.expose(frame, exposure);
      ReplacingFile file(folder / fmt::format("frame_{:05}.cbf", frame + 1));
      const Oscillation oscillation{.start = frame * simulation.oscillation,
                                    .width = simulation.oscillation};
      file.write(cbf::format(detector, oscillation, exposure.record(random)));
      file.commit();
    }
    data.reflections += crystal.write_truth(truth);
  }
  truth.commit();
  return data;
}

}  // namespace braggart
