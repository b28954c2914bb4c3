#include "frame/encoded.hpp"

#include "base/fail.hpp"
#include "frame/bitshuffle.hpp"
#include "frame/byte_offset.hpp"
#include "frame/frame_bits.hpp"
#include "frame/image.hpp"

namespace braggart {

std::string describe_damage(const EncodedFrame& frame) {
  const std::size_t pixels = frame.shape.pixels();
  if (frame.codec == Codec::byte_offset) {
    const bool fits = byte_offset::measure(frame.bytes, pixels, byte_offset::Dialect::standard) ==
                      byte_offset::Extent{.pixels = pixels, .bytes = frame.bytes.size()};
    return fits ? "the data does not match its Content-MD5"
                : byte_offset::describe_misfit(frame.bytes, pixels);
  }
  if (frame.codec == Codec::bitshuffle_lz4) return bitshuffle::describe_damage(frame);
  const std::size_t expected = pixels * size_of(frame.type);
  if (frame.bytes.size() < expected) {
    return fmt::format("the data ends after {} of {} pixels",
                       frame.bytes.size() / size_of(frame.type), pixels);
  }
  return fmt::format("the data goes on for {} bytes after the last of {} pixels",
                     frame.bytes.size() - expected, pixels);
}

void check_frame(const EncodedFrame& frame, const Detector& detector) {
  const Shape shape = checked_shape(frame.shape.width, frame.shape.height);
  if (shape != detector.shape)
    fail<SettingError>("the frame is {} x {}, and the detector {} x {}", shape.width, shape.height,
                       detector.shape.width, detector.shape.height);
  if (pitch_of(frame) < row_bytes_of(frame) || pitch_of(frame) > INT32_MAX ||
      (frame.codec != Codec::none && frame.pitch != 0))
    fail<SettingError>("a frame's pitch is 0, or for plain pixels from a row's bytes to 2 GiB");
  if (frame.type == PixelType::float32 && frame.codec == Codec::byte_offset)
    fail<SettingError>("byte-offset data holds integers, not floats");
  if (frame.mask && frame.mask->size() != FrameBits::bytes_of(shape).pixels())
    fail<SettingError>("a frame's own mask must have a bit for each pixel, in whole bytes a row");
  check_range("a frame's counts_per_photon", frame.counts_per_photon, 1e-13, 1e13);
}

}  // namespace braggart
