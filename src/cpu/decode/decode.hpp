/// From an encoded frame to pixels on the CPU, for every codec.
#pragma once

#include "braggart/frame.hpp"
#include "cpu/decode/bitshuffle.hpp"
#include "cpu/decode/byte_offset.hpp"
#include "cpu/simd/simd.hpp"
#include "frame/encoded.hpp"
#include "frame/gap_screen.hpp"
#include "frame/image.hpp"

namespace braggart::cpu {

/// Decodes a frame from the top down, as far as it is asked to.
class Decoder {
 public:
  /// For bitshuffle, the image's rows lie end to end.
  Decoder(const EncodedFrame& frame, const AnyImageTarget& image, Simd simd);
  Decoder(const EncodedFrame& frame, Image& image, Simd simd)
      : Decoder(frame,
                image.reset(frame.shape, frame.type, decoded_pitch(frame.codec, frame.shape.width)),
                simd) {}

  /// Once the bytes have proved not to fit, this leaves the rows as they are and is false.
  bool advance_to(int end_row);

  /// Decodes the rest. False if the frame is damaged; describe_damage() says how.
  [[nodiscard]] bool finish();

  /// Likewise, but tries every reading and then throws.
  void complete();

  /// Starts again if the bytes have another reading. False if they have none.
  [[nodiscard]] bool prepare_second_try();

 private:
  bool decode_tokens(RowRange rows);
  bool decode_blocks(int end_row);

  EncodedFrame frame_;
  AnyImageTarget image_;
  Simd simd_;
  int rows_done_ = 0;
  bool damaged_;
  std::optional<GapScreen> screen_;
  bool is_suspect_;  ///< Nothing in the pixels vouches for them, so the checksum decides.
  TokenCursor tokens_;
  std::optional<BitshuffleDecoder> blocks_;
};

/// The whole frame. Throws if the bytes do not fit it.
void decode(const EncodedFrame& frame, Image& image, Simd simd);

/// Likewise into a caller's rows, which have their pitch. Threads share bitshuffle's blocks.
void decode(const EncodedFrame& frame, const Rows<void>& rows, Simd simd, int threads = 1);

/// Likewise into rows that lie end to end.
void decode_to_rows(const EncodedFrame& frame, std::span<std::byte> rows);

}  // namespace braggart::cpu
