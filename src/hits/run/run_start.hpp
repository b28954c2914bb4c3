/// What is checked and known of a run of hits before its input is read.
#pragma once

#include "hits/files/reader.hpp"

namespace braggart {

/// Throws a SettingError if the settings or options make no sense for this format. The facts of a
/// table are left to the caller.
ClusterRunStart start_of(const ClusterSettings& settings, const HitInputOptions& options,
                         HitFormat format, std::span<const std::string> files);

}  // namespace braggart
