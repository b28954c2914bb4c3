#include "braggart/stream.hpp"
#include "commands.hpp"
#include "find_options.hpp"
#include "option_group.hpp"
#include "terminal.hpp"

namespace braggart::cli {
namespace {

struct Options {
  std::vector<std::string> inputs;
  std::string address;
  SourceOptions source;
  ReplayOptions replay{.on_bound = [](const std::string& bound) { print(bound + '\n'); },
                       .warn = complain};
};

Status run(const Options& options) {
  const ReplaySummary summary =
      replay(*open_source(options.inputs, options.source), options.address, options.replay);
  print(fmt::format("{} frames in {} series, {:.1f} frames/s ({:.3f} s)\n", summary.frames,
                    summary.series, static_cast<double>(summary.frames) / summary.seconds,
                    summary.seconds));
  return summary.failed_frames == 0 ? Status::done : Status::incomplete;
}

}  // namespace

Command add_replay(CLI::App& program) {
  CLI::App* parser = program.add_subcommand("replay", "Play frames as a DECTRIS detector's stream");
  const auto options = std::make_shared<Options>();
  add_inputs(*parser, options->inputs);
  Group group(*parser, "Stream");
  group
      .value("--bind", "ADDRESS", options->address,
             "Such as tcp://127.0.0.1:31001; * for any free port")
      ->required();
  group.value("--stream-version", "1|2", options->replay.stream_version, "Of the messages (2)");
  group.value("--rate", "HZ", options->replay.rate, "Frames a second (as fast as they are taken)");
  group.value("--repeat", "N", options->replay.repeat, "Make each series N times as long (1)");
  add_reading({*parser, "Input"}, options->source);
  return {.parser = parser, .run = [options] { return run(*options); }};
}

}  // namespace braggart::cli
