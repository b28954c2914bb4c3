#include "commands/find.hpp"

#include <sys/stat.h>

#include <iostream>

#include "command.hpp"
#include "commands/outputs.hpp"
#include "formats/frame_keys.hpp"
#include "launcher.hpp"
#include "options/find.hpp"
#include "process.hpp"
#include "signals.hpp"
#include "terminal.hpp"

namespace braggart::cli {
namespace {

using options::FindRequest;

struct JsonPrinter final : Sink {
  [[nodiscard]] bool fails_alone() const override { return true; }
  [[nodiscard]] Needs needs() const override { return needs_of_every_key; }
  void on_frame(const FrameRecord& record) override { print(to_json(record) + '\n'); }
};

bool prints_summary(const FindRequest& request) {
  const bool has_only_records = request.prints_records && request.outputs.empty();
  return !request.is_quiet && !request.inputs_are_spots && !has_only_records;
}

/// Whether standard output takes the records, or is one of the output files under another name.
bool is_standard_output_taken(const FindRequest& request) {
  struct stat own{};
  const auto is_own = [&](const commands::OutputFile& file) {
    struct stat other{};
    return stat(file.name.c_str(), &other) == 0 && other.st_dev == own.st_dev &&
           other.st_ino == own.st_ino;
  };
  return request.prints_records || (fstat(STDOUT_FILENO, &own) == 0 &&
                                    std::ranges::any_of(commands::output_files(request), is_own));
}

/// Throws if the grid had no room for the frames.
void print_report(const commands::RunReport& report, const FindRequest& request, int descriptor) {
  if (prints_summary(request)) print(format_summary(report, request.settings), descriptor);
  if (report.indexing) {
    const std::string lattices = commands::format_indexing(*report.indexing);
    // The records have the lattices of stills only.
    if (!request.prints_records || !report.indexing->sweeps.empty()) print(lattices, descriptor);
  }
  if (request.prints_timings) std::cerr << commands::format_timings(report.summary);
  if (report.scan) {
    const std::string crystals =
        commands::format_crystals(report.scan->grid(), report.scan->crystals());
    if (!request.prints_records || request.centring_file.empty()) print(crystals, descriptor);
  }
  if (!commands::is_streamed(request)) tell_of_failed_frames(report.summary);
}

Status find(FindRequest& request, Given given, Ranks* ranks) {
  const bool is_live = commands::is_streamed(request) || request.follow;
  if (is_live && ranks != nullptr)
    throw SettingError("ranks cannot share a stream or --follow; see --no-mpi");
  commands::check(request, given, {.hits = prints_summary(request)});
  commands::complete(request);
  request.writer.growing_jsonl = ranks == nullptr;
  request.execution.stop = catch_interrupts();

  const bool has_files = !commands::is_streamed(request) && !request.inputs_are_spots;
  const std::unique_ptr<Source> frames = has_files ? commands::open_frames(request) : nullptr;
  Console console(frames ? frames->size() : 0,
                  !is_live && has_files && (!request.prints_records || isatty(STDOUT_FILENO) == 0));
  JsonPrinter printer;
  const int descriptor = is_standard_output_taken(request) ? STDERR_FILENO : STDOUT_FILENO;
  commands::FrontEnd front{
      .sinks = {&console},
      .on_report =
          [&](const commands::RunReport& report) { print_report(report, request, descriptor); },
      .tell = [](const std::string& line, bool /*is_trouble*/) { complain(line); },
      .stop = interrupt};
  if (request.prints_records) front.sinks.push_back(&printer);
  const auto status_of = [](bool is_whole) { return is_whole ? Status::done : Status::incomplete; };
  if (frames) return status_of(find_in_files(request, *frames, front, ranks));
  if (request.inputs_are_spots) return status_of(index_stored_spots(request, front));
  keep_freed_memory();
  return status_of(find_in_stream(request, front));
}

}  // namespace

Command find_command() {
  const auto request = std::make_shared<FindRequest>();
  const auto run = [request](Given given) {
    if (!request->use_mpi || launched_ranks() <= 1) return find(*request, given, nullptr);
    return run_as_rank([&](Ranks& ranks) { return find(*request, given, &ranks); });
  };
  return {.name = "find",
          .description = "Find the spots of frames, and index them",
          .operands = {.help = Operands().help + "; or a stream (tcp://host:port)",
                       .words = &request->inputs},
          .table = find_options(*request),
          .run = run};
}

Command index_command() {
  const auto request = std::make_shared<FindRequest>();
  request->inputs_are_spots = true;
  return {
      .name = "index",
      .description = "Find the lattices of spots that were found earlier, without their images",
      .operands = {.help = "A DIALS .expt file with its .refl file, or a .h5 file of braggart's",
                   .words = &request->inputs},
      .table = index_options(*request),
      .run = [request](Given given) { return find(*request, given, nullptr); }};
}

}  // namespace braggart::cli
