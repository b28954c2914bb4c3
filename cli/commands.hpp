/// The subcommands. Each adds itself to the command line, and runs once that is parsed.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include "status.hpp"

namespace braggart::cli {

struct Command {
  CLI::App* parser = nullptr;
  std::function<Status()> run;
};

Command add_find(CLI::App& program);
Command add_show(CLI::App& program);
Command add_cluster(CLI::App& program);
Command add_info(CLI::App& program);
Command add_simulate(CLI::App& program);
Command add_replay(CLI::App& program);

}  // namespace braggart::cli
