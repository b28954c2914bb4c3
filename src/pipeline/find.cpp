#include "braggart/find.hpp"

#include <thread>

#include "core/stopwatch.hpp"
#include "pipeline/collector.hpp"
#include "pipeline/worker.hpp"

namespace braggart {

Summary find(const Source& source, const Settings& settings, std::span<Sink* const> sinks,
             const Execution& execution) {
  const Stopwatch watch;
  validate(settings);
  const std::jthread preparer(&Source::prepare, &source);  // while the GPUs start
  const Devices devices(execution, source.is_live() ? SIZE_MAX : source.size());
  Collector collector(settings, sinks);
  collector.start(source.options());
  for (const std::string& warning : source.warnings()) collector.warn(warning);

  FrameQueue queue(source, devices.workers(), execution.stop);
  std::vector<StageTimes> times(devices.workers());
  Job job{.source = source, .settings = settings, .sinks = sinks};
  const auto run_worker = [&](int worker) {
    try {
      const std::unique_ptr<Engine> engine = devices.make_engine(worker);
      times[worker] = work(job, *engine, devices.batch_policy(*engine), queue);
    } catch (...) {
      queue.abandon(std::current_exception());
    }
  };

  Summary summary;
  {
    std::vector<std::jthread> threads;
    try {
      for (int worker = 0; worker < devices.workers(); ++worker)
        threads.emplace_back(run_worker, worker);
      while (std::optional<ProcessedFrame> frame = queue.take()) collector.add(*std::move(frame));
      summary = collector.finish();
    } catch (...) {
      queue.abandon();
      throw;
    }
  }
  for (const StageTimes& share : times) summary.times += share;
  summary.device = devices.description();
  summary.threads = devices.workers();
  summary.seconds = watch.seconds();
  return summary;
}

}  // namespace braggart
