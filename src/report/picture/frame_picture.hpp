/// What a frame looks like.
#pragma once

#include "braggart/record.hpp"
#include "braggart/settings.hpp"
#include "report/picture/picture.hpp"

namespace braggart {

struct FramePicture {
  Picture picture;
  std::int64_t white = 0;  ///< The values at the ends of the grey scale.
  std::int64_t black = 0;
  double step = 1;  ///< The counts in one unit of those two.
};

/// The record's `data` on its Assembly, with the pixels that these settings mask or take as
/// saturated.
FramePicture draw_frame(const FrameRecord& record, const Settings& settings);

}  // namespace braggart
