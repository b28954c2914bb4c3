/// Outputs that take the series of a stream as one run.
#pragma once

#include <set>

#include "find_outputs.hpp"

namespace braggart::cli {

/// The sink of one run after another, whose frames, sweeps and experiments it numbers on. An output
/// that fails is reported and stops the stream; the others are still finished.
class SharedOutputs final : public Sink {
 public:
  explicit SharedOutputs(Sinks outputs);

  [[nodiscard]] Needs needs() const override;
  [[nodiscard]] bool wants_data(const FrameRecord& record) const override;
  void on_start(const RunStart& start) override;
  void on_frame(const FrameRecord& record) override;
  void on_spots(const std::shared_ptr<const SpotList>& list) override;
  void on_warning(const std::string& message) override;
  void on_summary(const Summary& summary) override;

  /// After the last run. False if an output has failed.
  bool close();

 private:
  struct Numbers {
    std::size_t frames = 0;
    std::size_t sweeps = 0;
    int experiments = 0;
  };

  template <class Function>
  void to_outputs(const Function& function);

  Sinks outputs_;
  std::set<const Sink*> failed_;
  std::set<std::string> warnings_;
  bool is_started_ = false;
  Numbers before_;  ///< This run.
  Numbers so_far_;
  Summary total_;
};

}  // namespace braggart::cli
