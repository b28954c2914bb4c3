/// \file
/// The whole job: frames in, spots out.
#pragma once

#include <memory>
#include <span>

#include "braggart/execution.hpp"
#include "braggart/settings.hpp"
#include "braggart/sink.hpp"
#include "braggart/source.hpp"
#include "braggart/writers.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// Finds the spots of every frame. A damaged frame is reported to the sinks and the run goes on.
/// Throws, and does not finish the sinks, if no frame can be used. A writer that fails does not
/// cost the others their files; see SinkBase::fails_alone().
Summary find(const Source& source, const Settings& settings, std::span<Sink* const> sinks,
             const Execution& execution = {});

/// Runs find() for one source after another, such as the series of a stream. The devices are
/// started once, and keep their memory and tables.
class Runner {
 public:
  /// Starts the devices. The device "auto" is every GPU if there is one.
  explicit Runner(const Settings& settings, const Execution& execution = {});
  /// Takes over another's devices.
  Runner(Runner&&) noexcept;
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  /// Finds the spots of one source, as braggart::find() does.
  Summary find(const Source& source, std::span<Sink* const> sinks);

 private:
  struct [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

}  // namespace braggart
#pragma GCC visibility pop
