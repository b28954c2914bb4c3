/// What `find` says about a finished run.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "braggart/find.hpp"
#include "crystal/run/index_tally.hpp"

namespace braggart::commands {

/// Names the first and last file of each of a run's first few series.
class InputNames {
 public:
  void add(const FrameName& name);

  /// A line for each series.
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  std::vector<std::pair<std::string, std::string>> listed_;
  std::optional<std::size_t> series_;  ///< Of the last frame.
  std::size_t unlisted_ = 0;
};

/// Gathers, as a sink of a run, what is said about that run afterwards.
struct RunReport final : Sink {
  explicit RunReport(const std::optional<Grid>& grid) : scan(grid) {}

  [[nodiscard]] Needs needs() const override { return {.kept_spots = scan.has_value()}; }
  void on_frame(const FrameRecord& record) override;
  void on_start(const RunStart& start) override;
  void on_spots(const std::shared_ptr<const SpotList>& list) override;
  void on_summary(const Summary& run) override;

  std::function<void(const std::string&)> warn;
  std::size_t hits = 0;
  InputNames inputs;
  std::shared_ptr<const Detector> detector;  ///< That of the first frame that could be used.
  std::optional<GridScan> scan;
  std::optional<crystal::IndexTally> indexing;
  Summary summary;
};

std::string format_summary(const RunReport& report, const Settings& settings);

/// The indexed share and the cells of stills, and the lattices of each sweep.
std::string format_indexing(const crystal::IndexTally& tally);

std::string format_timings(const Summary& summary);

std::string format_crystals(const Grid& grid, std::span<const Crystal> crystals);

}  // namespace braggart::commands
