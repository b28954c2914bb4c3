#include "core/engine.hpp"

#include "core/bitshuffle.hpp"
#include "core/byte_offset.hpp"
#include "core/fail.hpp"

namespace braggart {

StageTimes& StageTimes::operator+=(const StageTimes& other) {
  for (const auto stage :
       {&StageTimes::read, &StageTimes::upload, &StageTimes::decode, &StageTimes::threshold,
        &StageTimes::label, &StageTimes::download, &StageTimes::join, &StageTimes::write}) {
    this->*stage += other.*stage;
  }
  return *this;
}

std::string describe_damage(const EncodedFrame& frame) {
  const std::size_t pixels = frame.shape.pixels();
  if (frame.codec == Codec::byte_offset) return byte_offset::describe_misfit(frame.bytes, pixels);
  if (frame.codec == Codec::bitshuffle_lz4) return bitshuffle::describe_damage(frame);
  const std::size_t expected = pixels * size_of(frame.type);
  if (frame.bytes.size() < expected) {
    return fmt::format("the data ends after {} of {} pixels",
                       frame.bytes.size() / size_of(frame.type), pixels);
  }
  return fmt::format("the data goes on for {} bytes after the last of {} pixels",
                     frame.bytes.size() - expected, pixels);
}

Bitmap masked_by(const Plan& plan, Bitmap strong) {
  const BitmapTarget bits = strong.target();
  if (bits.shape != plan.layout().bitmap) fail("the bitmap does not have the frame's layout");
  const std::vector<Word>& usable = plan.mask->usable.words();
  for (std::size_t i = 0; i < usable.size(); ++i) bits.data[i] &= usable[i];
  return strong;
}

}  // namespace braggart
