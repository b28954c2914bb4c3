/// From an encoded frame to pixels on the CPU, for every codec.
#pragma once

#include "braggart/frame.hpp"
#include "core/image.hpp"
#include "cpu/byte_offset.hpp"
#include "cpu/simd.hpp"

namespace braggart::cpu {

/// Decodes a frame from the top down, as far as it is asked to.
class Decoder {
 public:
  Decoder(const EncodedFrame& frame, Image& image, Simd simd);

  /// Once the bytes have proved not to fit, this leaves the rows as they are.
  void advance_to(int end_row);

  /// Decodes the rest. False if the bytes do not fit the frame; describe_damage() says how.
  [[nodiscard]] bool finish();

  /// Starts again if the bytes have another reading. False if they have none.
  [[nodiscard]] bool prepare_second_try();

 private:
  EncodedFrame frame_;
  AnyImageTarget image_;
  Simd simd_;
  int rows_done_ = 0;
  bool damaged_;
  TokenCursor tokens_;
};

/// The whole frame. Throws if the bytes do not fit it.
void decode(const EncodedFrame& frame, Image& image, Simd simd);

}  // namespace braggart::cpu
