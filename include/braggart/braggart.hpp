/// \file
/// The one header that includes all the others.
#pragma once

#include "braggart/error.hpp"
#include "braggart/find.hpp"
#include "braggart/finder.hpp"
#include "braggart/follow.hpp"
#include "braggart/grid.hpp"
#include "braggart/hit_files.hpp"
#include "braggart/hit_histograms.hpp"
#include "braggart/hits.hpp"
#include "braggart/index.hpp"
#include "braggart/pipeline.hpp"
#include "braggart/ranks.hpp"
#include "braggart/simulate.hpp"
#include "braggart/stream.hpp"
#include "braggart/system.hpp"
