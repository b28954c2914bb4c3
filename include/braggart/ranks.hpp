/// \file
/// One run shared among processes, such as the ranks of an MPI job.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "braggart/find.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// A process's place among others.
struct Rank {
  int index = 0;  ///< The process's own number, from 0.
  int count = 1;  ///< The number of processes.
};

/// How the processes reach each other. All run the same build of braggart. Only the thread that
/// calls find() uses it.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  /// Gives this process's place among all those of the job.
  [[nodiscard]] virtual Rank in_job() const = 0;

  /// Gives its place among those that share this machine's cores and GPUs.
  [[nodiscard]] virtual Rank on_node() const = 0;

  /// Sends a message, and waits until that rank has begun to receive it. Messages to one rank keep
  /// their order.
  virtual void send(int to, std::span<const std::byte> message) = 0;

  /// Waits for the next message from that rank.
  virtual std::vector<std::byte> receive(int from) = 0;
};

/// Shares find() among the ranks, each of which calls this with the same source and settings. Only
/// rank 0 has sinks and gets the summary, and its results are those of one process alone. It throws
/// if any rank fails or the run is stopped; the caller must then end the others.
Summary find(const Source& source, const Settings& settings, std::span<Sink* const> sinks,
             const Execution& execution, Ranks& ranks);

}  // namespace braggart
#pragma GCC visibility pop
