#include "analysis/hot_pixels.hpp"

#include <fmt/ranges.h>

namespace braggart {

bool HotPixels::add(const FrameRecord& record) {
  if (frames_ == 0) {
    shape_ = record.header.detector->shape;
    counts_.resize(shape_.pixels());
  }
  if (record.header.detector->shape != shape_) return false;
  ++frames_;
  for (const Rect& run : record.strong_runs) {
    for (int x = run.x0; x < run.x1; ++x)
      ++counts_[static_cast<std::size_t>(run.y0) * shape_.width + x];
  }
  return true;
}

std::vector<std::size_t> HotPixels::list() const {
  std::vector<std::size_t> hot;
  if (frames_ < least_frames) return hot;
  for (std::size_t pixel = 0; const std::uint32_t count : counts_) {
    if (count > frames_ / 2) hot.push_back(pixel);
    ++pixel;
  }
  return hot;
}

std::vector<std::size_t> HotPixels::lone() const {
  std::vector<std::size_t> hot = list();
  const std::size_t row = shape_.width;
  const auto is_often = [&](std::size_t i) {
    return i < counts_.size() && counts_[i] > frames_ / 4;
  };
  std::erase_if(hot, [&](std::size_t i) {
    return counts_[i] < frames_ - frames_ / 20 || is_often(i - 1) || is_often(i + 1) ||
           is_often(i - row) || is_often(i + row);
  });
  return hot;
}

std::string HotPixels::describe(std::span<const std::size_t> hot) const {
  constexpr std::size_t most_named = 10;
  std::vector<std::string> named;
  for (const std::size_t i : hot.first(std::min(hot.size(), most_named)))
    named.push_back(fmt::format("({}, {}) on {}", i % shape_.width, i / shape_.width, counts_[i]));
  return fmt::format("{} strong on most of the {} frames: {}{}",
                     hot.size() == 1 ? "1 pixel is" : fmt::format("{} pixels are", hot.size()),
                     frames_, fmt::join(named, ", "), hot.size() > most_named ? " and more" : "");
}

}  // namespace braggart
