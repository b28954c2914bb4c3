/// A picture as the page's viewer takes it.
#pragma once

#include <cstdint>
#include <span>

#include "report/json.hpp"
#include "report/picture/picture.hpp"

namespace braggart::report {

/// `whole` is the size of what it shows, before any binning. The view takes at most 2.2 MB.
Json picture_view(const Picture& picture, Shape whole);

/// The view of counts in bins of `bin` x `bin` pixels, with the `greys` that white and black mean.
Json density_view(std::span<const std::uint32_t> counts, Shape whole, int bin = 1);

}  // namespace braggart::report
