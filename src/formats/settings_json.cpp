#include "formats/settings_json.hpp"

#include "options/cluster.hpp"
#include "options/defaults.hpp"
#include "options/find.hpp"

namespace braggart {

std::string settings_json(const ClusterRunStart& run) {
  options::ClusterRequest request{.input = run.input, .settings = run.settings};
  TimepixOptions& timepix = request.input.timepix;
  timepix.max_delay = timepix.max_delay.value_or(timepix_max_delay);
  Json json = options::values_of({linking_options(request)});
  json["cuts"] = options::cuts_json(run.settings.cuts);
  json.update(options::values_of({options::mask_option(request.input),
                                  run.is_timepix ? options::timepix_options(timepix)
                                                 : options::table_options(request.input)}));
  if (run.geometry)
    json.update(options::values_of({options::module_options(request.input.modules)}));
  return json_text(json);
}

std::string settings_json(const RunStart& run, const Detector& detector,
                          options::Products products) {
  options::SpotRequest request{.settings = with_defaults(run.settings, detector)};
  const Settings& settings = request.settings;
  request.settings.geometry = detector.geometry;
  if (settings.mask) request.mask_file = settings.mask->file;
  if (settings.calibration) request.geometry_file = settings.calibration->file;
  if (settings.raw_maps) {
    request.pedestal_files = settings.raw_maps->pedestal_files;
    request.gain_files = settings.raw_maps->gain_files;
  }
  if (const double step = detector.panels.empty() ? 1 : detector.panels.front().step; step != 1)
    request.settings.float_step = step;
  products.profiles = products.ice_scores = products.profiles && has_geometry(detector);
  const options::Usage usage{.settings = settings, .products = products};

  // The pedestal has no option. It closes the thresholds, before the first option that is a flag.
  Json json;
  const Json values = values_of(spot_options(request), &usage);
  for (const auto& [name, value] : values.items()) {
    if (value.is_boolean()) json["pedestal"] = detector.pedestal;
    if ((name == "float_step" || name.ends_with("_map")) && value.empty()) continue;
    json[name] = name == "ring_width" && settings.rings.map ? Json() : value;
  }
  if (settings.indexing) {
    request.indexes = true;
    request.indexing = *settings.indexing;
    json.update(options::values_of({when_to_index(request), indexing_options(request)}));
  }
  if (run.source.counts_per_photon != 1) json["counts_per_photon"] = run.source.counts_per_photon;
  if (!run.source.channel.empty()) json["channel"] = run.source.channel;
  return json_text(json);
}

}  // namespace braggart
