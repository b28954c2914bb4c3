// Any bytes as a CBF file: the reader must refuse them with an Error, or else every instruction set
// must decode them as the reference does. scripts/fuzz runs this.

#include "read/cbf.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <string>

#include "braggart/error.hpp"
#include "core/descriptor.hpp"
#include "core/engine.hpp"
#include "cpu/backend.hpp"
#include "support/reference.hpp"

namespace braggart::test {
namespace {

/// A header may promise a frame of gigabytes, which is within our limits but not the fuzzer's.
class ModestMemory final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes > 1 << 22) throw Error("too large to be worth fuzzing");
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

/// Empty if the frame must be refused.
std::vector<std::byte> expected_bytes(const EncodedFrame& frame) {
  if (frame.codec == Codec::none) {
    return holds_plain_pixels(frame) ? std::vector(frame.bytes.begin(), frame.bytes.end())
                                     : std::vector<std::byte>();
  }
  const std::optional<Pixels> pixels = reference::decode_frame(frame.bytes, frame.shape);
  return pixels ? encode(*pixels, frame.type).bytes : std::vector<std::byte>();
}

std::vector<std::byte> decoded_bytes(Engine& engine, const EncodedFrame& frame) {
  try {
    Image image;
    engine.decode(frame, rows_in(image, frame));
    return encode(pixels_of(image.view()), frame.type).bytes;
  } catch (const Error&) {
    return {};
  }
}

void check(const std::string& path) {
  ModestMemory memory;
  FrameBuffer buffer(&memory);
  const Frame frame = cbf::read(*open_input(path), buffer, false);
  // An exact copy, so that a read past the end is seen.
  const std::vector<std::byte> bytes(frame.data.bytes.begin(), frame.data.bytes.end());
  EncodedFrame data = frame.data;
  data.bytes = bytes;
  const std::vector<std::byte> expected = expected_bytes(data);
  for (const cpu::Simd simd : cpu::available_simd()) {
    if (decoded_bytes(*cpu::make_engine(simd), data) != expected) std::abort();
  }
  // Whatever the header has put into the detector must be safe to use.
  const Settings settings{.d_min = has_geometry(*frame.header.detector) ? std::optional(2.0)
                                                                        : std::nullopt};
  StageTimes times;
  cpu::make_engine(cpu::available_simd().front())
      ->find({&data, 1}, Planner(settings).plan(frame.header.detector), times);
}

}  // namespace
}  // namespace braggart::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const braggart::Descriptor file(memfd_create("frame", 0));
  if (write(file.get(), bytes, size) < 0) std::abort();
  try {
    braggart::test::check("/proc/self/fd/" + std::to_string(file.get()));
  } catch (const braggart::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a good outcome
  }
  return 0;
}
