/// The options of `braggart find`.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "braggart/find.hpp"

namespace braggart::cli {

struct FindOptions {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string mask;
  bool json = false;
  bool timings = false;
  SourceOptions source;
  Settings settings;
  Execution execution;
};

void add_options(CLI::App& parser, FindOptions& options);

}  // namespace braggart::cli
