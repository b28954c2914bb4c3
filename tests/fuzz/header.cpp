// Any bytes as an SMV, TIFF, MRC or EDF file, or as an acquisition of the SLS receiver: the reader
// must refuse them with an Error, or else give frames that are safe to use. scripts/fuzz runs this.

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "base/descriptor.hpp"
#include "braggart/error.hpp"
#include "cpu/backend.hpp"
#include "files/any_file.hpp"
#include "formats/edf/reader.hpp"
#include "formats/mrc/reader.hpp"
#include "formats/sls/port.hpp"
#include "formats/smv/reader.hpp"
#include "formats/tiff/reader.hpp"
#include "spots/engine.hpp"
#include "support/modest_memory.hpp"

namespace braggart::test {
namespace {

constexpr std::size_t most_frames = 4;
constexpr std::string_view acquisition_mark = "SLS:";

void find_spots_in(const Frame& frame) {
  const auto detector = Planner({}).amend(frame.header.detector);
  const Settings settings{.d_min = has_geometry(*detector) ? std::optional(2.0) : std::nullopt};
  StageTimes times;
  cpu::make_engine(cpu::available_simd().front())
      ->find({&frame.data, 1}, Planner(settings).plan(detector), times);
}

template <class Function>
void allow_refusal(const Function& function) try {
  function();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a good outcome
}

/// Passes on the last few frames of a file that can be read.
void read_frames(const std::string& path, void (*use)(const Frame&)) {
  ModestMemory memory;
  FrameBuffer buffer(&memory);
  const StackReader reader({});
  allow_refusal([&] {
    const std::shared_ptr<const Stack> stack = reader.open(path);
    const std::size_t size = stack ? stack->size() : 1;
    for (std::size_t index = size - std::min(size, most_frames); index < size; ++index)
      allow_refusal([&] { use(reader.read(path, index, buffer)); });
  });
}

void check_file(std::string_view bytes) {
  const Descriptor file(memfd_create("frame", 0));
  if (write(file.get(), bytes.data(), bytes.size()) < 0) std::abort();
  read_frames("/proc/self/fd/" + std::to_string(file.get()), find_spots_in);
}

/// `bytes` are a master file and a zero. Then each record has a byte for its port and its file, and
/// its header. Its pixels, which are those of half a module, are a hole in the file.
void check_acquisition(std::string_view bytes) {
  constexpr std::size_t header_size = sizeof(sls::RecordHeader);
  constexpr std::size_t pixel_bytes = 1 << 19;
  std::string folder = std::filesystem::temp_directory_path() / "braggart-fuzz-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) std::abort();
  const std::string_view master = bytes.substr(0, bytes.find('\0'));
  std::ofstream(folder + "/x_master_0.json") << master;
  for (std::size_t at = master.size() + 1; at + header_size < bytes.size(); at += 1 + header_size) {
    const std::string file =
        fmt::format("{}/x_d{}_f{}_0.raw", folder, bytes[at] & 3, (bytes[at] >> 2) & 1);
    std::ofstream(file, std::ios::app) << bytes.substr(at + 1, header_size);
    std::filesystem::resize_file(file, std::filesystem::file_size(file) + pixel_bytes);
  }
  read_frames(folder + "/x_master_0.json", [](const Frame& frame) {
    if (frame.data.bytes.size() != 2 * frame.header.detector->shape.pixels()) std::abort();
  });
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace braggart::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace braggart;
  const std::string_view text(reinterpret_cast<const char*>(bytes), size);
  if (text.starts_with(test::acquisition_mark)) {
    test::check_acquisition(text.substr(test::acquisition_mark.size()));
  } else if (smv::is_start(text) || tiff::is_start(text) || mrc::is_start(text) ||
             edf::is_start(text)) {
    test::check_file(text);
  } else {
    return -1;
  }
  return 0;
}
