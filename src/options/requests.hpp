/// What the options of each command ask for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "braggart/execution.hpp"
#include "braggart/hit_histograms.hpp"
#include "braggart/settings.hpp"
#include "braggart/source.hpp"
#include "braggart/writers.hpp"

namespace braggart::options {

/// The settings of a search for spots, whose files are named and not yet read.
struct SpotRequest {
  Settings settings;
  std::optional<std::string> mask_file;
  std::optional<std::string> geometry_file;
  std::vector<std::string> pedestal_files;
  std::vector<std::string> gain_files;

  /// These become `Settings::indexing` if any option or output asks for lattices.
  bool indexes = false;
  IndexSettings indexing;
  std::string cell;  ///< Six numbers, or the name of a file.
};

struct FindRequest : SpotRequest {
  std::vector<std::string> inputs;
  bool inputs_are_spots = false;  ///< The command is then `index`.
  SourceOptions source;

  std::vector<std::string> outputs;
  WriterOptions writer;
  std::string profile_file;
  std::string hot_mask_file;
  std::string cell_file;
  bool prints_records = false;
  bool prints_timings = false;
  bool is_quiet = false;

  bool is_grid_scan = false;
  Grid grid;
  std::string centring_file;

  bool follow = false;
  std::optional<double> timeout;
  std::optional<std::size_t> series;
  bool drop_when_late = false;
  std::string publish_address;

  Execution execution;
  bool use_mpi = true;
};

struct ClusterRequest {
  std::vector<std::string> inputs;
  HitInputOptions input;
  ClusterSettings settings;
  bool window_has_unit = false;  ///< Only a Timepix's ticks have a known length.

  std::vector<std::string> outputs;
  ImageBins image;
  FlightBins flights;
  std::string spectrum_file;
  std::string stack_file;
  std::string labels_file;
  std::string hits_file;
  std::string hot_mask_file;

  Execution execution;
};

}  // namespace braggart::options
