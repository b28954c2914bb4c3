#include <fmt/format.h>

#include "geometry/detector.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"
#include "support/runs.hpp"

namespace braggart::test {
namespace {

using Bytes = std::vector<std::byte>;

class ByteOffset : public EveryBackend {};
BRAGGART_ON_EVERY_BACKEND(ByteOffset);

Bytes bytes_of(std::initializer_list<int> values) {
  Bytes bytes;
  for (const int value : values) bytes.push_back(static_cast<std::byte>(value));
  return bytes;
}

/// Written out by hand, so that a small delta can take a long token.
void add_token(Bytes& stream, int length, std::int64_t delta) {
  const Bytes escapes = bytes_of({0x80, 0x00, 0x80, 0x00, 0x00, 0x00, 0x80});
  for (int i = 0; i < length / 2; ++i) stream.push_back(escapes[i]);
  for (int i = 0; i <= length / 2; ++i) stream.push_back(static_cast<std::byte>(delta >> (8 * i)));
}

OwnedFrame frame_of(Bytes stream, Shape shape) {
  return {.bytes = std::move(stream),
          .codec = Codec::byte_offset,
          .shape = shape,
          .type = PixelType::uint32};
}

std::optional<Pixels> expected_pixels(const OwnedFrame& frame) {
  return reference::decode_frame(frame.bytes, frame.shape);
}

/// Many of the payload's bytes look like escapes.
Bytes random_stream(Random& random, std::size_t tokens, double long_share) {
  Bytes stream;
  for (std::size_t i = 0; i < tokens; ++i) {
    const int length = random.chance(long_share) ? random.pick({3, 3, 7, 15}) : 1;
    std::int64_t delta = 0;
    for (int byte = 0; byte <= length / 2; ++byte)
      delta = delta << 8 | random.pick({0x80, 0, random.between(0, 255)});
    const bool is_escape = length < 15 && delta == std::int64_t{0x80} << (length / 2 * 8);
    add_token(stream, length, is_escape ? 1 : delta);
  }
  return stream;
}

TEST_P(ByteOffset, DecodesAKnownStream) {
  OwnedFrame frame =
      frame_of(bytes_of({0x00, 0x7F, 0x80, 0x80, 0xFF, 0xFF, 0x80, 0xFF, 0x7F}), {5, 1});
  frame.type = PixelType::int32;
  EXPECT_EQ(decode(frame.view()).values, (std::vector<std::int64_t>{0, 127, -1, -2, 32765}));
}

TEST_P(ByteOffset, EveryTokenLengthAtEveryOffset) {
  // The GPU's parts have 1024 bytes. Each gap brings the token one byte further into the next part.
  constexpr int offsets = 1024;
  for (const int length : {1, 3, 7, 15}) {
    const int gap = offsets + 1 - length;
    Bytes stream;
    Pixels expected({.width = gap + 1, .height = offsets});
    std::uint32_t value = 0;
    for (int y = 0; y < offsets; ++y) {
      for (int x = 0; x <= gap; ++x) {
        const std::int64_t delta = x < gap || length == 1 ? x % 5 - 2 : -0x7F80 + y % 2 * 0x80;
        add_token(stream, x < gap ? 1 : length, delta);
        expected(x, y) = value += static_cast<std::uint32_t>(delta);
      }
    }
    EXPECT_TRUE(same(decode(frame_of(stream, expected.shape).view()).values, expected.values))
        << length;
  }
}

TEST_P(ByteOffset, RandomStreams) {
  Random random(1);
  for (int round = 0; round < 100; ++round) {
    const Shape shape{.width = random.pick({1, 7, 33, 250, 1100}), .height = random.between(1, 12)};
    const OwnedFrame frame =
        frame_of(random_stream(random, shape.pixels(), random.pick({0.0, 0.01, 0.5, 1.0})), shape);
    ASSERT_TRUE(same(decode(frame.view()).values, expected_pixels(frame).value_or(Pixels()).values))
        << round;
  }
}

TEST_P(ByteOffset, StreamThatNeverShowsWhereItsTokensStart) {
  for (const int lead : {0, 1, 2}) {
    Bytes stream(lead, std::byte{1});
    stream.resize(lead + 3 * 30'000, std::byte{0x80});
    const OwnedFrame frame = frame_of(stream, {.width = 30'000 + lead, .height = 1});
    EXPECT_TRUE(same(decode(frame.view()).values, expected_pixels(frame).value_or(Pixels()).values))
        << lead;
  }
}

TEST_P(ByteOffset, EveryPixelTypeRoundTrips) {
  Random random(2);
  for (const PixelType type : every_pixel_type) {
    Pixels pixels = random.poisson({.width = 301, .height = 9}, 3);
    const std::int64_t low = limits_of(type).low;
    const std::int64_t high = limits_of(type).high;
    for (std::int64_t& value : pixels.values) {
      if (random.chance(0.01)) value = random.pick({low, high, random.between(low, high)});
    }
    EXPECT_TRUE(same(decode(encode(pixels, type, Codec::byte_offset).view()).values, pixels.values))
        << name_of(type);
  }
}

TEST_P(ByteOffset, DeltaOfMinusTwoToThe31AsCbflibWritesIt) {
  Bytes stream;
  add_token(stream, 7, 0x80000000);
  stream.resize(stream.size() + 19, std::byte{1});
  const Pixels pixels = decode(frame_of(stream, {.width = 20, .height = 1}).view());
  EXPECT_EQ(pixels(0, 0), 0x80000000);
  EXPECT_EQ(pixels(19, 0), 0x80000000 + 19);
}

TEST_P(ByteOffset, SaysWhereAStreamEnds) {
  const auto decoding = [&](const Bytes& stream) {
    return [this, stream] {
      std::ignore = decode(frame_of(stream, {.width = 2, .height = 2}).view());
    };
  };
  EXPECT_TRUE(fails_with(decoding({}), "ends after 0 of 4 pixels"));
  EXPECT_TRUE(fails_with(decoding(bytes_of({1, 2, 3})), "ends after 3 of 4 pixels"));
  EXPECT_TRUE(fails_with(decoding(bytes_of({1, 2, 3, 0x80, 1})), "ends after 3 of 4 pixels"));
  EXPECT_TRUE(fails_with(decoding(bytes_of({1, 2, 3, 4, 0x80})), "goes on for 1 bytes"));
  EXPECT_TRUE(fails_with(decoding(Bytes(5000)), "goes on for 4996 bytes"));
}

void damage(Bytes& stream, Random& random) {
  const auto at = stream.begin() + random.between<std::ptrdiff_t>(0, std::ssize(stream) - 1);
  switch (random.between(0, 4)) {
    case 0: stream.erase(at, stream.end()); break;
    case 1: stream.erase(at); break;
    case 2: stream.insert(at, std::byte{0x80}); break;
    case 3: *at = std::byte{0x80}; break;
    default: *at = static_cast<std::byte>(random.between(0, 255));
  }
}

TEST_P(ByteOffset, DamagedStreamsGetTheReferenceVerdict) {
  Random random(3);
  int accepted = 0;
  constexpr int rounds = 300;
  for (int round = 0; round < rounds; ++round) {
    const Shape shape{.width = random.between(1, 400), .height = random.between(1, 8)};
    OwnedFrame frame =
        frame_of(random_stream(random, shape.pixels(), random.pick({0.01, 0.3, 1.0})), shape);
    damage(frame.bytes, random);
    if (const std::optional<Pixels> expected = expected_pixels(frame)) {
      ++accepted;
      ASSERT_TRUE(same(decode(frame.view()).values, expected->values)) << round;
      continue;
    }
    const std::size_t whole = reference::decode_byte_offset(frame.bytes, true).values.size();
    const std::string cause = whole < shape.pixels()
                                  ? fmt::format("after {} of {} pixels", whole, shape.pixels())
                                  : "goes on";
    ASSERT_TRUE(fails_with([&] { std::ignore = decode(frame.view()); }, cause)) << round;
  }
  EXPECT_GT(accepted, rounds / 10);
  EXPECT_LT(accepted, rounds * 9 / 10);
}

TEST_P(ByteOffset, DamageCostsOneFrameOfABatch) {
  Random random(4);
  Pixels pixels = random.poisson({.width = 200, .height = 50}, 2);
  random.add_spots(pixels, 20, 1e5);
  const Plan plan = plan_for(plain_detector(pixels.shape, PixelType::int32));
  for (const Codec codec : {Codec::byte_offset, Codec::none}) {
    const OwnedFrame whole = encode(pixels, PixelType::int32, codec);
    OwnedFrame cut = whole;
    cut.bytes.resize(cut.bytes.size() / 2);
    StageTimes times;
    const auto results =
        engine().find(std::vector{whole.view(), cut.view(), whole.view()}, plan, times);
    EXPECT_GT(results[0].components.size(), 10);
    EXPECT_NE(results[1].error.find("of 10000 pixels"), std::string::npos);
    EXPECT_TRUE(results[2] == results[0]);
  }
}

}  // namespace
}  // namespace braggart::test
