/// \file
/// Indexing spots that were found earlier. For those of frames, see `Settings::indexing`.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "braggart/execution.hpp"
#include "braggart/sink.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// Indexes stored spots and feeds the sinks as find() does, but opens no image. The inputs are a
/// DIALS `.expt` file with its `.refl` file, a `.h5` file of braggart's, or that with a `.expt`
/// file. Of the settings, only `indexing`, `min_spots` and the geometry count.
Summary index_spots(std::span<const std::string> inputs, const Settings& settings,
                    std::span<Sink* const> sinks, const Execution& execution = {});

/// Indexes stills whose spots are given in reciprocal space. Without a cell, the stills are
/// surveyed for one as those of a run are. A lattice's `rmsd_px`, `shift` and `rms_delta_psi` are
/// NaN, as they need a detector. `warn` is told if the cell does not suit the spots.
std::vector<Indexed> index_vectors(std::span<const std::vector<ReciprocalSpot>> stills,
                                   const IndexSettings& settings, const Execution& execution = {},
                                   const std::function<void(const std::string&)>& warn = {});

}  // namespace braggart
#pragma GCC visibility pop
