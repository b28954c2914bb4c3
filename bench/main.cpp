#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <thread>

#include "../cli/process.hpp"
#include "finder.hpp"
#include "frames.hpp"
#include "hits.hpp"
#include "index.hpp"
#include "limits.hpp"
#include "pipeline.hpp"
#include "pipeline/devices.hpp"
#include "serial.hpp"
#include "stages.hpp"
#include "stream.hpp"

namespace braggart::bench {
namespace {

struct Options {
  std::string data;
  Execution execution;
  std::vector<std::string> frames;
  std::string folder;
  int stills = 0;
  int sweep = 0;
  std::vector<int> batches{0};
  std::vector<int> bits{16, 32};
  std::vector<int> kernels;
  std::vector<std::string> algorithms{"dispersion", "dispersion_extended", "adaptive",
                                      "peakfinder8"};
  bool chunks = false;
  bool pipeline = false;
  bool serial = false;
  bool hits = false;
  bool index = false;
  std::string finder;
  std::vector<std::string> floor;
  std::size_t frame_bytes = 1 << 20;
  std::string stream;
  double seconds = 60;
};

Sample sample_named(const std::string& name, const std::filesystem::path& images) {
  if (name == "P6") return p6(images);
  if (name == "E16") return e16(images);
  if (name == "B16") return bright16(images);
  if (name == "H16") return h16(p6(images));
  static const Sample thinned = t16(h16(p6(images)));
  return name == "T16" ? thinned : on_high_background(thinned);
}

Machine measure_limits(Engine& engine, bool is_gpu) {
  constexpr double giga = 1e9;
  const int threads = is_gpu ? static_cast<int>(std::thread::hardware_concurrency()) : 1;
  fmt::print("file read {:.1f} GB/s on {} threads; ", file_read_rate(threads) / giga, threads);
#ifdef BRAGGART_HAS_CUDA
  if (is_gpu) {
    const GpuLimits limits = gpu_limits();
    fmt::print("upload {:.1f} GB/s; memory read {:.0f} GB/s\n", limits.upload / giga,
               limits.memory_read / giga);
    return {.engine = engine,
            .is_gpu = true,
            .memory_read = limits.memory_read,
            .upload = limits.upload};
  }
#endif
  const double rate = memory_read_rate();
  fmt::print("memory read {:.1f} GB/s\n", rate / giga);
  return {.engine = engine, .memory_read = rate};
}

void run(const Options& options) {
  if (options.pipeline || options.serial) cli::use_few_gpu_queues();  // as the program does
#ifdef BRAGGART_HAS_CUDA
  if (!options.finder.empty()) {
    time_finder(options.finder);
    return;
  }
  if (!options.floor.empty()) {
    const Floor floor = gpu_floor(options.floor, options.frame_bytes);
    fmt::print("{} {}\n", floor.frames_a_second, floor.threads);
    return;
  }
#endif
  if (options.hits) {
    time_hits(std::filesystem::path(options.data) / "hits", options.execution);
    return;
  }
  if (options.index) {
    time_index(std::filesystem::path(options.data) / "indexing", options.execution);
    return;
  }
  const std::filesystem::path images = std::filesystem::path(options.data) / "images";
  if (!options.stream.empty()) {
    time_streams(options.stream, images, options.execution, options.seconds);
    return;
  }
  if (!options.folder.empty()) {
    const Sample sample = sample_named(options.frames.at(0), images);
    write_files(sample, options.folder, options.stills, options.sweep);
    if (options.chunks) write_chunks(sample, options.folder);
    return;
  }
  const Devices devices({.device = options.execution.device, .time_gpu_stages = true}, 1);
  const std::unique_ptr<Engine> engine = devices.make_engine(0);
  fmt::print("{}\n", devices.description());
  const Machine machine = measure_limits(*engine, options.execution.device.starts_with("cuda"));
  std::vector algorithms{Algorithm::dispersion, Algorithm::dispersion_extended, Algorithm::adaptive,
                         Algorithm::peakfinder8};
  std::erase_if(algorithms, [&](Algorithm algorithm) {
    return std::ranges::count(options.algorithms, name_of(algorithm)) == 0;
  });
  if (options.serial) {
    time_serial(machine, std::filesystem::path(options.data) / "serial/frames", options.execution,
                algorithms);
    return;
  }
  (options.pipeline ? print_pipeline_heading : print_heading)();
  for (const std::string& name : options.frames) {
    const Sample sample = sample_named(name, images);
    for (const int bits : options.bits) {
      const PixelType type = bits == 16 ? PixelType::uint16 : PixelType::uint32;
      if (options.pipeline) {
        time_pipeline(machine, options.execution, options.batches, as_unsigned(sample, type), type,
                      algorithms);
      } else if (name != "P6") {
        time_stages(machine, as_unsigned(sample, type), type, Codec::bitshuffle_lz4, algorithms,
                    options.kernels);
      }
    }
    if (!options.pipeline)
      time_stages(machine, sample, PixelType::int32, Codec::byte_offset, algorithms,
                  options.kernels);
  }
}

}  // namespace
}  // namespace braggart::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> all{"P6", "E16", "T16", "H16", "B16", "T16+20000"};
  braggart::bench::Options options{.execution = {.device = "cpu"}, .frames = all};
  CLI::App program("Times each stage, or writes frames for bench/run.py.");
  program.add_option("--data", options.data, "The folder of real data")->required();
  program.add_option("--device", options.execution.device, "As for braggart find");
  program.add_option("--threads", options.execution.threads, "Likewise");
  program.add_option("--batch", options.batches, "Likewise; several to compare them");
  program.add_option("--bits", options.bits, "Of the bitshuffled pixels")
      ->check(CLI::IsMember({16, 32}));
  program.add_option("--algorithms", options.algorithms, "Which to time")
      ->check(CLI::IsMember(options.algorithms));
  program.add_option("--kernel-sizes", options.kernels, "Time the stages with these sizes too");
  program.add_flag("--pipeline", options.pipeline, "Time all stages together, on a GPU");
  program.add_flag("--serial", options.serial, "Time floats and raw Jungfrau frames instead");
  program.add_flag("--hits", options.hits, "Time the clustering of hits instead");
  program.add_flag("--index", options.index, "Time the search for lattices instead");
  program.add_option("--finder", options.finder,
                     "Time a Finder on this CBF, for bench/bindings.py");
  program.add_option("--floor", options.floor, "Time only reading and uploading these files");
  program.add_option("--frame-bytes", options.frame_bytes, "Size of a frame in a lone file")
      ->check(CLI::PositiveNumber);
  program.add_option("--stream", options.stream, "Time this braggart program on a stream");
  program.add_option("--seconds", options.seconds, "Of the longest stream")
      ->check(CLI::Range(1, 3600));
  program.add_option("--frames", options.frames, "Which frames")->check(CLI::IsMember(all));
  program.add_option("--write", options.folder, "Write the first of the frames here, as CBF files");
  program.add_option("--stills", options.stills, "How many copies to write");
  program.add_option("--sweep", options.sweep, "How many frames of a sweep to write");
  program.add_flag("--chunks", options.chunks, "Write it as bitshuffle-LZ4 too");
  CLI11_PARSE(program, argc, argv);
  braggart::bench::run(options);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
