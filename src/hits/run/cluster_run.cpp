// While an engine works on one block of hits, another thread reads and uploads the next, and the
// results of the last come down. A file of packets is read one block further ahead still.

#include "hits/run/cluster_run.hpp"

#include <algorithm>
#include <array>
#include <future>

#include "base/fail.hpp"
#include "hits/cpu/backend.hpp"
#include "hits/cuda/backend.hpp"
#include "hits/files/corrections.hpp"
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

}  // namespace

ClusterRun::ClusterRun(ClusterRunStart start, std::span<ClusterSink* const> sinks,
                       const Execution& execution, std::size_t bytes)
    : start_(std::move(start)),
      sinks_(sinks),
      needs_hits_(std::ranges::any_of(sinks, &ClusterSink::needs_hits)),
      needs_triggers_(std::ranges::any_of(sinks, &ClusterSink::needs_triggers)),
      stop_(execution.stop),
      tables_(timepix::read_tables(start_.is_timepix ? start_.input.timepix : TimepixOptions())),
      decoding_{.tables = {view_of(tables_.masked), view_of(tables_.column_offsets),
                           view_of(tables_.time_walk), view_of(tables_.energy)},
                .layout = start_.input.timepix.layout} {
  start_.warn = [this](const std::string& message) { sinks_.warn(message); };
  if (start_.is_timepix || std::ranges::any_of(sinks, &ClusterSink::needs_hot_pixels))
    census_.emplace(start_);
  if (const auto lacking = std::ranges::count(tables_.energy, 0, &timepix::EnergyCurve::a);
      lacking > 0)
    first_warnings_.push_back(fmt::format(
        "{} of the pixels have no energy calibration, so their hits count as 0 keV", lacking));
  choose_engine(execution, bytes);
}

void ClusterRun::choose_engine(const Execution& execution, std::size_t bytes) {
  const bool has_packets = start_.facts.has_triggers;
  const bool needs_cpu = links_by_distance(start_.settings);
  DeviceChoice device(execution, has_packets && !needs_cpu ? bytes / packet_bytes_worth_a_gpu : 0);
  if (device.warning) first_warnings_.push_back(*device.warning);
  if (needs_cpu && !device.gpus.empty())
    first_warnings_.push_back(fmt::format("the GPU is not used, since a CPU links by {} or {}",
                                          option("radius"), option("reach")));
  device.gpus.resize(needs_cpu ? 0 : std::min<std::size_t>(device.gpus.size(), 1));
  const bool is_gpu = !device.gpus.empty();
  engine_ = is_gpu ? gpu::make_hit_engine(decoding_, device.gpus[0].index)
                   : cpu::make_hit_engine(decoding_, device.threads);
  // Threads are started for each stage of a block, which must then be worth it.
  const std::size_t cpu_block = device.threads == 1 ? core_block : 4 * core_block * device.threads;
  const std::size_t packet_block = is_gpu ? gpu_block : std::min(cpu_block, most_cpu_block);
  step_ = has_packets ? packet_block : table_block;
  if (execution.batch > 0) step_ = std::min<std::size_t>(execution.batch, max_hits / 8);
  summary_.device = is_gpu ? device.description() : "cpu";
  summary_.threads = device.threads;
}

std::unique_ptr<HitReader> ClusterRun::open(const HitFiles& files) const {
  if (files.format == HitFormat::packets)
    return open_packets(files, decoding_.layout, summary_.threads);
  return open_tables(files, start_.input, decoding_, start_.settings, step_);
}

std::unique_ptr<HitReader> ClusterRun::open(std::span<const std::uint64_t> words) const {
  return open_packets(words, decoding_.layout,
                      engine_->wants_copy_of(words.data()) ? summary_.threads : 0);
}

void ClusterRun::begin(std::optional<double> trigger_period,
                       std::function<TriggerEdge()> choose_edge,
                       std::span<const std::string> warnings) {
  summary_.trigger_period = start_.facts.trigger_period = trigger_period;
  if (start_.facts.has_triggers)
    packets_.emplace(start_.input.timepix, start_.files, std::move(choose_edge), needs_triggers_);
  sinks_.start<ClusterSink>([&](ClusterSink& sink) { sink.on_start(start_); });
  for (const std::string& warning : first_warnings_) sinks_.warn(warning);
  for (const std::string& warning : warnings) sinks_.warn(warning);
}

/// What is held over is clustered again, so reading at least as much keeps the time linear.
std::size_t ClusterRun::next_count() const {
  const std::size_t count = round_up(std::max(2 * held_, step_), step_);
  if (2 * held_ + 2 * count > max_hits)
    fail("too many hits must be held at once: {}. Sort the input by event or time", held_);
  return count;
}

void ClusterRun::take_all(HitReader& reader) {
  std::array blocks{HitBlock(engine_->packet_memory()), HitBlock(engine_->packet_memory())};
  const auto read = [&](int slot) {
    return std::async(summary_.threads > 1 ? std::launch::async : std::launch::deferred,
                      [&, slot, count = next_count()] {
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
}

void ClusterRun::take(HitBlock& block) {
  engine_->upload(0, block.packets);
  settle(0, block);
  deliver(0);
}

void ClusterRun::report_damage(const std::string& message) {
  summary_.is_damaged = true;
  tell(&ClusterSink::on_damage, message);
}

/// Returns how many hits.
std::size_t ClusterRun::add(int slot, HitBlock& block) {
  if (!packets_) {
    engine_->add(block.hits, block.places);
    return block.hits.size();
  }
  if (!tables_.energy.empty()) {
    for (const timepix::Chunk& chunk : block.packets.chunks) decoding_.demand_energy(chunk.chip);
  }
  return packets_->add(*engine_, slot, block);
}

void ClusterRun::settle(int slot, HitBlock& block) {
  const std::size_t added = add(slot, block);
  for (const std::string& warning : std::exchange(block.warnings, {})) sinks_.warn(warning);
  for (const std::string& damage : std::exchange(block.damage, {})) report_damage(damage);

  Round round{.rule = HitRule(start_.settings),
              .earlier_clusters = summary_.counts.clusters,
              .returns_hits = needs_hits_};
  if (!block.is_last) round.horizon = packets_ ? packets_->horizon() : block.horizon;
  if (packets_) round.rule.triggers = view_of(packets_->triggers());
  round.rule.quad_gap = start_.input.timepix.gap;
  round.rule.has_float_charges = block.has_float_charges || !tables_.energy.empty();
  const Settled settled = engine_->settle(slot, round);
  if (packets_) {
    const std::span<const Trigger> triggers = packets_->after_round(settled, block.is_last);
    if (needs_triggers_ && !triggers.empty()) tell(&ClusterSink::on_triggers, triggers);
  }

  held_ = held_ + added - settled.hits;
  summary_.hits += static_cast<std::int64_t>(added);
  summary_.counts.clusters += settled.clusters;
  summary_.counts.duplicates += settled.duplicates;
  summary_.counts.unlabelled += settled.unlabelled;
}

void ClusterRun::deliver(int slot) {
  const Stopwatch watch;
  const RoundResults results = engine_->results(slot);
  if (census_) census_->add(results.clusters);
  if (!results.clusters.empty()) tell(&ClusterSink::on_clusters, results.clusters);
  if (!results.hits.empty()) tell(&ClusterSink::on_hits, results.hits);
  summary_.seconds_for_output += watch.seconds();
}

ClusterSummary ClusterRun::finish() {
  if (packets_) {
    for (const std::string& damage : packets_->finish(summary_)) report_damage(damage);
  }
  if (census_) {
    const std::vector<HotPixel> pixels = census_->hot_pixels();
    if (const std::string warning = describe_hot_pixels(pixels, start_); !warning.empty())
      sinks_.warn(warning);
    tell(&ClusterSink::on_hot_pixels, std::span(pixels));
  }
  if (summary_.hits == 0) sinks_.warn("the input holds no hits");
  summary_.seconds = stopwatch_.seconds();
  tell(&ClusterSink::on_summary, summary_);
  sinks_.finish(summary_.was_stopped ? fmt::format("stopped after {} hits", summary_.hits) : "");
  summary_.seconds = stopwatch_.seconds();
  return summary_;
}

}  // namespace braggart
