/// The keys of a frame's record. JSON and the columns of `.h5` and `.cxi` files follow this list.
#pragma once

#include <optional>
#include <string>

#include "braggart/record.hpp"

namespace braggart {

/// What a sink needs for a record to have every key.
inline constexpr Needs needs_of_every_key{.metrics = true, .profile = Need::if_possible};

struct FrameKey {
  const char* name;
  bool is_column = true;        ///< Whether HDF5 files have it as well as JSON.
  bool is_of_indexing = false;  ///< If so, only the files of a run that indexes have it.
  bool is_of_events = false;    ///< If so, only the files of a run that reads events have it.
};

/// Calls `visit(key, value)` for each key. The value is an optional std::int64_t, bool, double or
/// std::string, and is empty where the record lacks it.
template <class Visit>
void for_each_frame_key(const FrameRecord& record, const Visit& visit) {
  const auto add = [&](FrameKey key, const auto& value, bool is_there = true) {
    visit(key, is_there ? std::optional(value) : std::nullopt);
  };
  add({"frame"}, static_cast<std::int64_t>(record.frame));
  add({"image"}, record.name.image);
  add({"file"}, record.name.file);
  add({.name = "series", .is_column = false}, static_cast<std::int64_t>(record.name.series),
      record.name.is_streamed);
  const FrameHeader& header = record.header;
  add({.name = "event", .is_of_events = true}, record.name.event, !record.name.event.empty());
  add({.name = "train_id", .is_of_events = true}, header.train.value_or(0),
      header.train.has_value());
  add({.name = "pulse_id", .is_of_events = true}, header.pulse.value_or(0),
      header.pulse.has_value());

  const bool is_sound = record.error.empty();
  const bool has_pixels = is_sound && record.pixels.valid >= 0;
  add({"valid_pixels"}, record.pixels.valid, has_pixels);
  add({"saturated_pixels"}, record.pixels.saturated, has_pixels);
  add({"strong_pixels"}, record.pixels.strong, has_pixels);
  add({"spots"}, record.spots.kept, is_sound);
  add({"hit"}, record.hit, is_sound);

  const bool has_metrics = is_sound && record.metrics;
  const SpotMetrics metrics = record.metrics.value_or(SpotMetrics());
  add({"n_spots_total"}, metrics.n_spots_total, has_metrics);
  add({"n_spots_no_ice"}, metrics.n_spots_no_ice, has_metrics);
  add({"n_spots_4A"}, metrics.n_spots_4a, has_metrics);
  add({"total_intensity"}, metrics.total_intensity, has_metrics);
  add({"estimated_d_min"}, metrics.estimated_d_min, has_metrics);
  add({"d_min_distl_method_1"}, metrics.d_min_distl_method_1, has_metrics);
  add({"d_min_distl_method_2"}, metrics.d_min_distl_method_2, has_metrics);
  add({"noisiness_method_1"}, metrics.noisiness_method_1, has_metrics);
  add({"noisiness_method_2"}, metrics.noisiness_method_2, has_metrics);

  const bool has_ice_score = is_sound && record.ice_score;
  add({"ice_score"}, record.ice_score.value_or(0), has_ice_score);
  add({"iced"}, record.iced, has_ice_score);

  const bool is_indexed = is_sound && record.indexed_spots;
  add({.name = "indexed_spots", .is_of_indexing = true}, record.indexed_spots.value_or(0),
      is_indexed);
  add({.name = "lattices", .is_of_indexing = true},
      static_cast<std::int64_t>(record.lattices.size()), is_indexed);
  add({"error"}, record.error, !is_sound);
}

}  // namespace braggart
