/// The one road from frames in memory to finished records: plan, engine, filters, further stages.
/// The workers of a run each have a driver, and so do the threads of a Finder.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "pipeline/frame_queue.hpp"
#include "spots/engine.hpp"

namespace braggart {

/// A frame on its way through a driver. One whose record has an error is passed over.
struct FrameTask {
  ProcessedFrame frame;  ///< The caller gives its record a number, a name and a header.
  EncodedFrame data;
  Needs needs;
  std::shared_ptr<const Plan> plan;
  double ring_width = 0;  ///< The width in q of the rings of its profile.
};

/// Work on the spots of a whole batch, after the filters. A stage serves one driver.
class BatchStage {
 public:
  BatchStage() = default;
  BatchStage(const BatchStage&) = delete;
  BatchStage& operator=(const BatchStage&) = delete;
  virtual ~BatchStage() = default;

  /// What it makes of a frame must not depend on the others of the batch.
  virtual void process(std::span<FrameTask> batch, StageTimes& times) = 0;
};

/// It serves one thread.
class Driver {
 public:
  /// The settings must outlive it. The engine gets at most so many pixels at once, or one frame.
  Driver(const Settings& settings, Planner planner, std::unique_ptr<Engine> engine,
         std::size_t most_pixels);

  void add_stage(std::unique_ptr<BatchStage> stage) { stages_.push_back(std::move(stage)); }

  [[nodiscard]] Engine& engine() const { return *engine_; }

  /// Room for the bytes of the frame in this place of a batch, where the engine reads them fastest.
  FrameBuffer& buffer(std::size_t place);

  /// The detector as the settings change it.
  std::shared_ptr<const Detector> amend(const std::shared_ptr<const Detector>& stated);

  /// Throws if the settings do not suit the frame. Its rings are mapped for `ring_wavelength`, if
  /// that is given, in place of its own.
  void plan(FrameTask& task, std::optional<double> ring_wavelength = {});

  /// Finds the spots of frames that have been planned.
  void run(std::span<FrameTask> batch, StageTimes& times);

  /// From what the engine found in a frame to its record and spots.
  void finish(FrameTask& task, FrameResult result) const;

 private:
  /// What a plan depends on.
  struct Question {
    std::shared_ptr<const Detector> detector;
    FrameForm form;
    Need profile = Need::never;
    std::optional<double> ring_wavelength;
    bool keep_runs = false;
    bool keep_values = false;
    bool operator==(const Question&) const = default;
  };

  [[nodiscard]] bool fits(std::span<FrameTask* const> group, const FrameTask& task) const;
  void run_alike(std::span<FrameTask* const> group, StageTimes& times);

  const Settings* settings_;
  Planner planner_;
  std::unique_ptr<Engine> engine_;
  std::size_t most_pixels_;
  std::vector<FrameBuffer> buffers_;
  std::vector<std::unique_ptr<BatchStage>> stages_;

  // The frames of a file mostly share their detector, which then is checked and planned for once.
  std::shared_ptr<const Detector> stated_;
  std::shared_ptr<const Detector> amended_;
  Question question_;
  std::shared_ptr<const Detector> with_steps_;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace braggart
