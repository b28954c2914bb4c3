/// The options of `braggart find`.
#pragma once

#include <CLI/CLI.hpp>
#include <span>
#include <string>
#include <vector>

#include "braggart/find.hpp"

namespace braggart::cli {

struct FindOptions {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string mask;
  std::string geometry;
  std::string profile;
  std::string hot_mask;
  bool json = false;
  bool timings = false;
  SourceOptions source;
  WriterOptions writer;
  Settings settings;
  Execution execution;
};

/// Makes one word of each --mask-* option and the numbers after it. CLI11 cannot tell where a list
/// of any length ends and an input begins.
std::vector<std::string> join_lists(std::span<char* const> words);

void add_options(CLI::App& parser, FindOptions& options);

}  // namespace braggart::cli
