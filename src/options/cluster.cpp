#include "options/cluster.hpp"

#include "options/find.hpp"
#include "options/hit_values.hpp"

namespace braggart::options {
namespace {

constexpr auto duplicate_rules = std::to_array<std::string_view>({"keep", "drop", "sum"});
constexpr auto gain_rules = std::to_array<std::string_view>({"plain", "cms", "cms-run2"});
constexpr auto chip_layouts = std::to_array<std::string_view>({"separate", "quad"});

/// Calls `visit(keyword, limit, help)` for each limit of a cut.
template <class Visit>
void for_each_limit(const Visit& visit) {
  visit("min_size", &ClusterCut::min_size, "Fewest hits in a cluster");
  visit("max_size", &ClusterCut::max_size, "Most hits in a cluster");
  visit("min_charge", &ClusterCut::min_charge, "Least charge of a cluster");
  visit("max_charge", &ClusterCut::max_charge, "Greatest charge of a cluster");
  visit("charge_above", &ClusterCut::charge_above, "Charge that a cluster must exceed");
}

Section cut_options(std::vector<ClusterCut>& cuts) {
  Section section{.heading = "Cuts, for all modules or for modules A to B",
                  .scope = Scope::clusters};
  for_each_limit([&](std::string_view keyword, auto limit, std::string_view help) {
    section.options.push_back({keyword, "[A:B=]N", cut_limit(cuts, limit), help});
  });
  return section;
}

Section cluster_outputs(ClusterRequest& request) {
  return {"Outputs",
          Scope::hit_files,
          {
              {.keyword = "output",
               .placeholder = "FILE",
               .value = paths(request.outputs),
               .help = "Write the clusters as .csv or .h5, an image as .tif, or a report as .html",
               .more = "See [Outputs](outputs.md#clusters-and-hits)",
               .alias = "o"},
              {"spectrum", "FILE", path(request.spectrum_file),
               "Write the time-of-flight spectrum as .csv, or as a _Spectra.txt file", "",
               "See [Images and spectra](timepix.md#images-and-spectra)"},
              {"stack", "FILE.tif", path(request.stack_file),
               "Write an image for each time-of-flight bin, in one file or as x_####.tif"},
              {"labels", "FILE.npy", path(request.labels_file),
               "Write one int32 label for each hit, in the order of the input"},
              {.keyword = "write_hits",
               .placeholder = "FILE",
               .value = path(request.hits_file),
               .help = "Write the hits with their labels as .csv or .h5",
               .own_name = "hits"},
              {"write_hot_mask", "FILE.csv", path(request.hot_mask_file),
               "Write the hot or noisy pixels, as a table that can be the mask", "",
               "See [Timepix](timepix.md#hot-pixels)"},
          }};
}

}  // namespace

Section linking_options(ClusterRequest& request) {
  ClusterSettings& settings = request.settings;
  return {"Clusters",
          Scope::clusters,
          {
              {"connectivity", "4|8", either(settings.connectivity, 4, 8),
               "Number of neighbours that a pixel has"},
              {"radius", "R", number(settings.radius, {.low = 0, .high = 1e9}),
               "Link hits up to this distance in pixels, in place of neighbours", "",
               "A table's positions may then lie between pixels, as those of clusters do"},
              {"reach", "X,Y", reach(settings.reach),
               "Link hits up to this many pixels apart along x and y, in place of neighbours", "",
               "A reach of 2 links across one dead pixel"},
              {"window", "T", ticks(settings.window, {.low = 0}, &request.window_has_unit),
               "Greatest time between linked hits, in ticks or like 200ns",
               "200ns for a Timepix, else none",
               "Only a Timepix's data, and `.h5` tables made of them, take a unit: `ps`, `ns`, "
               "`us`, `ms` or `s`"},
              {"duplicates", "keep|drop|sum", choice(settings.duplicates, duplicate_rules),
               "What becomes of several hits on one pixel, if there is no window"},
              {"invalid_module", "N", module_key(settings.invalid_module),
               "Leave out the hits on this module"},
          }};
}

Section timepix_options(TimepixOptions& timepix) {
  constexpr std::string_view corrections = "See [Corrections](timepix.md#corrections)";
  return {
      "Timepix",
      Scope::hit_files,
      {
          {"layout", "separate|quad", choice(timepix.layout, chip_layouts),
           "How the chips are arranged: each by itself, or four as a quad"},
          {"gap", "PIXELS", number(timepix.gap, {.low = 0, .high = 256}),
           "Width of the gap between the chips of a quad"},
          {"trigger", "EDGE", choice(timepix.trigger, trigger_edge_names),
           "The TDC edge that starts times of flight: rise1, fall1, rise2 or fall2",
           "the edge that the data have", "See [Timepix](timepix.md#times-of-flight)"},
          {"max_delay", "T", ticks(timepix.max_delay, {.low = 0, .high = 1e18}),
           "How late a hit may come in the data", "10ms"},
          {"column_offsets", "FILE",
           typed("Columns | ArrayLike | FilePath", path(timepix.column_offsets)),
           "A table of times to add to each column, or clock-phase", "", corrections},
          {"time_walk", "FILE", typed("Columns | ArrayLike | FilePath", path(timepix.time_walk)),
           "A table of times to take away, by time over threshold", "", corrections},
          {"energy", "PATH", typed("ArrayLike | FilePath", path(timepix.energy)),
           "Pixet's calibration, for charges in keV: its .xml file, or a folder with a, b, c and t",
           "", "See [Energies](timepix.md#energies)"},
      }};
}

Section table_options(HitInputOptions& input) {
  return {"Tables",
          Scope::hit_files,
          {
              {"columns", "x=NAME,...", column_names(input.columns),
               "A table's own names for the columns module, x, y, charge, time and event", "",
               "`module=layer+ladder` makes a key of several columns, and `y=` reads strips"},
              {"time_scale", "F", number(input.time_scale, {.low = 1e-18, .high = 1e18}),
               "Multiply a table's times by this before they are rounded to ticks"},
              {"gains", "FILE", typed("Columns | FilePath", path(input.gains)),
               "A table of the pixels' gains and pedestals, and of dead or noisy pixels", "",
               "See [Calibration](trackers.md#calibration)"},
              {"gain_rule", "NAME", choice(input.gain_rule, gain_rules),
               "How the gains make charges: plain, or in CMS's electrons with cms or cms-run2"},
          }};
}

Section mask_option(HitInputOptions& input) {
  return {"Masks",
          Scope::hit_files,
          {
              {"mask", "FILE", typed("Columns | ArrayLike | FilePath", path(input.timepix.mask)),
               "The pixels to leave out, as an image or a table of x and y", "",
               "See [Timepix](timepix.md#corrections) and [trackers](trackers.md#masks)"},
          }};
}

Section module_options(ModuleOptions& modules) {
  return {"Local positions",
          Scope::clusters,
          {
              {"pitch", "MM[,MM]", pair(modules.pitch, {.low = 1e-6, .high = 1e6}, true),
               "The size of a pixel, which gives the clusters positions in mm", "",
               "See [Local positions](trackers.md#local-positions)"},
              {"origin", "X Y", pair(modules.origin, {.low = -1e6, .high = 1e6}),
               "The position of the outer corner of a module's first pixel, in mm", "0 0"},
              {"geometry", "FILE", typed("Columns | FilePath", path(modules.geometry)),
               "A table of each module's own pitch and origin"},
          }};
}

Section image_options(ImageBins& bins) {
  return {"Images",
          Scope::hit_files,
          {
              {"subpixels", "N", number(bins.subpixels, {.low = 1, .high = 64}),
               "Number of the image's pixels along each side of a pixel of the detector"},
              {"image_size", "W H", sensor_size(bins.sensor),
               "Width and height of a module, in pixels of the detector", "the input's"},
          }};
}

Section flight_options(FlightBins& bins) {
  return {"Times of flight",
          Scope::hit_files,
          {
              {"tof_bins", "N", number(bins.count, {.low = 1, .high = 1e7}),
               "Number of bins in the spectrum and the stack"},
              {"tof_range", "A:B", flight_range(bins), "Start and end of the bins, like 1ms:20ms",
               "0 to the triggers' period", "Either may be left out"},
              {"tof_log", "", flag(bins.is_logarithmic),
               "Make the bins' widths grow in step with the time of flight"},
          }};
}

Json cuts_json(std::span<const ClusterCut> cuts) {
  Json list = Json::array();
  for (const ClusterCut& cut : cuts) {
    Json& json = list.emplace_back(Json{{"modules", {cut.first_module, cut.last_module}}});
    for_each_limit([&](const char* keyword, auto limit, const char* /*help*/) {
      if (cut.*limit != ClusterCut().*limit) json[keyword] = cut.*limit;
    });
  }
  return list;
}

Table cluster_options(ClusterRequest& request) {
  return {cluster_outputs(request),
          linking_options(request),
          cut_options(request.settings.cuts),
          mask_option(request.input),
          timepix_options(request.input.timepix),
          table_options(request.input),
          module_options(request.input.modules),
          image_options(request.image),
          flight_options(request.flights),
          execution_options(request.execution, "Number of hits or packets to read at once",
                            "chosen for the device")};
}

}  // namespace braggart::options
