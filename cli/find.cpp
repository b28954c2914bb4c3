#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "commands.hpp"
#include "files.hpp"
#include "find_options.hpp"
#include "report.hpp"
#include "terminal.hpp"

namespace braggart::cli {
namespace {

struct JsonPrinter final : Sink {
  [[nodiscard]] Needs needs() const override {
    return {.metrics = true, .profile = Need::if_possible};
  }
  void on_frame(const FrameRecord& record) override { print(to_json(record) + '\n'); }
};

struct FirstDetector final : Sink {
  std::shared_ptr<const Detector> detector;
  void on_frame(const FrameRecord& record) override {
    if (!detector) detector = record.header.detector;
  }
};

std::vector<std::string> files_written(const FindOptions& options) {
  std::vector<std::string> files = options.outputs;
  for (const std::string& file : {options.profile, options.hot_mask}) {
    if (!file.empty()) files.push_back(file);
  }
  return files;
}

Status run(FindOptions& options) {
  validate(options.settings);
  std::vector<std::string> inputs = options.inputs;
  inputs.insert(inputs.end(), {options.mask, options.geometry});
  check_outputs(files_written(options), inputs);
  options.execution.time_gpu_stages = options.timings;
  options.execution.stop = catch_interrupts();
  std::vector<std::unique_ptr<Sink>> writers;
  writers.reserve(options.outputs.size() + 1);
  for (const std::string& output : options.outputs)
    writers.push_back(open_writer(output, options.writer));
  if (options.json) writers.push_back(std::make_unique<JsonPrinter>());
  const bool wants_summary = writers.empty();
  if (!options.profile.empty()) writers.push_back(open_profile_writer(options.profile));
  if (!options.hot_mask.empty()) writers.push_back(open_hot_mask_writer(options.hot_mask));
  options.source.not_frames = files_written(options);
  options.source.not_frames.push_back(options.mask);
  const std::unique_ptr<Source> source = open_source(options.inputs, options.source);
  if (!options.mask.empty())
    options.settings.mask = std::make_shared<Mask>(read_mask(options.mask));
  if (!options.geometry.empty())
    options.settings.calibration =
        std::make_shared<Calibration>(read_calibration(options.geometry));

  Console console(source->size(), !options.json || isatty(STDOUT_FILENO) == 0);
  FirstDetector first;
  std::vector<Sink*> sinks{&console, &first};
  for (const auto& writer : writers) sinks.push_back(writer.get());
  const Summary summary = find(*source, options.settings, sinks, options.execution);

  if (wants_summary) print(format_summary(summary, options.settings, *first.detector));
  if (options.timings) std::cerr << format_timings(summary);
  if (summary.failed_frames > 0)
    complain(
        fmt::format("{} of {} frames could not be used", summary.failed_frames, summary.frames));
  if (summary.frames < source->size())
    complain(fmt::format("stopped after {} of {} frames", summary.frames, source->size()));
  return summary.frames - summary.failed_frames == source->size() ? Status::done
                                                                  : Status::incomplete;
}

}  // namespace

Command add_find(CLI::App& program) {
  CLI::App* parser = program.add_subcommand("find", "Find the spots of frames");
  const auto options = std::make_shared<FindOptions>();
  add_options(*parser, *options);
  return {.parser = parser, .run = [options] { return run(*options); }};
}

}  // namespace braggart::cli
