#include "options/effects.hpp"

#include "base/fail.hpp"

namespace braggart::options {
namespace {

using Reason = std::optional<std::string>;

Reason for_algorithm(bool is_chosen, std::string_view algorithms, const Usage& usage) {
  if (is_chosen) return std::nullopt;
  return fmt::format("it is for {}, and {} is {}", algorithms, option("algorithm"),
                     name_of(usage.settings.algorithm));
}

Reason for_product(bool is_made, std::string_view products) {
  if (is_made) return std::nullopt;
  return fmt::format("it is for {}, which this run does not have", products);
}

bool runs(Algorithm algorithm, const Usage& usage) { return usage.settings.algorithm == algorithm; }

bool has_profile(const Usage& usage) {
  return usage.products.asked_profile || (usage.products.profiles && usage.settings.rings.profile);
}

}  // namespace

Products& Products::operator|=(const Products& more) {
  for (const auto product :
       {&Products::hits, &Products::ice_scores, &Products::profiles, &Products::asked_profile,
        &Products::crystals, &Products::lattices, &Products::refl_file, &Products::cxi_file})
    this->*product |= more.*product;
  return *this;
}

Reason unless_dispersion(const Usage& usage) {
  return for_algorithm(!uses_rings(usage.settings.algorithm), "dispersion and dispersion_extended",
                       usage);
}

Reason unless_adaptive(const Usage& usage) {
  return for_algorithm(runs(Algorithm::adaptive, usage), "adaptive", usage);
}

Reason unless_peakfinder8(const Usage& usage) {
  return for_algorithm(runs(Algorithm::peakfinder8, usage), "peakfinder8", usage);
}

Reason unless_joining(const Usage& usage) {
  return for_algorithm(!usage.settings.join_frames || !runs(Algorithm::peakfinder8, usage),
                       "the other algorithms", usage);
}

Reason unless_counting_photons(const Usage& usage) {
  if (!runs(Algorithm::peakfinder8, usage) || !usage.settings.peakfinder8.threshold)
    return std::nullopt;
  return fmt::format("peakfinder8 uses the gain only to choose a threshold, and {} gives one",
                     option("threshold"));
}

Reason unless_rings(const Usage& usage) {
  const bool has_ice_scores = usage.products.ice_scores && usage.settings.rings.profile;
  return for_product(has_profile(usage) || has_ice_scores || runs(Algorithm::adaptive, usage),
                     "the algorithm adaptive, the azimuthal profile and the ice score");
}

Reason unless_profile(const Usage& usage) {
  return for_product(has_profile(usage), "the azimuthal profile");
}

Reason unless_hits(const Usage& usage) {
  return for_product(
      usage.products.hits || usage.products.lattices,
      "the summary, per-frame records, .h5, .cxi, .lst and .html files, grid scans and indexing");
}

Reason unless_grid(const Usage& usage) {
  return for_product(usage.products.crystals, fmt::format("a {} scan", option("grid")));
}

Reason unless_refl_file(const Usage& usage) {
  return for_product(usage.products.refl_file, "a .refl file");
}

Reason unless_cxi_file(const Usage& usage) {
  return for_product(usage.products.cxi_file, "a .cxi file");
}

void check_effects(const SourceOptions& source, const Settings& settings,
                   const FrameRecord& record) {
  const FrameHeader& header = record.header;
  const auto refuse = [&](std::string_view keyword, std::string_view reason) {
    fail<SettingError>("{} would have no effect on these {} frames: {}", option(keyword),
                       header.format, reason);
  };
  const std::string& format = header.format;
  const bool is_cbf = format.find("CBF") != std::string::npos;
  if (source.verify && !is_cbf) refuse("verify", "only a CBF file has a Content-MD5");
  const bool has_floats = record.pixel_type == PixelType::float32;
  if (settings.float_step && !has_floats && !settings.raw_maps &&
      header.detector->panels.front().step != *settings.float_step)
    refuse("float_step", "their pixels are integers");
  if (source.counts_per_photon != 1 && !has_floats)
    refuse("counts_per_photon",
           "it is for floats, and the option for integers is " + option("gain"));
  constexpr std::array<std::string_view, 6> plain{"SMV", "TIFF", "NumPy",
                                                  "MRC", "EDF",  "SLS receiver"};
  const bool has_one_channel = is_cbf || std::ranges::count(plain, format) > 0;
  if (has_one_channel && !source.channel.empty() && source.channel != "1")
    refuse("channel", "they have only one channel");
}

}  // namespace braggart::options
