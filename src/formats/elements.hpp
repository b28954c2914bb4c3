/// Arrays of any kind of number, and the pixels that they become.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "braggart/frame.hpp"

namespace braggart {

struct ElementType {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, floating };
  Kind kind = Kind::unsigned_integer;
  std::size_t size = 1;
  bool big_endian = false;

  /// Throws unless it is an integer of 1, 2, 4 or 8 bytes, or a float of 2, 4 or 8.
  void check() const;

  /// What the engines get: float32 for all floats, and int32 for integers of 8 bytes.
  [[nodiscard]] PixelType pixel_type() const;

  /// Whether they take it as it is stored.
  [[nodiscard]] bool is_native() const {
    return (kind == Kind::floating ? size == 4 : size <= 4) && (size == 1 || !big_endian);
  }

  /// Empty if that is the name of its pixel type.
  [[nodiscard]] std::string other_name() const;

  auto operator<=>(const ElementType&) const = default;
};

/// `fill` writes a frame's elements row by row. Values stop at the ends of the pixel type.
EncodedFrame read_elements(Shape shape, const ElementType& element, double counts_per_photon,
                           FrameBuffer& buffer,
                           const std::function<void(std::span<std::byte>)>& fill);

/// Bytes that an engine can take. Only floats are to be divided by `counts_per_photon`.
EncodedFrame frame_of(std::span<const std::byte> bytes, Codec codec, Shape shape,
                      const ElementType& element, double counts_per_photon);

/// plain_detector() with `sign_is_unstated`. A reader that learns what negative pixels mean clears
/// that.
Detector detector_for(Shape shape, const ElementType& element);

}  // namespace braggart
