/// Whole runs, and the files that they read.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "braggart/find.hpp"

namespace braggart::test {

/// Everything that a run sends its sinks.
struct Outcome final : Sink {
  std::vector<FrameRecord> records;
  std::vector<Spot> spots;
  std::vector<std::size_t> sweeps;  ///< Of each spot.
  std::vector<std::string> warnings;
  Summary summary;

  Outcome(const Source& source, const Settings& settings, const Execution& execution);

  void on_frame(const FrameRecord& record) override { records.push_back(record); }
  void on_spots(const std::shared_ptr<const SpotList>& list) override;
  void on_warning(const std::string& message) override { warnings.push_back(message); }
};

/// A new folder that lasts as long as this does.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::string path(std::string_view name = "") const { return path_ / name; }

  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes);

 private:
  std::filesystem::path path_;
};

/// Unpacked, if it is packed.
std::string read_file(const std::filesystem::path& path);

/// The numbers of a CSV text below its header.
std::vector<std::vector<double>> parse_table(std::string_view text);

/// The folder of real data: BRAGGART_TEST_DATA, or ../shared/data beside the sources.
std::filesystem::path data_folder();

/// Call from SetUp(). Without the folder the test is skipped; in CI it fails.
void require_data();

/// Whether the function throws an Error whose message holds `part`.
testing::AssertionResult fails_with(const std::function<void()>& function, std::string_view part);

}  // namespace braggart::test
