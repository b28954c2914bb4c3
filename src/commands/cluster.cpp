#include "commands/cluster.hpp"

#include "base/fail.hpp"
#include "commands/outputs.hpp"
#include "files/any_file.hpp"
#include "hits/files/reader.hpp"
#include "hits/outputs/names.hpp"
#include "hits/outputs/survey.hpp"
#include "io/hdf5/driver.hpp"
#include "io/hdf5/node.hpp"

namespace braggart::commands {
namespace {

void check_bins(const options::ClusterRequest& request) {
  const bool has_stack = !request.stack_file.empty();
  const ImageBins& image = request.image;
  if ((image.subpixels != 1 || image.sensor) && !has_stack &&
      std::ranges::none_of(request.outputs,
                           [](const std::string& name) { return is_tiff_name(name); }))
    fail<SettingError>("{} and {} are for a .tif image or {}", option("subpixels"),
                       option("image_size"), option("stack"));
  const FlightBins& bins = request.flights;
  const bool has_bins =
      bins.count != FlightBins().count || bins.start != 0 || bins.end || bins.is_logarithmic;
  if (has_bins && !has_stack && request.spectrum_file.empty())
    fail<SettingError>("{}, {} and {} are for {} or {}", option("tof_bins"), option("tof_range"),
                       option("tof_log"), option("spectrum"), option("stack"));
}

std::unique_ptr<ClusterSink> open_cluster_output(const std::string& name, const ImageBins& image) {
  if (is_tiff_name(name)) return open_image_writer(name, image);
  if (ends_in(name, {".html", ".htm"})) return open_hit_report(name);
  if (!is_table_name(name))
    fail<SettingError>("{}: an output's name must end in .csv, .h5, .tif or .html", name);
  return open_cluster_writer(name);
}

/// Whether the file is a .h5 table of clusters or hits that braggart wrote.
bool is_own_table(const std::string& name) {
  const std::string file = split_selector(name).first;
  if (!ends_in(file, {".h5", ".hdf5"})) return false;
  const hdf5::Visit visit(file);
  const hdf5::Id opened = hdf5::open_file(file);
  const hdf5::Node root(opened, "/");
  return root.attribute("creator").text() == "braggart" && (root.at("clusters") || root.at("hits"));
}

}  // namespace

void check_window(const options::ClusterRequest& request, bool has_ticks) {
  if (request.window_has_unit && !has_ticks)
    fail<SettingError>("{} takes plain ticks for a table, whose unit of time is not known",
                       option("window"));
}

std::vector<std::unique_ptr<ClusterSink>> open_cluster_outputs(
    const options::ClusterRequest& request, std::vector<std::string> inputs) {
  check_bins(request);
  const HitInputOptions& input = request.input;
  inputs.insert(inputs.end(),
                {input.timepix.mask, input.timepix.column_offsets, input.timepix.time_walk,
                 input.timepix.energy, input.gains, input.modules.geometry});
  std::vector<std::string> outputs = request.outputs;
  outputs.insert(outputs.end(), {request.hits_file, request.labels_file, request.hot_mask_file,
                                 request.spectrum_file, request.stack_file});
  if (!request.stack_file.empty()) outputs.push_back(spectrum_beside(request.stack_file));
  check_outputs(outputs, inputs);

  std::vector<std::unique_ptr<ClusterSink>> writers;
  writers.reserve(outputs.size());
  for (const std::string& name : request.outputs)
    writers.push_back(open_cluster_output(name, request.image));
  const auto add = [&](const std::string& name, const auto& open, const auto&... more) {
    if (!name.empty()) writers.push_back(open(name, more...));
  };
  add(request.spectrum_file, open_spectrum_writer, request.flights);
  add(request.stack_file, open_stack_writer, request.image, request.flights);
  add(request.hits_file, open_hit_writer);
  add(request.labels_file, open_label_writer);
  add(request.hot_mask_file, open_hot_pixel_writer);
  return writers;
}

ClusterSummary cluster(const options::ClusterRequest& request, ClusterSink& own) {
  const HitFiles files(request.inputs);
  if (request.window_has_unit && files.format == HitFormat::table)
    check_window(request, facts_of_tables(files, request.input).has_ticks);
  const auto writers = open_cluster_outputs(request, files.names);
  return cluster_files(request.inputs, request.settings, pointers_to(writers, {&own}),
                       request.input, request.execution);
}

bool are_hit_files(std::span<const std::string> inputs) try {
  const HitFiles files(inputs);
  if (is_own_table(files.names[0])) return true;
  const bool is_named = std::filesystem::is_regular_file(inputs[0]);
  // A folder of frames may well hold a table too.
  return is_hit_file(files.names[0]) && (is_named || files.format != HitFormat::table);
} catch (const Error&) {
  return false;
}

Json describe_hits(std::span<const std::string> inputs, ClusterSink& own) {
  HitSurvey survey;
  const HitFiles files(inputs);
  ClusterSettings settings;
  // The rows of a table of clusters lie between pixels, and each is a cluster already.
  if (files.format == HitFormat::table && facts_of_tables(files, {}).has_flights)
    settings = {.window = 0, .radius = 0};
  cluster_files(inputs, settings, std::array<ClusterSink*, 2>{&survey, &own});
  return survey.facts();
}

}  // namespace braggart::commands
