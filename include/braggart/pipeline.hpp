/// \file
/// The whole job for frames that the caller pushes as they come.
#pragma once

#include <memory>
#include <span>

#include "braggart/find.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// Runs find() on a thread of its own, which calls the sinks in the order of the pushes. A frame
/// never waits for others to fill a batch. One thread at a time may push.
class Pipeline {
 public:
  /// The sinks must outlive it. The device "auto" is every GPU if there is one.
  Pipeline(const Settings& settings, std::span<Sink* const> sinks, const Execution& execution = {});
  /// Takes over another's run.
  Pipeline(Pipeline&&) noexcept;
  Pipeline& operator=(Pipeline&&) noexcept;

  /// Abandons a run that was not finished. Its sinks are not finished either.
  ~Pipeline();

  /// Adds a frame. It waits while too many frames are queued, and throws what has ended the run.
  /// The header needs only its detector. The bytes are in host memory without gaps; they are
  /// copied, unless `owner` keeps them alive. Consecutive images whose angles run on form a sweep.
  void push(FrameName name, Frame frame, std::shared_ptr<const void> owner = nullptr);

  /// Waits for the last results, and finishes the sinks. Like find(), it throws if no frame could
  /// be used.
  Summary finish();

 private:
  struct [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

}  // namespace braggart
#pragma GCC visibility pop
