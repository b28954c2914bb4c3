/// What a run's figures call for.
#pragma once

#include "analysis/hot_pixels.hpp"
#include "braggart/find.hpp"
#include "write/report/trends.hpp"

namespace braggart::report {

/// Pairs of a topic and its text. Unless the crystal `has_turned`, its spots stay where they are.
Json advice_on(const Summary& summary, const Figures& figures, const HotPixels& hot_pixels,
               bool has_turned, const Settings& settings, const Detector& detector);

}  // namespace braggart::report
