/// The options of `simulate` and `replay`.
#pragma once

#include "braggart/simulate.hpp"
#include "braggart/stream.hpp"
#include "braggart/writers.hpp"
#include "options/table.hpp"

namespace braggart::options {

Section simulation_options(Simulation& simulation);
Section picture_options(PictureOptions& picture);
Section replay_options(ReplayOptions& replay);

}  // namespace braggart::options
