/// \file
/// What the receivers of spots and the receivers of clusters have in common.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace braggart {

/// The base of Sink and ClusterSink.
class SinkBase {
 public:
  SinkBase() = default;
  SinkBase(const SinkBase&) = delete;
  SinkBase& operator=(const SinkBase&) = delete;
  virtual ~SinkBase() = default;

  /// Names the files that finish() replaces. If the run is cut short, the earlier files of these
  /// names are kept under other names.
  [[nodiscard]] virtual std::vector<std::filesystem::path> files() const { return {}; }

  /// Whether the run goes on without this sink if it throws. The run then throws the same at its
  /// end, or as soon as no such sink is left. Any other sink that throws ends the run at once.
  [[nodiscard]] virtual bool fails_alone() const { return !files().empty(); }

  /// Gets a warning about the run, which goes on.
  virtual void on_warning(const std::string& /*message*/) {}

  /// Is called before finish() if the run was cut short. The message says how far it got.
  virtual void on_cut_short(const std::string& /*message*/) {}

  /// Is called when the run has ended well or was cut short. A sink that is destroyed before this
  /// leaves no file behind.
  virtual void finish() {}
};

}  // namespace braggart
#pragma GCC visibility pop
