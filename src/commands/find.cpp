#include "commands/find.hpp"

#include "braggart/follow.hpp"
#include "braggart/index.hpp"
#include "commands/outputs.hpp"
#include "files/stream_address.hpp"
#include "files/writers.hpp"
#include "io/file_list.hpp"

namespace braggart::commands {
namespace {

void check_live_options(const options::FindRequest& request) {
  const bool is_stream = is_streamed(request);
  if (request.timeout && !is_stream && !request.follow)
    fail<SettingError>("{} is for a stream or {}", option("timeout"), option("follow"));
  if (request.follow && (request.inputs.size() != 1 || is_stream))
    fail<SettingError>("{} takes one file, folder or template", option("follow"));
  if (!is_stream && (request.series || request.drop_when_late))
    fail<SettingError>("{} and {} are for a stream", option("series"), option("drop_when_late"));
  for (const OutputFile& file : output_files(request)) {
    if (!is_stream && file.is_for_each_series())
      fail<SettingError>("{} in an output's name is for a stream", series_field);
    if (is_stream && !file.can_span_series && !file.is_for_each_series() && request.series != 1)
      fail<SettingError>("{} can hold only one series: put {} in its name, or add {} 1", file.name,
                         series_field, option("series"));
  }
}

/// Frames are laid on a grid from its first cell on, so those that are lacking must be the last.
void check_frames_for(const Grid& grid, const Source& frames) {
  check_frame_count(grid, frames.size());
  if (frames.size() == 0 || frames.size() == grid.frames()) return;
  const std::int64_t first = frames.name(0).image;
  if (first > 1 && std::cmp_less_equal(frames.name(frames.size() - 1).image, grid.frames()))
    fail(
        "{0} takes {1} frames, but there are {2}, and they start at image {3}. If the scan started "
        "at image 1, give {4} 1:{1}; if it started at image {3}, give {4} {3}:{5}",
        option("grid"), grid.frames(), frames.size(), first, option("images"),
        first + grid.frames() - 1);
}

}  // namespace

bool is_streamed(const options::FindRequest& request) {
  return !request.inputs_are_spots && request.inputs.size() == 1 &&
         is_stream_address(request.inputs.front());
}

void check(const options::FindRequest& request, std::span<const options::Option* const> given,
           options::Products more) {
  for (const options::Option* row : given) row->check();
  validate(request.settings);
  if (request.is_grid_scan) validate(request.grid);
  const options::Usage usage{.settings = request.settings,
                             .products = more |= products_of(request)};
  for (const options::Option* row : given) {
    if (const auto reason = row->why_idle == nullptr ? std::nullopt : row->why_idle(usage))
      fail<SettingError>("{} would have no effect: {}", row->flag(), *reason);
  }
  check_live_options(request);
  for (const std::string& output : request.outputs) {
    if (request.inputs_are_spots && output_format_of(output).holds_frames)
      fail<SettingError>("{} needs the frames, which only `find` reads", output);
    if (is_streamed(request) && output_format_of(output).names_files)
      fail<SettingError>("{} names frames by their files, which a stream does not have", output);
  }
}

void read_files(options::SpotRequest& request) {
  if (const std::string file = request.mask_file.value_or(""); !file.empty())
    request.settings.mask = std::make_shared<Mask>(read_mask(file));
  if (const std::string file = request.geometry_file.value_or(""); !file.empty())
    request.settings.calibration =
        std::make_shared<Calibration>(read_calibration(file, request.settings.geometry));
  if (!request.pedestal_files.empty() || !request.gain_files.empty())
    request.settings.raw_maps =
        std::make_shared<RawMaps>(read_raw_maps(request.pedestal_files, request.gain_files));
  if (!request.indexes) return;
  IndexSettings& indexing = request.settings.indexing.emplace(request.indexing);
  if (!request.cell.empty()) {
    const CrystalForm form = read_cell(request.cell);
    indexing.cell = form.cell;
    if (indexing.space_group.empty()) indexing.space_group = form.space_group;
  }
  validate(indexing);
}

SourceOptions source_options_of(const options::FindRequest& request) {
  SourceOptions source = request.source;
  for (const OutputFile& file : output_files(request)) source.not_frames.push_back(file.name);
  source.not_frames.push_back(request.mask_file.value_or(""));
  for (const auto* maps : {&request.pedestal_files, &request.gain_files}) {
    for (const std::string& file : *maps) source.not_frames.push_back(split_selector(file).first);
  }
  source.geometry = request.settings.calibration;
  if (request.is_grid_scan) source.grid_frames = request.grid.frames();
  return source;
}

void complete(options::FindRequest& request) {
  std::vector<std::string> outputs = request.source.not_frames;
  for (const OutputFile& file : output_files(request)) outputs.push_back(file.name);
  std::vector<std::string> inputs = request.inputs;
  inputs.insert(inputs.end(),
                {request.mask_file.value_or(""), request.geometry_file.value_or(""), request.cell});
  inputs.insert(inputs.end(), request.pedestal_files.begin(), request.pedestal_files.end());
  inputs.insert(inputs.end(), request.gain_files.begin(), request.gain_files.end());
  check_outputs(outputs, inputs);
  request.grid.min_spots = request.settings.min_spots;
  if (request.is_grid_scan) request.writer.grid = request.grid;
  request.writer.cxi_file = cxi_file_of_solutions(request);
  request.indexes = products_of(request).lattices;
  request.indexing.all_stills = request.indexing.all_stills || request.is_grid_scan;
  request.execution.time_gpu_stages = request.prints_timings;
  read_files(request);
  request.source = source_options_of(request);
}

std::unique_ptr<Source> open_frames(const options::FindRequest& request) {
  if (!request.follow) return open_source(request.inputs, request.source);
  FollowOptions follow{.stop = request.execution.stop};
  follow.timeout = request.timeout.value_or(follow.timeout);
  return follow_source(request.inputs.front(), request.source, follow);
}

bool find_in_files(const options::FindRequest& request, const Source& frames, const FrontEnd& front,
                   Ranks* ranks) {
  if (ranks != nullptr && ranks->in_job().index > 0) {
    find(frames, request.settings, {}, request.execution, *ranks);
    return true;
  }
  const Sinks outputs = open_outputs(request);
  if (request.is_grid_scan && !frames.is_live()) check_frames_for(request.grid, frames);
  RunReport report(request.writer.grid);
  std::vector<Sink*> sinks = pointers_to(outputs, front.sinks);
  sinks.push_back(&report);
  report.summary = ranks != nullptr
                       ? find(frames, request.settings, sinks, request.execution, *ranks)
                       : find(frames, request.settings, sinks, request.execution);
  front.on_report(report);
  const std::size_t promised = request.is_grid_scan ? request.grid.frames() : frames.size();
  return report.summary.frames - report.summary.failed_frames == promised;
}

bool index_stored_spots(const options::FindRequest& request, const FrontEnd& front) {
  const Sinks outputs = open_outputs(request);
  RunReport report(std::nullopt);
  std::vector<Sink*> sinks = pointers_to(outputs, front.sinks);
  sinks.push_back(&report);
  report.summary = index_spots(request.inputs, request.settings, sinks, request.execution);
  front.on_report(report);
  const bool was_stopped = request.execution.stop != nullptr && *request.execution.stop;
  return report.summary.failed_frames == 0 && !was_stopped;
}

}  // namespace braggart::commands
