#include <algorithm>
#include <csignal>
#include <new>
#include <tuple>

#include "braggart/error.hpp"
#include "braggart/system.hpp"
#include "commands.hpp"
#include "find_options.hpp"
#include "terminal.hpp"

namespace braggart::cli {
namespace {

Status run(int argc, char** argv) {
  CLI::App program(
      "Finds Bragg spots in X-ray detector frames and clusters hits, on GPUs and CPUs.",
      "braggart");
  program.set_version_flag("--version", "braggart " + std::string(version()));
  program.require_subcommand(0, 1);
  program.get_formatter()->column_width(32);
  const auto commands = {add_find(program), add_cluster(program), add_info(program),
                         add_simulate(program)};
  try {
    std::vector<std::string> words = join_lists(std::span(argv, argc).subspan(1));
    std::ranges::reverse(words);  // as CLI11 wants them
    program.parse(words);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return Status::done;
  } catch (const CLI::ParseError& error) {
    throw SettingError(std::string(error.what()) + "; see --help");
  }
  for (const Command& command : commands) {
    if (command.parser->parsed()) return command.run();
  }
  throw SettingError("name a subcommand: find, cluster, info or simulate; see --help");
}

Status run_and_report(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const SettingError& error) {
    complain(error.what());
    return Status::wrong_usage;
  } catch (const std::bad_alloc&) {
    complain("out of memory; fewer --threads need less");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return Status::failed;
}

}  // namespace
}  // namespace braggart::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): if even reporting fails
  // As failed writes, a closed pipe and a file size limit leave time to remove temporary files.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
  return static_cast<int>(braggart::cli::run_and_report(argc, argv));
}
