/// The options of `find` and `index`. Each table is bound to the request that it is given.
#pragma once

#include "options/requests.hpp"
#include "options/table.hpp"

namespace braggart::options {

inline constexpr auto algorithm_names = std::to_array<std::string_view>(
    {"dispersion", "dispersion_extended", "adaptive", "peakfinder8"});

/// The thresholds, the filters and the range of valid pixels, which a run's summary lists.
Table threshold_options(Settings& settings);

/// All that decides which spots a frame has: those, the geometry and the masks. The settings are
/// stored in this order.
Table spot_options(SpotRequest& request);

/// The part of those that replaces the geometry.
Section geometry_options(SpotRequest& request);

/// What is known of the crystals, and how their lattices are looked for.
Section indexing_options(SpotRequest& request);

/// Those options of indexing that only frames have.
Section when_to_index(SpotRequest& request);

/// How a frame is read.
Section decoding_options(SourceOptions& source);

/// The same, and which frames are read.
Section reading_options(SourceOptions& source);

Section execution_options(Execution& execution, std::string_view batch_help,
                          std::string_view batch_default);

Table find_options(FindRequest& request);

/// Those options of `find` that `index` has too.
Table index_options(FindRequest& request);

}  // namespace braggart::options
