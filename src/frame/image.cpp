#include "frame/image.hpp"

#include <sys/mman.h>

#include <array>
#include <limits>
#include <memory>
#include <utility>

#include "base/fail.hpp"

namespace braggart {

void prefer_huge_pages(std::span<std::byte> room) {
  void* start = room.data();
  std::size_t size = room.size();
  if (std::align(huge_page, huge_page, start, size) != nullptr) {
    madvise(start, size / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

std::string_view name_of(PixelType type) {
  constexpr std::array names{"uint8", "int8", "uint16", "int16", "uint32", "int32", "float32"};
  return names.at(static_cast<std::size_t>(type));
}

std::size_t size_of(PixelType type) {
  return with_pixel_type(type, [](auto pixel) { return sizeof(pixel); });
}

TrustedRange limits_of(PixelType type) {
  return with_pixel_type(type, []<class Pixel>(Pixel) {
    return TrustedRange{.low = std::numeric_limits<Pixel>::min(),
                        .high = std::numeric_limits<Pixel>::max()};
  });
}

Shape checked_shape(std::int64_t width, std::int64_t height) {
  if (width < 1 || height < 1) fail("a frame of {} x {} pixels is empty", width, height);
  if (width > max_frame_side || height > max_frame_side ||
      std::cmp_greater(width * height, max_frame_pixels)) {
    fail("a frame of {} x {} pixels is past the limit of {} a side and {} in all", width, height,
         max_frame_side, max_frame_pixels);
  }
  return {.width = static_cast<int>(width), .height = static_cast<int>(height)};
}

AnyImageTarget Image::reset(Shape shape, PixelType type, std::ptrdiff_t pitch) {
  const std::span<std::byte> room = memory_.take(pitch * shape.height * size_of(type));
  // In small pages, each row of a window costs a miss in the address cache.
  if (room.data() != view_.data) prefer_huge_pages(room);
  view_ = {.data = room.data(), .type = type, .shape = shape, .pitch = pitch};
  return {.data = room.data(), .type = type, .shape = shape, .pitch = pitch};
}

}  // namespace braggart
