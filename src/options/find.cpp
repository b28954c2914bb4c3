// The options of `find` that say what is read and written, and where the work is done.

#include "options/find.hpp"

#include "options/spot_values.hpp"

namespace braggart::options {
namespace {

Section outputs(FindRequest& request) {
  return {
      "Outputs",
      Scope::outputs,
      {
          {.keyword = "output",
           .placeholder = "FILE",
           .value = paths(request.outputs),
           .help =
               "Write a .csv, .jsonl, .h5, .refl, .cxi, .lst, .html, .expt, .sol or SPOT.XDS file",
           .more = "See [Outputs](outputs.md)",
           .alias = "o"},
          {"no_shoeboxes", "", opposite(request.writer.shoeboxes),
           "Leave the spots' pixels out of a .refl file", "", "", unless_refl_file},
          {"hits_only", "", flag(request.writer.hits_only),
           "Leave the frames that are not hits out of a .cxi file", "", "", unless_cxi_file},
          {"copy_frames", "", flag(request.writer.copy_frames),
           "Copy the frames into a .cxi file, so that it works without their sources", "",
           "See [Files of hits](serial.md#files-of-hits)", unless_cxi_file},
          {"write_hot_mask", "FILE.npy", path(request.hot_mask_file),
           "Write a mask of the hot pixels", "", "See [Metrics](metrics.md#hot-pixels)"},
          {.keyword = "write_profile",
           .placeholder = "FILE.csv",
           .value = path(request.profile_file),
           .help = "Write the run's mean azimuthal profile",
           .more = "See [Metrics](metrics.md#the-azimuthal-profile)",
           .own_name = "profile"},
          {"write_cell", "FILE.cell", path(request.cell_file),
           "Index the spots, and write the run's median cell for CrystFEL"},
          {"centring", "FILE.json", path(request.centring_file),
           "Write the centres, sizes and ranks of a grid scan's crystals", "", "", unless_grid},
          {"publish", "ADDRESS", text(request.publish_address),
           "Send the per-frame records on a ZeroMQ PUB socket"},
          {"json", "", flag(request.prints_records),
           "Print the per-frame records on standard output, as they come"},
          {"quiet", "", flag(request.is_quiet), "Print no summary", "",
           "Warnings, lattices and crystals are still printed. Python never prints a summary"},
          {"timings", "", flag(request.prints_timings),
           "Print the time of each stage on standard error", "",
           "The times are summed over threads, so they can exceed the elapsed time. A GPU's "
           "stages include waiting for other streams"},
      }};
}

Section profiles(Rings& rings) {
  return {"Profiles",
          Scope::spots,
          {
              {.keyword = "profile",
               .value = flag(rings.profile),
               .help = "Give no azimuthal profile and no ice score for each frame",
               .more = "That saves a pass over the pixels",
               .own_name = "no_profile",
               .flag_says_false = true},
          }};
}

Section grid_scans(FindRequest& request) {
  Grid& grid = request.grid;
  return {
      "Grid scans",
      Scope::run,
      {
          {"grid", "NXxNY[xNZ]", grid_sides(grid, request.is_grid_scan),
           "Columns and rows of a grid scan; a third number gives the rows of a second scan at 90 "
           "degrees",
           "",
           "The [crystals](grid.md) are printed. If the records are printed too, the crystals go "
           "to standard error, unless a file of centres takes them"},
          {"grid_step", "UM[,UM[,UM]]", grid_step(grid.step),
           "The grid's step along x, y and z in micrometres, in which the crystals are then given",
           "", "The last number serves the axes that are left out", unless_grid},
          {"snake", "", flag(grid.snake), "Every other line of the grid was taken backwards", "",
           "", unless_grid},
          {"vertical", "", flag(grid.vertical), "The lines of the grid are columns", "", "",
           unless_grid},
          {"multi_sample", "", flag(grid.multi_sample),
           "Set a threshold for each separate sample, so that weak crystals are found beside "
           "strong ones",
           "", "", unless_grid},
      }};
}

Section live_data(FindRequest& request) {
  return {"Live data",
          Scope::run,
          {
              {"follow", "", flag(request.follow), "Wait for files that are still being written",
               "", "See [Live data](live.md)"},
              {"timeout", "SECONDS", number(request.timeout, {.low = 0, .high = 1e9}),
               "End the run after this many seconds without a frame", "30; never for a stream"},
              {"series", "N", number(request.series, {.low = 1}),
               "End the run after this many series of a stream"},
              {"drop_when_late", "", flag(request.drop_when_late),
               "Skip a stream's frames rather than hold the sender back"},
          }};
}

Section ranks(FindRequest& request) {
  return {"Several processes",
          Scope::run,
          {
              {"no_mpi", "", opposite(request.use_mpi),
               "Run as a single process, even under mpirun or srun", "",
               "See [MPI](mpi.md). Python always runs alone"},
          }};
}

}  // namespace

Section decoding_options(SourceOptions& source) {
  return {
      "Reading",
      Scope::reading,
      {
          {"verify", "", flag(source.verify),
           "Check the Content-MD5 of every CBF, even if it looks sound", "",
           "By default only [frames that look damaged](formats.md#damage) are checked. On a GPU "
           "the check costs far more than finding the spots"},
          {"counts_per_photon", "C", number(source.counts_per_photon, {.low = 1e-12, .high = 1e12}),
           "Divide the pixels of float frames by this number"},
          {"channel", "NAME", text(source.channel),
           "The channel of a detector with several thresholds, by name or number", "1",
           "A name is like `threshold_2`"},
      }};
}

Section reading_options(SourceOptions& source) {
  Section section = decoding_options(source);
  section.options.insert(
      section.options.begin(),
      {"images", "A:B", image_range(source),
       "Read only the images numbered from A to B, both included", "", "Either may be left out"});
  return section;
}

Section execution_options(Execution& execution, std::string_view batch_help,
                          std::string_view batch_default) {
  return {"Running",
          Scope::execution,
          {
              {"device", "NAME", text(execution.device),
               "The device that does the work: auto, cpu, cpu:avx2, cuda or cuda:0,1", "",
               "`cpu:` takes `avx512`, `avx2`, `sse4`, `neon` or `scalar`"},
              {"threads", "N", number(execution.threads),
               "Number of threads that read and process the input", "all cores"},
              {"batch", "N", number(execution.batch), batch_help, batch_default},
          }};
}

Table find_options(FindRequest& request) {
  return Table{reading_options(request.source), outputs(request)} + spot_options(request) +
         Table{profiles(request.settings.rings),
               when_to_index(request),
               indexing_options(request),
               grid_scans(request),
               live_data(request),
               execution_options(request.execution,
                                 "Number of frames that a GPU takes at once, up to 16",
                                 "as many as fill 16 MB"),
               ranks(request)};
}

Table index_options(FindRequest& request) {
  constexpr auto shared = std::to_array<std::string_view>(
      {"output", "no_shoeboxes", "write_cell", "json", "timings", "min_spots", "geometry",
       "wavelength", "distance", "beam", "pixel_size", "device", "threads"});
  Table table = find_options(request);
  for (Section& section : table) {
    if (section.scope == Scope::indexing) continue;
    std::erase_if(section.options,
                  [&](const Option& row) { return std::ranges::count(shared, row.keyword) == 0; });
    for (Option& row : section.options) {
      if (row.keyword == "output")
        row.help = "Write a .csv, .jsonl, .h5, .refl, .expt, .html or SPOT.XDS file";
    }
  }
  std::erase_if(table, [](const Section& section) { return section.options.empty(); });
  return table;
}

}  // namespace braggart::options
