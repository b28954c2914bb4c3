#include "formats/elements.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/fail.hpp"
#include "geometry/detector.hpp"

namespace braggart {
namespace {

/// Floats become float32, and integers int32. Those too large for that stop at its ends.
template <class Number>
void convert(std::span<const std::byte> elements, std::span<std::byte> pixels) {
  using Pixel = std::conditional_t<std::is_integral_v<Number>, std::int32_t, float>;
  constexpr double largest = std::numeric_limits<Pixel>::max();
  auto* target = reinterpret_cast<Pixel*>(pixels.data());
  for (std::size_t first = 0; first < elements.size(); first += sizeof(Number)) {
    Number number{};
    std::memcpy(&number, &elements[first], sizeof(Number));
    const auto value = static_cast<double>(number);
    *target++ =
        static_cast<Pixel>(std::isfinite(value) ? std::clamp(value, -largest, largest) : value);
  }
}

auto converter_for(const ElementType& element) {
  if (element.kind == ElementType::Kind::unsigned_integer) return convert<std::uint64_t>;
  if (element.kind == ElementType::Kind::signed_integer) return convert<std::int64_t>;
  return element.size == 2 ? convert<_Float16> : convert<double>;
}

bool is_converted(const ElementType& element) {
  return element.size > 4 || (element.kind == ElementType::Kind::floating && element.size != 4);
}

}  // namespace

void ElementType::check() const {
  if (!std::has_single_bit(size) || size > 8 || (kind == Kind::floating && size == 1))
    fail("the pixels are {} of {} bytes, which cannot be read",
         kind == Kind::floating ? "floats" : "integers", size);
}

PixelType ElementType::pixel_type() const {
  if (kind == Kind::floating) return PixelType::float32;
  if (is_converted(*this)) return PixelType::int32;
  constexpr std::array unsigned_types{PixelType::uint8, PixelType::uint16, PixelType::uint32};
  constexpr std::array signed_types{PixelType::int8, PixelType::int16, PixelType::int32};
  return (kind == Kind::signed_integer ? signed_types : unsigned_types).at(size / 2);
}

std::string ElementType::other_name() const {
  constexpr std::array kinds{"uint", "int", "float"};
  return is_converted(*this)
             ? fmt::format("{}{}", kinds.at(static_cast<std::size_t>(kind)), 8 * size)
             : "";
}

EncodedFrame read_elements(Shape shape, const ElementType& element, double counts_per_photon,
                           FrameBuffer& buffer,
                           const std::function<void(std::span<std::byte>)>& fill) {
  const PixelType type = element.pixel_type();
  const std::span<std::byte> pixels = buffer.take(shape.pixels() * size_of(type));
  FrameBuffer other_room;
  const std::span<std::byte> elements =
      is_converted(element) ? other_room.take(shape.pixels() * element.size) : pixels;
  fill(elements);
  for (std::size_t first = 0; element.big_endian && first < elements.size(); first += element.size)
    std::ranges::reverse(elements.subspan(first, element.size));
  if (is_converted(element)) converter_for(element)(elements, pixels);
  return frame_of(pixels, Codec::none, shape, element, counts_per_photon);
}

EncodedFrame frame_of(std::span<const std::byte> bytes, Codec codec, Shape shape,
                      const ElementType& element, double counts_per_photon) {
  const bool is_float = element.kind == ElementType::Kind::floating;
  return {.bytes = bytes,
          .codec = codec,
          .shape = shape,
          .type = element.pixel_type(),
          .counts_per_photon = is_float ? static_cast<float>(counts_per_photon) : 1};
}

Detector detector_for(Shape shape, const ElementType& element) {
  Detector detector = plain_detector(shape, element.pixel_type());
  detector.sign_is_unstated = true;
  return detector;
}

}  // namespace braggart
