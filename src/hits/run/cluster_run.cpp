// While an engine works on one block of hits, another thread reads and uploads the next, and the
// results of the last come down. A file of packets is read one block further ahead still.

#include <algorithm>
#include <array>
#include <functional>
#include <future>

#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "hits/cpu/backend.hpp"
#include "hits/cuda/backend.hpp"
#include "hits/files/corrections.hpp"
#include "hits/files/reader.hpp"
#include "hits/run/hot_pixels.hpp"
#include "hits/run/timepix_edge.hpp"
#include "hits/run/timepix_run.hpp"
#include "hits/settings.hpp"
#include "io/sink_set.hpp"
#include "pipeline/devices.hpp"

namespace braggart {
namespace {

/// What a core clusters while a GPU starts. Tables are read more slowly than either clusters them.
constexpr double packet_bytes_worth_a_gpu = 60e6;

/// The usual blocks. A core's fits its cache. A GPU's hides its launches, and a larger one would
/// take too long to pin memory for.
constexpr std::size_t core_block = std::size_t{1} << 14;
constexpr std::size_t gpu_block = std::size_t{1} << 20;
constexpr std::size_t most_cpu_block = std::size_t{1} << 21;
constexpr std::size_t table_block = std::size_t{1} << 19;

/// An option that can do nothing for this format of input is wrong usage.
void refuse_idle_options(const ClusterSettings& settings, const HitInputOptions& options,
                         HitFormat format) {
  const TimepixOptions& timepix = options.timepix;
  if (format != HitFormat::packets && (timepix.trigger || timepix.max_delay))
    fail<SettingError>("{} and {} are for .tpx3 and .raw files", option("trigger"),
                       option("max_delay"));
  if (format == HitFormat::table) {
    if (timepix.layout != ChipLayout::separate ||
        !(timepix.mask + timepix.column_offsets + timepix.time_walk).empty())
      fail<SettingError>("{}, {}, {} and {} are for .tpx3, .raw and .t3pa files", option("layout"),
                         option("mask"), option("column_offsets"), option("time_walk"));
    return;
  }
  if (!options.columns.empty() || options.time_scale)
    fail<SettingError>("{} and {} are for tables, not for a Timepix's files", option("columns"),
                       option("time_scale"));
  if (timepix.layout == ChipLayout::quad) {
    check_modules(settings, 0,
                  fmt::format("{} quad makes all chips the module 0", option("layout")));
  } else {
    check_modules(settings, timepix::max_chips - 1, "a Timepix's modules are its chips, up to 255");
  }
}

ClusterRunStart start_of(const ClusterSettings& settings, const HitInputOptions& options,
                         HitFormat format) {
  ClusterRunStart start{settings, options, format != HitFormat::table};
  if (start.is_timepix && !settings.window) start.settings.window = timepix_window;
  validate(start.settings);
  validate(options);
  refuse_idle_options(settings, options, format);
  return start;
}

/// Each call gives a reader at the start of the input.
using OpenHits = std::function<std::unique_ptr<HitReader>()>;

class ClusterRun {
 public:
  ClusterRun(const ClusterSettings& settings, std::span<ClusterSink* const> sinks,
             const HitInputOptions& options, const Execution& execution, HitFormat format,
             std::size_t bytes)
      : start_(start_of(settings, options, format)),
        sinks_(sinks),
        needs_hits_(std::ranges::any_of(sinks, &ClusterSink::needs_hits)),
        stop_(execution.stop),
        has_packets_(format == HitFormat::packets),
        tables_(timepix::read_tables(options.timepix)),
        decoding_{.tables = {view_of(tables_.masked), view_of(tables_.column_offsets),
                             view_of(tables_.time_walk)},
                  .layout = options.timepix.layout},
        census_(options.timepix) {
    DeviceChoice device(execution, has_packets_ ? bytes / packet_bytes_worth_a_gpu : 0);
    device.gpus.resize(std::min<std::size_t>(device.gpus.size(), 1));
    const bool is_gpu = !device.gpus.empty();
    engine_ = is_gpu ? gpu::make_hit_engine(decoding_, device.gpus[0].index)
                     : cpu::make_hit_engine(decoding_, device.threads);
    // Threads are started for each stage of a block, which must then be worth it.
    const std::size_t cpu_block =
        device.threads == 1 ? core_block : 4 * core_block * device.threads;
    const std::size_t packet_block = is_gpu ? gpu_block : std::min(cpu_block, most_cpu_block);
    step_ = has_packets_ ? packet_block : table_block;
    if (execution.batch > 0) step_ = std::min<std::size_t>(execution.batch, max_hits / 8);
    summary_.device = is_gpu ? device.description() : "cpu";
    summary_.threads = device.threads;
    device_warning_ = device.warning;
  }

  [[nodiscard]] std::unique_ptr<HitReader> open(const HitFiles& files) const {
    if (has_packets_) return open_packets(files, decoding_.layout, summary_.threads);
    return open_tables(files, start_.input, decoding_, start_.settings, step_);
  }

  [[nodiscard]] std::unique_ptr<HitReader> open(std::span<const std::uint64_t> words) const {
    return open_packets(words, decoding_.layout,
                        engine_->wants_copy_of(words.data()) ? summary_.threads : 0);
  }

  /// `names` are those of the input's files.
  ClusterSummary run(const OpenHits& open_input, const std::vector<std::string>& names,
                     const std::vector<std::string>& warnings) {
    const TimepixOptions& options = start_.input.timepix;
    if (options.trigger) timepix::demand_edge(*open_input(), *options.trigger);
    if (has_packets_)
      packets_.emplace(options, names, [&] { return timepix::choose_edge(*open_input()); });
    return run(*open_input(), warnings);
  }

 private:
  ClusterSummary run(HitReader& reader, const std::vector<std::string>& warnings) {
    sinks_.start<ClusterSink>([&](ClusterSink& sink) { sink.on_start(start_); });
    if (device_warning_) sinks_.warn(*device_warning_);
    for (const std::string& warning : warnings) tell(&ClusterSink::on_warning, warning);
    std::array blocks{HitBlock(engine_->packet_memory()), HitBlock(engine_->packet_memory())};
    const auto read = [&](int slot) {
      // What is held over is clustered again, so reading at least as much keeps the time linear.
      const std::size_t count = round_up(std::max(2 * held_, step_), step_);
      if (2 * held_ + 2 * count > max_hits)
        fail("too many hits must be held at once: {}. Sort the input by event or time", held_);
      return std::async(summary_.threads > 1 ? std::launch::async : std::launch::deferred,
                        [&, slot, count] {
                          reader.read(blocks.at(slot), count);
                          engine_->upload(slot, blocks.at(slot).packets);
                        });
    };
    int slot = 0;
    for (std::future<void> next = read(slot);; slot = 1 - slot) {
      const Stopwatch waiting;
      next.get();
      summary_.seconds_for_input += waiting.seconds();
      HitBlock& block = blocks.at(slot);
      summary_.was_stopped = !block.is_last && stop_ != nullptr && *stop_;
      block.is_last = block.is_last || summary_.was_stopped;
      if (!block.is_last) next = read(1 - slot);
      settle(slot, block);
      deliver(1 - slot);
      tell(&ClusterSink::on_progress, summary_.hits, block.share);
      if (block.is_last) break;
    }
    deliver(slot);
    return finish();
  }

  template <class Call, class... Args>
  void tell(Call call, const Args&... args) {
    sinks_.each<ClusterSink>([&](ClusterSink& sink) { (sink.*call)(args...); });
  }

  void report_damage(const std::string& message) {
    summary_.is_damaged = true;
    tell(&ClusterSink::on_damage, message);
  }

  /// Returns how many hits.
  std::size_t add(int slot, HitBlock& block) {
    if (packets_) return packets_->add(*engine_, slot, block);
    engine_->add(block.hits);
    return block.hits.size();
  }

  void settle(int slot, HitBlock& block) {
    const std::size_t added = add(slot, block);
    for (const std::string& warning : std::exchange(block.warnings, {}))
      tell(&ClusterSink::on_warning, warning);
    for (const std::string& damage : std::exchange(block.damage, {})) report_damage(damage);

    Round round{.rule = HitRule(start_.settings),
                .earlier_clusters = summary_.counts.clusters,
                .returns_hits = needs_hits_};
    if (!block.is_last) round.horizon = packets_ ? packets_->horizon() : block.horizon;
    if (packets_) round.rule.triggers = view_of(packets_->triggers());
    round.rule.quad_gap = start_.input.timepix.gap;
    round.rule.has_float_charges = block.has_float_charges;
    const Settled settled = engine_->settle(slot, round);
    if (packets_) packets_->after_round(settled);

    held_ = held_ + added - settled.hits;
    summary_.hits += static_cast<std::int64_t>(added);
    summary_.counts.clusters += settled.clusters;
    summary_.counts.duplicates += settled.duplicates;
    summary_.counts.unlabelled += settled.unlabelled;
  }

  void deliver(int slot) {
    const Stopwatch watch;
    const RoundResults results = engine_->results(slot);
    if (start_.is_timepix) census_.add(results.clusters);
    if (!results.clusters.empty()) tell(&ClusterSink::on_clusters, results.clusters);
    if (!results.hits.empty()) tell(&ClusterSink::on_hits, results.hits);
    summary_.seconds_for_output += watch.seconds();
  }

  void report_hot_pixels() {
    const std::vector<HotPixel> pixels = census_.hot_pixels();
    const std::string warning = describe_hot_pixels(pixels, decoding_.layout);
    if (!warning.empty()) tell(&ClusterSink::on_warning, warning);
    tell(&ClusterSink::on_hot_pixels, std::span(pixels));
  }

  ClusterSummary finish() {
    if (packets_) {
      for (const std::string& damage : packets_->finish(summary_)) report_damage(damage);
    }
    if (start_.is_timepix) report_hot_pixels();
    if (summary_.hits == 0) tell(&ClusterSink::on_warning, std::string("the input holds no hits"));
    sinks_.finish(summary_.was_stopped ? fmt::format("stopped after {} hits", summary_.hits) : "");
    summary_.seconds = stopwatch_.seconds();
    return summary_;
  }

  Stopwatch stopwatch_;
  ClusterRunStart start_;
  SinkSet sinks_;
  bool needs_hits_;
  std::optional<std::string> device_warning_;
  const std::atomic<bool>* stop_;
  bool has_packets_;
  timepix::Tables<timepix::Owned> tables_;
  timepix::Decoding decoding_;
  std::optional<timepix::PacketRun> packets_;
  HotPixelCensus census_;
  std::unique_ptr<HitEngine> engine_;
  std::size_t step_ = 0;
  std::size_t held_ = 0;
  ClusterSummary summary_;
};

}  // namespace

ClusterSummary cluster_files(std::span<const std::string> inputs, const ClusterSettings& settings,
                             std::span<ClusterSink* const> sinks, const HitInputOptions& options,
                             const Execution& execution) {
  const HitFiles files(inputs);
  ClusterRun run(settings, sinks, options, execution, files.format, files.bytes_before.back());
  return run.run([&] { return run.open(files); }, files.names, files.warnings);
}

ClusterSummary cluster_packets(std::span<const std::uint64_t> words,
                               const ClusterSettings& settings, std::span<ClusterSink* const> sinks,
                               const TimepixOptions& options, const Execution& execution) {
  ClusterRun run(settings, sinks, {.timepix = options}, execution, HitFormat::packets,
                 words.size_bytes());
  return run.run([&] { return run.open(words); }, {"the data"}, {});
}

}  // namespace braggart
