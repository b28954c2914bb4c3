/// The outputs of `braggart find`, whatever its input.
#pragma once

#include <functional>

#include "find_options.hpp"

namespace braggart::cli {

using Sinks = std::vector<std::unique_ptr<Sink>>;

/// In the name of an output, this stands for the number of a series.
inline constexpr std::string_view series_field = "{series}";

struct OutputFile {
  std::string name;
  std::function<std::unique_ptr<Sink>(const std::string& name)> open;

  [[nodiscard]] bool is_for_each_series() const {
    return name.find(series_field) != std::string::npos;
  }
};

std::vector<OutputFile> output_files(const FindOptions& options);

/// All but the files that each series has to itself.
Sinks open_outputs(const FindOptions& options);

/// Prints a run's summary and timings, if they are wanted.
class Reporter final : public Sink {
 public:
  explicit Reporter(const FindOptions& options) : options_(options) {}

  void on_frame(const FrameRecord& record) override {
    if (!detector_) detector_ = record.header.detector;
  }

  void report(const Summary& summary) const;

 private:
  const FindOptions& options_;
  std::shared_ptr<const Detector> detector_;
};

}  // namespace braggart::cli
