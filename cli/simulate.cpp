#include "braggart/simulate.hpp"

#include <fmt/format.h>

#include <array>

#include "commands.hpp"
#include "terminal.hpp"

namespace braggart::cli {
namespace {

struct SimulateOptions {
  std::string folder = "simulated";
  Simulation simulation;
};

Status run(const SimulateOptions& options) {
  const SimulatedData data = simulate(options.simulation, options.folder);
  print(fmt::format("{} frames: {}\n{} reflections: {}\n", options.simulation.frames,
                    data.frames.string(), data.reflections, data.truth.string()));
  return Status::done;
}

}  // namespace

Command add_simulate(CLI::App& program) {
  CLI::App* parser = program.add_subcommand(
      "simulate", "Write the frames of a simulated crystal, and its true spots");
  const auto options = std::make_shared<SimulateOptions>();
  Simulation& simulation = options->simulation;
  const auto add = [&](const std::string& name, const std::string& placeholder, auto& value,
                       std::string_view help) {
    parser->add_option(name, value, fmt::format("{} ({})", help, value))->option_text(placeholder);
  };
  add("FOLDER,-o,--output", "FOLDER", options->folder, "Where to write");
  add("--detector", "NAME", simulation.detector,
      "pilatus300k, 1m, 2m or 6m; eiger1m, 4m, 9m or 16m");
  add("--frames", "N", simulation.frames, "How many");
  add("--oscillation", "DEG", simulation.oscillation, "Rotation a frame; 0 for stills");
  add("--wavelength", "A", simulation.wavelength, "In Angstrom");
  add("--distance", "MM", simulation.distance, "From the sample to the detector");
  const auto set_cell = [&](const std::array<double, 3>& edges) {
    simulation.cell = {.x = edges[0], .y = edges[1], .z = edges[2]};
  };
  parser
      ->add_option_function<std::array<double, 3>>("--cell", set_cell,
                                                   "Edges of a rectangular cell (57.8 57.8 150)")
      ->option_text("A B C")
      ->delimiter(',');
  add("--background", "COUNTS", simulation.background, "Mean of a pixel near the beam");
  add("--intensity", "COUNTS", simulation.intensity, "Mean of a reflection at low resolution");
  add("--seed", "N", simulation.seed, "The same seed gives the same data");
  return {.parser = parser, .run = [options] { return run(*options); }};
}

}  // namespace braggart::cli
