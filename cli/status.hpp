/// How a program ends.
#pragma once

#include <cstdint>
#include <functional>

namespace braggart::cli {

enum class Status : std::uint8_t { done = 0, failed = 1, wrong_usage = 2, incomplete = 3 };

/// Turns what `run` throws into a message and a status.
Status reporting(const std::function<Status()>& run);

/// The same, for the whole of a program.
int run_program(const std::function<Status()>& run);

}  // namespace braggart::cli
