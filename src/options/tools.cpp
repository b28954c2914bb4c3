#include "options/tools.hpp"

#include "options/spot_values.hpp"

namespace braggart::options {
namespace {

Value cell_edges(Vec3& cell) {
  const auto read = [&cell](std::string_view given) {
    const std::vector edges = read_numbers<double>(given, 3, 3);
    cell = {.x = edges[0], .y = edges[1], .z = edges[2]};
  };
  const auto check = [&cell] {
    for (const double edge : {cell.x, cell.y, cell.z}) Range{.low = 2, .high = 500}.check(edge);
  };
  return {.kind = Kind::numbers,
          .read = read,
          .json = [&cell] { return Json(cell); },
          .check = check,
          .most_words = 3};
}

Value frame_rate(double& rate) {
  Value value = number(rate);
  value.check = [&rate] {
    if (rate != 0) Range{.low = 1e-3, .high = 1e9}.check(rate);
  };
  return value;
}

Value crop(std::optional<Rect>& part) {
  const auto read = [&part](std::string_view text) {
    std::vector<Rect> given;
    const Value rectangle = rectangles(given);
    rectangle.read(text);
    rectangle.check();
    part = given.front();
  };
  return {.kind = Kind::numbers, .read = read, .most_words = 4};
}

Value resolutions(std::vector<double>& rings) {
  const auto read = [&rings](std::string_view text) {
    for (const double d : read_numbers<double>(text, 1, 100)) {
      positive.check(d);
      rings.push_back(d);
    }
  };
  return {.kind = Kind::numbers, .read = read, .most_words = 100, .repeats = true};
}

}  // namespace

Section picture_options(PictureOptions& picture) {
  return {
      "Marks and crop",
      Scope::none,
      {
          {"crop", "X0 X1 Y0 Y1", crop(picture.crop),
           "Draw only the pixels with X0 <= x < X1 and Y0 <= y < Y1"},
          {"zoom", "N", number(picture.zoom, {.low = 1, .high = 64}),
           "Draw each pixel this many times as wide and high"},
          {"rings", "", flag(picture.has_rings), "Draw five resolution rings across the detector"},
          {"ring", "D...", resolutions(picture.rings),
           "Draw rings at these resolutions, in Angstrom"},
          {"rejected", "", flag(picture.marks_rejected),
           "Mark each rejected spot in green, with a letter for the reason"},
      }};
}

Section simulation_options(Simulation& simulation) {
  return {
      "Simulation",
      Scope::none,
      {
          {"detector", "NAME", text(simulation.detector),
           "The detector: pilatus300k, 1m, 2m or 6m; eiger1m, 4m, 9m or 16m"},
          {"frames", "N", number(simulation.frames, {.low = 1, .high = 99'999}),
           "The number of frames"},
          {"oscillation", "DEG", number(simulation.oscillation, {.low = 0, .high = 10}),
           "The rotation during each frame, in degrees; 0 gives stills, each of another crystal"},
          {"wavelength", "A", number(simulation.wavelength, {.low = 0.1, .high = 5}),
           "The wavelength, in Angstrom"},
          {"distance", "MM", number(simulation.distance, {.low = 10, .high = 10'000}),
           "The distance from the sample to the detector, in mm"},
          {"cell", "A B C", cell_edges(simulation.cell),
           "The edges of a rectangular cell, in Angstrom"},
          {"background", "COUNTS", number(simulation.background, {.low = 0, .high = 1e6}),
           "The mean counts of a pixel near the beam"},
          {"intensity", "COUNTS", number(simulation.intensity, {.low = 0, .high = 1e9}),
           "The mean counts of a reflection at low resolution"},
          {"seed", "N", number(simulation.seed),
           "The random seed; the same seed gives the same bytes"},
      }};
}

Section replay_options(ReplayOptions& replay) {
  return {"Stream",
          Scope::none,
          {
              {"stream_version", "1|2", either(replay.stream_version, 1, 2),
               "The version of DECTRIS's stream"},
              {"rate", "HZ", frame_rate(replay.rate), "Number of frames to send per second",
               "as fast as they are taken"},
              {"repeat", "N", number(replay.repeat, {.low = 1, .high = 1e9}),
               "Make each series this many times as long"},
          }};
}

}  // namespace braggart::options
