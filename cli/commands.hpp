/// The subcommands. Each adds itself to the command line, and runs once that is parsed.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <functional>

namespace braggart::cli {

enum class Status : std::uint8_t { done = 0, failed = 1, wrong_usage = 2, incomplete = 3 };

struct Command {
  CLI::App* parser = nullptr;
  std::function<Status()> run;
};

Command add_find(CLI::App& program);
Command add_cluster(CLI::App& program);
Command add_info(CLI::App& program);
Command add_simulate(CLI::App& program);

}  // namespace braggart::cli
