#include "formats/dectris/array.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "cpu/decode/bitshuffle.hpp"
#include "formats/hdf5/filters.hpp"
#include "formats/pixel_flags.hpp"
#include "frame/bitshuffle.hpp"

namespace braggart::dectris {
namespace {

/// So that a few bytes cannot ask for a frame's worth of memory.
void check_size(const Array& array) {
  constexpr std::size_t best_lz4_ratio = 255;
  const std::size_t size = array.shape.pixels() * array.element.size;
  const std::size_t stored = array.bytes.size();
  const bool fits = array.packing == Packing::plain ? stored == size
                                                    : stored >= size / best_lz4_ratio &&
                                                          stored <= bitshuffle::longest_chunk(size);
  if (!fits) {
    fail("its {} bytes cannot be {} x {} pixels of {} bits", stored, array.shape.width,
         array.shape.height, 8 * array.element.size);
  }
}

void unpack(const Array& array, std::span<std::byte> target) {
  constexpr H5Z_filter_t lz4_filter = 32004;
  switch (array.packing) {
    case Packing::plain: std::ranges::copy(array.bytes, target.begin()); break;
    case Packing::bitshuffle_lz4:
      cpu::BitshuffleDecoder(array.bytes, array.element.size, target, cpu::available_simd().front())
          .advance_to(target.size());
      break;
    case Packing::lz4_block:
      if (!cpu::decode_lz4(array.bytes, target)) fail("its LZ4 data is damaged");
      break;
    case Packing::lz4_framed:
      hdf5::Filter{.number = lz4_filter}.undo(array.bytes, array.element.size, target);
  }
}

bool is_passed_on(const Array& array) {
  return array.packing == Packing::bitshuffle_lz4 && array.element.is_native();
}

}  // namespace

EncodedFrame Array::read(double counts_per_photon, FrameBuffer& buffer) const {
  element.check();
  check_size(*this);
  if (!is_passed_on(*this)) {
    return read_elements(shape, element, counts_per_photon, buffer,
                         [&](std::span<std::byte> target) { unpack(*this, target); });
  }
  return frame_of(buffer.take_copy(bytes), Codec::bitshuffle_lz4, shape, element,
                  counts_per_photon);
}

std::shared_ptr<const Mask> Array::as_mask() const {
  element.check();
  check_size(*this);
  FrameBuffer buffer;
  const std::span<std::byte> elements = buffer.take(shape.pixels() * element.size);
  unpack(*this, elements);
  Mask mask{.shape = shape, .masked = std::vector<std::uint8_t>(shape.pixels())};
  add_pixel_mask(elements, element, mask.masked);
  return std::make_shared<Mask>(std::move(mask));
}

std::string Array::stored_codec() const {
  if (packing == Packing::plain || is_passed_on(*this)) return "";
  return packing == Packing::bitshuffle_lz4 ? std::string(name_of(Codec::bitshuffle_lz4)) : "lz4";
}

std::int64_t whole_number(std::optional<double> value, std::string_view name) {
  if (!value || *value < 0 || *value > 0x1p53 || *value != std::floor(*value))
    fail("it has no usable {}", name);
  return static_cast<std::int64_t>(*value);
}

}  // namespace braggart::dectris
