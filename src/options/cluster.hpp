/// The options of `cluster`. Each table is bound to the request that it is given.
#pragma once

#include "options/requests.hpp"
#include "options/table.hpp"

namespace braggart::options {

inline constexpr auto trigger_edge_names =
    std::to_array<std::string_view>({"rise1", "fall1", "rise2", "fall2"});

// The settings are stored in the order of these sections.
Section linking_options(ClusterRequest& request);
Section mask_option(HitInputOptions& input);
Section timepix_options(TimepixOptions& timepix);
Section table_options(HitInputOptions& input);
Section module_options(ModuleOptions& modules);

Section image_options(ImageBins& bins);
Section flight_options(FlightBins& bins);

/// Each cut, with only the limits that it sets.
Json cuts_json(std::span<const ClusterCut> cuts);

Table cluster_options(ClusterRequest& request);

}  // namespace braggart::options
