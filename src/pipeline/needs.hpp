/// What the sinks of a run ask for between them.
#pragma once

#include <algorithm>
#include <span>

#include "braggart/sink.hpp"

namespace braggart {

inline Needs needs_of(std::span<Sink* const> sinks) {
  Needs all;
  for (const Sink* sink : sinks) {
    const Needs own = sink->needs();
    all = {.strong_pixels = all.strong_pixels || own.strong_pixels,
           .kept_spots = all.kept_spots || own.kept_spots,
           .strong_runs = all.strong_runs || own.strong_runs,
           .metrics = all.metrics || own.metrics,
           .profile = std::max(all.profile, own.profile),
           .samples = all.samples || own.samples,
           .rejected_spots = all.rejected_spots || own.rejected_spots};
  }
  return all;
}

inline bool is_data_wanted(const FrameRecord& record, std::span<Sink* const> sinks) {
  return record.error.empty() &&
         std::ranges::any_of(sinks, [&](const Sink* sink) { return sink->wants_data(record); });
}

/// The needs of one frame of a run that takes samples. A short run is sampled whole, and a long one
/// so thinly that it is hardly slowed.
inline Needs needs_at(std::size_t index, std::size_t frames, Needs needs) {
  const auto is_among = [&](std::size_t enough, std::size_t widest_step) {
    const std::size_t step =
        std::clamp<std::size_t>(std::max(frames, index) / enough, 1, widest_step);
    // Its place in each step wanders, as pulse trains and grids are periodic.
    constexpr std::uint32_t golden_ratio = 0x9E3779B9;
    const std::uint32_t phase = index / step * golden_ratio;
    return index % step == phase * step >> 32;
  };
  needs.metrics |= is_among(2000, 8);
  if (is_among(300, 32)) {
    needs.strong_runs = true;
    needs.profile = std::max(needs.profile, Need::if_possible);
  }
  return needs;
}

}  // namespace braggart
