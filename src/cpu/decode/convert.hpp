/// Converting stored pixels on the CPU, by the rules of `spots/conversion.hpp`.
#pragma once

#include "cpu/decode/decode.hpp"
#include "spots/units.hpp"

namespace braggart::cpu {

/// The memory of a PixelSupply, which outlasts it.
struct SupplyRoom {
  Image stored;
  Image converted;
};

/// A Decoder that leaves the rows as the algorithms take them. It converts them while they are in
/// the cache, and reads plain pixels where they lie.
class PixelSupply {
 public:
  PixelSupply(const EncodedFrame& frame, const Units& units, SupplyRoom& room, Simd simd);

  [[nodiscard]] const AnyImageView& view() const { return view_; }

  // These are as in Decoder.
  void advance_to(int end_row);
  [[nodiscard]] bool finish();
  [[nodiscard]] bool prepare_second_try();
  void complete();

 private:
  const EncodedFrame& frame_;
  Converter converter_;
  Simd simd_;
  std::optional<Decoder> decoder_;
  AnyImageView stored_;
  AnyImageTarget converted_;  ///< Without data if there is nothing to convert.
  AnyImageView view_;
  int rows_done_ = 0;
};

/// The whole frame as the algorithms take it. Throws if it is damaged.
AnyImageView converted(const EncodedFrame& frame, const Units& units, SupplyRoom& room,
                       Simd simd = available_simd().front());

/// The frame less a pedestal, as floats or as int32 pixels that stop at the ends of that type.
/// `buffer` may be the one that holds the frame.
EncodedFrame without_pedestal(const EncodedFrame& frame, std::int32_t pedestal,
                              FrameBuffer& buffer);

/// A Jungfrau's raw frame as floats in keV. Masked pixels are NaN, and saturated ones are
/// `saturated`.
EncodedFrame in_kev(const EncodedFrame& frame, const RawMaps& maps, float saturated,
                    FrameBuffer& buffer);

/// The loop that each instruction set has its own build of.
void convert_row(const Converter& converter, const AnyImageView& stored, int y,
                 std::int32_t* target, Simd simd);

}  // namespace braggart::cpu
