#include "cpu/decode/convert.hpp"

#include "base/fail.hpp"
#include "frame/frame_mask.hpp"

namespace braggart::cpu {
namespace {

bool can_be_read_in_place(const EncodedFrame& frame) {
  const auto size = static_cast<std::intptr_t>(size_of(frame.type));
  return frame.codec == Codec::none && holds_plain_pixels(frame) &&
         (reinterpret_cast<std::intptr_t>(frame.bytes.data()) | pitch_of(frame)) % size == 0;
}

}  // namespace

PixelSupply::PixelSupply(const EncodedFrame& frame, const Units& units, SupplyRoom& room, Simd simd)
    : frame_(frame), converter_(units.converter()), simd_(simd) {
  if (units.converts() && can_be_read_in_place(frame)) {
    const auto size = static_cast<std::ptrdiff_t>(size_of(frame.type));
    stored_ = {frame.bytes.data(), frame.type, frame.shape, pitch_of(frame) / size};
  } else {
    decoder_.emplace(frame, room.stored, simd);
    stored_ = room.stored.view();
  }
  if (units.converts())
    converted_ = room.converted.reset(frame.shape, PixelType::int32,
                                      decoded_pitch(Codec::none, frame.shape.width));
  view_ = units.converts() ? room.converted.view() : stored_;
}

void PixelSupply::advance_to(int end_row) {
  constexpr int rows_at_once = 16;
  if (converted_.data == nullptr) {
    if (decoder_) decoder_->advance_to(end_row);
    return;
  }
  for (; rows_done_ < end_row; ++rows_done_) {
    if (decoder_ && rows_done_ % rows_at_once == 0)
      decoder_->advance_to(std::min(rows_done_ + rows_at_once, frame_.shape.height));
    std::int32_t* row = converted_.as<std::int32_t>().row(rows_done_);
    convert_row(converter_, stored_, rows_done_, row, simd_);
    if (frame_.mask)
      for_each_masked(*frame_.mask, frame_.shape, rows_done_,
                      [row](int x) { row[x] = masked_pixel; });
  }
}

bool PixelSupply::finish() {
  advance_to(frame_.shape.height);
  return !decoder_ || decoder_->finish();
}

bool PixelSupply::prepare_second_try() {
  rows_done_ = 0;
  return decoder_ && decoder_->prepare_second_try();
}

void PixelSupply::complete() {
  while (!finish()) {
    if (!prepare_second_try()) fail("{}", describe_damage(frame_));
  }
}

AnyImageView converted(const EncodedFrame& frame, const Units& units, SupplyRoom& room, Simd simd) {
  PixelSupply supply(frame, units, room, simd);
  supply.complete();
  return supply.view();
}

EncodedFrame without_pedestal(const EncodedFrame& frame, std::int32_t pedestal,
                              FrameBuffer& buffer) {
  if (frame.type == PixelType::float32) {
    std::vector<float> values(frame.shape.pixels());
    decode_to_rows(frame, std::as_writable_bytes(std::span(values)));
    for (float& value : values) value -= static_cast<float>(pedestal) * frame.counts_per_photon;
    return {.bytes = buffer.take_copy(std::as_bytes(std::span(values))),
            .shape = frame.shape,
            .type = frame.type,
            .counts_per_photon = frame.counts_per_photon};
  }
  SupplyRoom room;
  const Units units{
      .conversion = {.kind = Conversion::Kind::whole, .whole = {.pedestal = pedestal}}};
  const auto image = converted(frame, units, room).as<std::int32_t>();
  const std::span<std::byte> bytes = buffer.take(frame.shape.pixels() * sizeof(std::int32_t));
  decode_to_rows(plain_frame(image.data, frame.shape, Memory::host,
                             image.pitch * std::ptrdiff_t{sizeof(std::int32_t)}),
                 bytes);
  return {.bytes = bytes, .shape = frame.shape, .type = PixelType::int32};
}

EncodedFrame in_kev(const EncodedFrame& frame, const RawMaps& maps, float saturated,
                    FrameBuffer& buffer) {
  const std::size_t pixels = frame.shape.pixels();
  std::vector<std::uint16_t> raw(pixels);
  decode_to_rows(frame, std::as_writable_bytes(std::span(raw)));
  auto* energies = reinterpret_cast<float*>(buffer.take(pixels * sizeof(float)).data());
  for (std::size_t i = 0; i < pixels; ++i) {
    const std::size_t place = jungfrau::stage_of(raw[i]) * pixels + i;
    const jungfrau::Pixel pixel(raw[i], maps.pedestals[place], maps.gains[place]);
    energies[i] = pixel.is_saturated ? saturated : pixel.kev;
    if (!pixel.is_measured) energies[i] = NAN;
  }
  return plain_frame(energies, frame.shape);
}

}  // namespace braggart::cpu
