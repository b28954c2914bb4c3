#include "braggart/system.hpp"
#include "commands.hpp"
#include "find_options.hpp"
#include "option_group.hpp"

namespace braggart::cli {
namespace {

Status run(std::span<char* const> arguments) {
  CLI::App program(
      "Finds Bragg spots in X-ray detector frames and clusters hits, on GPUs and CPUs.",
      "braggart");
  program.set_version_flag("--version", "braggart " + std::string(version()));
  program.require_subcommand(0, 1);
  const auto commands = {add_find(program), add_show(program),     add_cluster(program),
                         add_info(program), add_simulate(program), add_replay(program)};
  if (!parse(program, join_lists(arguments))) return Status::done;
  for (const Command& command : commands) {
    if (command.parser->parsed()) return command.run();
  }
  throw SettingError(
      "name a subcommand: find, show, cluster, info, simulate or replay; see --help");
}

}  // namespace
}  // namespace braggart::cli

int main(int argc, char** argv) {
  return braggart::cli::run_program(
      [&] { return braggart::cli::run(std::span(argv, argc).subspan(1)); });
}
