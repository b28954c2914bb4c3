/// \file
/// Simulated diffraction: a crystal lattice, a solvent ring, Poisson noise and module gaps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "braggart/detector.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// The experiment to simulate.
struct Simulation {
  std::string detector = "pilatus2m";  ///< The detector, which is one of simulated_detectors().
  int frames = 20;                     ///< The number of frames.
  /// The degrees of rotation per frame; 0 gives stills, each of another crystal.
  double oscillation = 0.2;
  double wavelength = 1.0;  ///< The wavelength, in Angstrom.
  double distance = 200;    ///< The distance from the sample to the detector, in mm.
  Vec3 cell{.x = 57.8, .y = 57.8, .z = 150};  ///< The edges of a rectangular cell, in Angstrom.
  double background = 1.0;                    ///< The mean counts of a pixel near the beam.
  double intensity = 3000;  ///< The mean counts of a reflection at low resolution.
  std::uint64_t seed = 1;   ///< The random seed. The same seed gives the same bytes.
};

/// Names the detectors that can be simulated.
std::vector<std::string> simulated_detectors();

/// What a simulation has written.
struct SimulatedData {
  std::filesystem::path frames;  ///< The template of the frames' names.
  /// The CSV table of the reflections: x, y, z, intensity, h, k, l and d.
  std::filesystem::path truth;
  std::size_t reflections = 0;  ///< The number of rows in that table.
};

/// Writes miniCBF frames and the list of the reflections on them into `folder`.
SimulatedData simulate(const Simulation& simulation, const std::filesystem::path& folder);

}  // namespace braggart
#pragma GCC visibility pop
