#include "pipeline/driver.hpp"

#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "geometry/detector.hpp"
#include "pipeline/finish.hpp"

namespace braggart {

Driver::Driver(const Settings& settings, Planner planner, std::unique_ptr<Engine> engine,
               std::size_t most_pixels)
    : settings_(&settings),
      planner_(std::move(planner)),
      engine_(std::move(engine)),
      most_pixels_(most_pixels) {}

FrameBuffer& Driver::buffer(std::size_t place) {
  while (buffers_.size() <= place) buffers_.emplace_back(engine_->frame_memory());
  return buffers_[place];
}

std::shared_ptr<const Detector> Driver::amend(const std::shared_ptr<const Detector>& stated) {
  if (stated != stated_) {
    amended_ = planner_.amend(stated);
    stated_ = stated;
  }
  return amended_;
}

void Driver::plan(FrameTask& task, std::optional<double> ring_wavelength) {
  FrameHeader& header = task.frame.record.header;
  if (const std::optional<IndexSettings>& indexing = settings_->indexing) {
    if (!has_geometry(*header.detector))
      fail("indexing needs {}", missing_geometry(*header.detector));
    if (indexing->all_stills) header.oscillation.width = 0;
  }
  if (header.detector->is_from_geom) header.oscillation.width = 0;
  if (header.is_high_gain && settings_->raw_maps)
    fail("the Jungfrau was in high-gain mode, whose raw frames cannot be converted");
  const Needs& needs = task.needs;
  const bool is_joinable = settings_->join_frames &&
                           settings_->algorithm != Algorithm::peakfinder8 &&
                           header.oscillation.width != 0;
  Question question{.detector = header.detector,
                    .form = form_of(task.data),
                    .profile = needs.profile,
                    .ring_wavelength = ring_wavelength,
                    .keep_runs = needs.strong_pixels || needs.strong_runs || is_joinable,
                    .keep_values = needs.strong_pixels};
  if (question != question_) {
    Plan plan = planner_.plan(header.detector, question.form, needs.profile, ring_wavelength);
    plan.keep_runs = question.keep_runs;
    plan.keep_values = question.keep_values;
    with_steps_ = with_steps(header.detector, *settings_, plan.units);
    if (!plan_ || plan != *plan_) plan_ = std::make_shared<Plan>(std::move(plan));
    question_ = std::move(question);
  }
  task.plan = plan_;
  header.detector = with_steps_;
  task.frame.joinable = is_joinable;
  // Rings that are mapped for another wavelength are of another width in q.
  const double own = header.detector->geometry.wavelength.value_or(1);
  task.ring_width =
      settings_->rings.map ? 0 : settings_->rings.width * (ring_wavelength.value_or(own) / own);
}

void Driver::run(std::span<FrameTask> batch, StageTimes& times) {
  std::vector<FrameTask*> group;
  for (FrameTask& task : batch) {
    if (!task.frame.record.error.empty()) continue;
    if (!group.empty() && !fits(group, task)) run_alike(std::exchange(group, {}), times);
    group.push_back(&task);
  }
  if (!group.empty()) run_alike(group, times);
  for (const std::unique_ptr<BatchStage>& stage : stages_) stage->process(batch, times);
}

/// The engine takes only like frames together.
bool Driver::fits(std::span<FrameTask* const> group, const FrameTask& task) const {
  const FrameTask& first = *group.front();
  return task.plan == first.plan && form_of(task.data) == form_of(first.data) &&
         task.data.codec == first.data.codec &&
         (group.size() + 1) * task.data.shape.pixels() <= most_pixels_;
}

void Driver::run_alike(std::span<FrameTask* const> group, StageTimes& times) {
  std::vector<EncodedFrame> frames(group.size());
  std::ranges::transform(group, frames.begin(), &FrameTask::data);
  std::vector<FrameResult> results = engine_->find(frames, *group.front()->plan, times);
  const Stopwatch watch;
  for (std::size_t i = 0; i < group.size(); ++i) finish(*group[i], std::move(results[i]));
  times.join += watch.seconds();
}

void Driver::finish(FrameTask& task, FrameResult result) const {
  task.frame.record.pixel_type = task.data.type;
  finish_frame(task.frame, std::move(result), *task.plan, *settings_, task.needs, task.ring_width);
}

}  // namespace braggart
