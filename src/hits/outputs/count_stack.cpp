#include "hits/outputs/count_stack.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/fail.hpp"
#include "hits/timepix.hpp"

namespace braggart {

CountStack::CountStack(std::optional<Shape> sensor, int longest_side, int subpixels, int pages)
    : subpixels_(subpixels),
      pages_(pages),
      longest_side_(sensor ? 0 : longest_side * subpixels),
      shape_{sensor.value_or(Shape{1, 1}).width * subpixels,
             sensor.value_or(Shape{1, 1}).height * subpixels},
      room_(shape_) {
  demand_memory(room_, 1);
}

/// Half of the machine's memory is left to the rest of the run, and to other programs.
void CountStack::demand_memory(Shape room, std::size_t modules) const {
  const double needed =
      4.0 * static_cast<double>(room.pixels()) * pages_ * static_cast<double>(modules);
  const double usable = 0.5 * static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE));
  if (needed <= usable) return;
  fail<SettingError>(
      "{} image{} of {} x {} pixels{} would need {:.3g} GB, and only {:.3g} GB of this machine's "
      "memory can be spared; lower {}{}",
      pages_, pages_ == 1 ? "" : "s", room.width, room.height,
      modules > 1 ? fmt::format(" for each of {} modules", modules) : "", needed / 1e9,
      usable / 1e9, pages_ > 1 ? option("tof_bins") + " or " : "", option("subpixels"));
}

void CountStack::refuse_overflow() {
  fail("a pixel of the image has more counts than 32 bits hold");
}

void CountStack::raise_waiting() {
  for (std::uint32_t*& count : waiting_) raise(std::exchange(count, nullptr));
}

bool CountStack::grow_to(double column, double row) {
  const bool may_fit = column >= 0 && row >= 0 && column < longest_side_ && row < longest_side_;
  if (!may_fit) return false;
  const auto whole_pixels = [&](double place) {
    return (static_cast<int>(place) / subpixels_ + 1) * subpixels_;
  };
  shape_ = {std::max(shape_.width, whole_pixels(column)),
            std::max(shape_.height, whole_pixels(row))};
  const auto room_for = [](int side, int room) {
    return side <= room ? room : std::max(side, room + room / 2);
  };
  const Shape room{room_for(shape_.width, room_.width), room_for(shape_.height, room_.height)};
  if (room == room_) return true;
  demand_memory(room, std::max<std::size_t>(modules_.size(), 1));
  raise_waiting();
  for (auto& [module, counts] : modules_) {
    std::vector<std::uint32_t> wider(room.pixels() * pages_);
    for (std::size_t line = 0; line < counts.size() / room_.width; ++line) {
      const std::size_t new_line = line / room_.height * room.height + line % room_.height;
      std::copy_n(&counts[line * room_.width], room_.width, &wider[new_line * room.width]);
    }
    counts = std::move(wider);
  }
  room_ = room;
  counts_ = nullptr;
  return true;
}

void CountStack::turn_to(std::uint64_t module) {
  std::vector<std::uint32_t>& counts = modules_[module];
  if (counts.empty()) {
    demand_memory(room_, modules_.size());
    counts.resize(room_.pixels() * pages_);
  }
  module_ = module;
  counts_ = counts.data();
}

void CountStack::add_absent_chips() {
  const std::uint64_t highest = modules_.empty() ? 0 : modules_.rbegin()->first;
  if (highest >= timepix::max_chips) return;
  for (std::uint64_t module = 0; module <= highest; ++module) turn_to(module);
}

Shape CountStack::shape() const {
  return {shape_.width, shape_.height * std::max(static_cast<int>(modules_.size()), 1)};
}

std::vector<std::uint32_t> CountStack::page(int number) {
  raise_waiting();
  std::vector<std::uint32_t> image(shape().pixels());
  auto target = image.begin();
  for (const auto& [module, counts] : modules_) {
    const std::uint32_t* first = &counts[number * room_.pixels()];
    for (std::size_t y = 0; std::cmp_less(y, shape_.height); ++y)
      target = std::copy_n(first + y * room_.width, shape_.width, target);
  }
  return image;
}

}  // namespace braggart
