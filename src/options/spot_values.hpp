/// The values of those options for spots that have a form of their own.
#pragma once

#include "braggart/grid.hpp"
#include "braggart/settings.hpp"
#include "braggart/source.hpp"
#include "options/value.hpp"

namespace braggart::options {

/// The two ends of a range, as integers where they are whole.
Json ends_of(const TrustedRange& range);

// Generous for any experiment, and small enough for the screens' single precision.
inline constexpr Range positive{.low = 1e-6, .high = 1e6};
inline constexpr Range not_negative{.low = 0, .high = 1e6};
inline constexpr Range any_sign{.low = -1e6, .high = 1e6};

/// One radius, or two in the order of DIALS.
Value kernel_radii(Radius& radius);

Value value_range(std::optional<TrustedRange>& range);
Value circles(std::vector<Circle>& shapes);
Value rectangles(std::vector<Rect>& shapes);
Value polygons(std::vector<Polygon>& shapes);
Value image_range(SourceOptions& source);
Value grid_step(std::optional<Vec3>& step);
Value grid_sides(Grid& grid, bool& is_given);

}  // namespace braggart::options
