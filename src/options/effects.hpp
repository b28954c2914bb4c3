/// Which options of a search for spots have an effect. The command line and Python refuse those
/// that have none, and the settings that are printed or stored leave them out.
#pragma once

#include <optional>
#include <string>

#include "braggart/record.hpp"
#include "braggart/settings.hpp"
#include "braggart/source.hpp"

namespace braggart::options {

/// What a run gives besides its spots.
struct Products {
  bool hits = false;           ///< Anything that says whether a frame is a hit.
  bool ice_scores = false;     ///< Ice scores, unless `Rings::profile` turns them off.
  bool profiles = false;       ///< The profiles of single frames, likewise.
  bool asked_profile = false;  ///< A profile that is made whatever `Rings::profile` says.
  bool crystals = false;       ///< The crystals of a grid scan.
  bool lattices = false;       ///< Anything that needs the spots to be indexed.
  bool refl_file = false;
  bool cxi_file = false;

  Products& operator|=(const Products& more);
};

struct Usage {
  const Settings& settings;
  Products products;
};

/// Says why an option would have no effect, or nothing if it has one.
using IdleReason = std::optional<std::string> (*)(const Usage&);

std::optional<std::string> unless_dispersion(const Usage& usage);
std::optional<std::string> unless_adaptive(const Usage& usage);
std::optional<std::string> unless_peakfinder8(const Usage& usage);
std::optional<std::string> unless_joining(const Usage& usage);
std::optional<std::string> unless_counting_photons(const Usage& usage);
std::optional<std::string> unless_rings(const Usage& usage);
std::optional<std::string> unless_profile(const Usage& usage);
std::optional<std::string> unless_hits(const Usage& usage);
std::optional<std::string> unless_grid(const Usage& usage);
std::optional<std::string> unless_refl_file(const Usage& usage);
std::optional<std::string> unless_cxi_file(const Usage& usage);

/// Throws a SettingError for an option of reading that has no effect on frames like this one.
void check_effects(const SourceOptions& source, const Settings& settings,
                   const FrameRecord& record);

}  // namespace braggart::options
