/// \file
/// Where the results of a run go.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "braggart/record.hpp"
#include "braggart/settings.hpp"
#include "braggart/sink_base.hpp"
#include "braggart/source.hpp"
#include "braggart/spot_table.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// What a sink is told before the first frame.
struct RunStart {
  Settings settings;     ///< The settings of the run.
  SourceOptions source;  ///< The options that the source was opened with.
  /// Passes a warning to all sinks. It may be called inside their own calls, while the run lasts.
  std::function<void(const std::string&)> warn = [](const std::string& /*message*/) {};
};

/// Receives a run's results, in order, on the thread that called find(). Each distinct warning
/// comes once.
class Sink : public SinkBase {
 public:
  /// Says which of the results that take time the sink wants.
  [[nodiscard]] virtual Needs needs() const { return {}; }

  /// Whether the record should carry a copy of its frame. This alone is called on other threads.
  [[nodiscard]] virtual bool wants_data(const FrameRecord& /*record*/) const { return false; }

  /// Is called first. If it throws, the run ends before any work.
  virtual void on_start(const RunStart& /*start*/) {}

  /// Gets the record of each frame, including a frame that could not be used.
  virtual void on_frame(const FrameRecord& /*record*/) {}

  /// Gets finished spots, in the order of their first pixels. Those of a sweep lag behind its
  /// frames.
  virtual void on_spots(const std::shared_ptr<const SpotList>& /*list*/) {}

  /// Gets the summary, just before finish().
  virtual void on_summary(const Summary& /*summary*/) {}
};

}  // namespace braggart
#pragma GCC visibility pop
