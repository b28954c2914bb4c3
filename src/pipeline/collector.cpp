#include "pipeline/collector.hpp"

#include <utility>

#include "analysis/verdicts/advice.hpp"
#include "analysis/verdicts/coverage.hpp"
#include "base/fail.hpp"
#include "base/option.hpp"
#include "base/text.hpp"
#include "files/missing_frames.hpp"
#include "geometry/geom.hpp"
#include "options/effects.hpp"
#include "pipeline/finish.hpp"
#include "pipeline/worker.hpp"

namespace braggart {
namespace {

/// Writers refuse to replace raw data, but a mask or a `.cxi` file of ours can be an input too.
void check_not_among_inputs(const std::filesystem::path& output, const Source& source) {
  const std::string ending = lower_case(output.extension().string());
  std::error_code absent;
  if (source.is_live() || (ending != ".npy" && ending != ".cxi") || !exists(output, absent)) return;
  std::string last;
  for (std::size_t frame = 0; frame < source.size(); ++frame) {
    const std::string file = source.name(frame).file;
    if (file != std::exchange(last, file) &&
        equivalent(output, file.substr(0, file.rfind("::")), absent))
      fail<SettingError>("{} is an input, and cannot be an output too", output.string());
  }
}

}  // namespace

template <class Function>
void Collector::to_sinks(const Function& function) {
  const Stopwatch watch;
  sinks_.each<Sink>(function);
  summary_.times.write += watch.seconds();
}

Collector::Collector(const Settings& settings, std::span<Sink* const> sinks, const Source& source,
                     crystal::StillSearch& search, const Stopwatch& watch)
    : settings_(settings), sinks_(sinks), source_(source), watch_(watch) {
  for (const Sink* sink : sinks) {
    for (const std::filesystem::path& file : sink->files()) check_not_among_inputs(file, source);
  }
  const RunStart run{.settings = settings_,
                     .source = source.options(),
                     .warn = [this](const std::string& message) { warn(message); }};
  sinks_.start<Sink>([&](Sink& sink) { sink.on_start(run); });
  warn_of_source();
  if (settings.calibration && settings.calibration->geom) {
    for (const std::string& warning : settings.calibration->geom->warnings) warn(warning);
  }
  if (!settings.indexing) return;
  indexer_ = std::make_unique<crystal::RunIndexer>(
      *settings.indexing, search,
      crystal::RunIndexer::Outlet{.frame = [this](FrameRecord& record) { deliver(record); },
                                  .spots = [this](SpotList list) { deliver(std::move(list)); },
                                  .warn = run.warn});
}

void Collector::add(ProcessedFrame frame) {
  FrameRecord& record = frame.record;
  if (frame.unsuited && !last_) fail("{}: {}", record.name.file, record.error);
  if (record.error.empty() && !last_) options::check_effects(source_.options(), settings_, record);
  ++summary_.frames;
  for (const std::string& warning : record.header.warnings) warn(warning);
  for (const std::string& warning : record.header.geometry_warnings) warn(warning);
  const bool starts_sweep = record.error.empty() && sweeps_.add(record);
  record.sweep = sweep_.sweep + (starts_sweep && last_ ? 1 : 0);
  if (record.data && record.kept_spots.empty()) record.kept_spots = kept_spots_of(frame, settings_);
  const bool is_for_indexing = indexer_ && crystal::is_still(record);
  if (!indexer_) {
    deliver(record);
  } else if (!is_for_indexing) {
    indexer_->add(record);
  }
  if (!record.error.empty()) {
    ++summary_.failed_frames;
    if (record.error == file_missing) ++missing_files_;
    close_spots();
    return;
  }

  if (has_few_pixels(record) && !std::exchange(has_had_few_pixels_, true))
    warn(few_pixels_warning(record, settings_));
  summary_.pixels += record.pixels;
  // dials.import never sees a missing file, so it starts another experiment after that.
  if (starts_sweep || missing_files_ > 0) start_sweep(record);
  sweep_.frames = record.frame + 1 - sweep_.first_frame;
  const FrameRecord& last = last_.emplace(std::move(frame.record));
  if (frame.joinable) {
    join(frame);
    return;
  }
  summary_.spots += last.spots;
  send(std::move(frame.spots));
  if (is_for_indexing) index_still(last);
}

void Collector::join(ProcessedFrame& frame) {
  const Stopwatch watch;
  std::vector<Link> links = std::exchange(links_ahead_, std::move(frame.links.to_next));
  if (links.empty()) links = std::move(frame.links.to_previous);
  if (!joiner_) {
    joiner_.emplace(Filter(settings_, *sweep_.detector));
    links.clear();  // they lead to another sweep
  }
  std::vector<Spot> ready = joiner_->add(frame.spots, links, summary_.spots);
  summary_.times.join += watch.seconds();
  send(std::move(ready));
}

bool Collector::is_indexing() const { return indexer_ && indexer_->is_searching(); }

void Collector::wait_for_indexing() { indexer_->advance(std::chrono::milliseconds(1)); }

void Collector::start_sweep(const FrameRecord& record) {
  close_sweep();
  // dials.import gives each still an experiment, whether or not it can be read.
  const std::size_t failed = record.frame - (last_ ? last_->frame + 1 : 0);
  const std::size_t damaged = failed - std::exchange(missing_files_, 0);
  const std::size_t unread = record.header.oscillation.width == 0 ? damaged : 0;
  const Experiment counted{.id =
                               (last_ ? sweep_.experiment->id + 1 : 0) + static_cast<int>(unread)};
  sweep_ = {.sweep = record.sweep,
            .first_frame = record.frame,
            .first_image = record.name.image,
            .detector = record.header.detector,
            .experiment = record.header.experiment ? record.header.experiment
                                                   : std::make_shared<Experiment>(counted),
            .oscillation = record.header.oscillation,
            .goniometer = record.header.goniometer};
}

void Collector::close_spots() {
  if (joiner_) send(joiner_->close(summary_.spots));
  joiner_.reset();
}

void Collector::close_sweep() {
  close_spots();
  if (!indexer_ || sweep_.oscillation.width == 0) return;
  if (sweep_.frames == 1 && ++lone_rotations_ == 3) {
    warn(fmt::format(
        "each frame is indexed as a sweep of its own, because its header has a rotation; if the "
        "frames are stills, add {}",
        option("stills")));
  }
  indexer_->add_sweep(list_of(std::exchange(sweep_.spots, {})));
}

void Collector::send(std::vector<Spot> spots) {
  if (indexer_ && sweep_.spots.empty()) {
    sweep_.spots = std::move(spots);
  } else if (indexer_) {
    std::ranges::move(spots, std::back_inserter(sweep_.spots));
  } else if (!spots.empty()) {
    deliver(list_of(std::move(spots)));
  }
}

SpotList Collector::list_of(std::vector<Spot> spots) const {
  SpotList list = sweep_;
  list.spots = std::move(spots);
  return list;
}

void Collector::index_still(FrameRecord record) {
  // Thousands of frames may wait for the cell, and their pixels would fill the memory.
  if (record.data && indexer_->is_surveying() && !source_.is_live()) {
    record.data = nullptr;
    without_data_.insert(record.frame);
  }
  indexer_->add(std::move(record), list_of(std::exchange(sweep_.spots, {})));
}

void Collector::deliver(FrameRecord& record) {
  if (without_data_.erase(record.frame) > 0) record.data = read_again(source_, record.frame);
  to_sinks([&](Sink& sink) { sink.on_frame(record); });
}

void Collector::deliver(SpotList list) {
  const auto shared = std::make_shared<const SpotList>(std::move(list));
  to_sinks([&](Sink& sink) { sink.on_spots(shared); });
}

void Collector::warn(const std::string& message) {
  constexpr std::size_t most_warnings = 20;  // a faulty header may give another on every frame
  if (warnings_.size() > most_warnings || !warnings_.insert(message).second) return;
  const bool too_many = warnings_.size() > most_warnings;
  to_sinks(
      [&](Sink& sink) { sink.on_warning(too_many ? "further warnings are left out" : message); });
}

void Collector::warn_of_source() {
  for (const std::string& warning : source_.warnings()) warn(warning);
}

std::string Collector::shortfall(bool was_stopped) const {
  if (const std::size_t due = source_.size(); summary_.frames < due) {
    return fmt::format("{} after {} of {} frames", was_stopped ? "stopped" : "timed out",
                       summary_.frames, due);
  }
  // A live source may not know of the frames that were still to come.
  if (was_stopped && source_.is_live())
    return fmt::format("stopped after {} frames", summary_.frames);
  return "";
}

Summary Collector::finish(const Summary& work, bool was_stopped) {
  close_sweep();
  if (indexer_) {
    indexer_->finish();
    summary_.times.index += indexer_->seconds();
  }
  if (source_.is_live()) warn_of_source();
  if (summary_.frames == 0) fail("no frame was read");
  if (summary_.failed_frames == summary_.frames) fail("no frame could be used");
  if (const auto warning = noise_warning(summary_.pixels, summary_.spots, settings_.algorithm)) {
    to_sinks([&](Sink& sink) { sink.on_warning(*warning); });
  }
  summary_.device = work.device;
  summary_.threads = work.threads;
  summary_.times += work.times;
  summary_.seconds = watch_.seconds();
  to_sinks([&](Sink& sink) { sink.on_summary(summary_); });
  const Stopwatch finishing;
  sinks_.finish(shortfall(was_stopped));
  summary_.times.write += finishing.seconds();
  summary_.seconds = watch_.seconds();
  return summary_;
}

}  // namespace braggart
