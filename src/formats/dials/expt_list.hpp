/// The parts of a DIALS experiment list (.expt) that matter to spot finding and indexing.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "braggart/frame.hpp"

namespace braggart::expt {

/// A detector in a beam.
struct Model {
  Calibration calibration;
  TrustedRange trusted_range;
  std::optional<double> gain;
  std::int32_t pedestal = 0;
  std::vector<std::pair<std::size_t, Rect>> untrusted;  ///< Panels, and rectangles in them.
  std::optional<double> polarization;
  Matrix3 laboratory = identity_matrix;  ///< Turns the list's vectors so that the beam is along -z.
  std::string counting_fault;  ///< Why the range, gain and pedestal do not hold for all panels.
  std::vector<std::string> warnings;
};

/// Consecutive images of one file or template.
struct Images {
  std::string path;
  bool is_template = false;
  bool is_stack = false;              ///< If so, image n is its frame n - 1.
  std::optional<std::int64_t> first;  ///< Else the file's name tells.
  std::size_t count = 1;
  Oscillation oscillation;  ///< Of the first.
  Goniometer goniometer;
  std::shared_ptr<const Experiment> experiment;
  std::shared_ptr<const Model> model;
  std::string mask;         ///< The file of a pickled mask, if there is one.
  bool is_shifted = false;  ///< Maps move each pixel from the place that the model gives it.
};

inline constexpr std::string_view shift_fault =
    "the list's maps of pixel shifts (dx and dy) cannot be applied";

/// That of the first experiment. `file` is the name of the text, for messages and relative paths.
Calibration first_calibration(std::string_view text, const std::string& file);

/// Images that several experiments share come once.
std::vector<Images> read_list(std::string_view text, const std::string& file);

/// The images of every experiment, for spots that are at hand. The pixels need not be usable.
std::vector<Images> read_experiments(std::string_view text, const std::string& file);

/// The crystal of the first experiment that has one.
CrystalForm first_crystal(std::string_view text);

/// The frame that each panel's axes are relative to, in the hierarchy of a list's detector.
std::vector<Placement> frames_of_panels(const nlohmann::json& detector);

/// A path of the list `file`, as DIALS resolves it.
std::string path_in(const std::string& file, const std::string& path);

/// The limit on a list, of which a still takes about 2 KB.
inline constexpr std::size_t max_bytes = std::size_t{1} << 30;

}  // namespace braggart::expt
