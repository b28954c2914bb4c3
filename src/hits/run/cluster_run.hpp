/// One run over a stream of hits: from blocks, through an engine, to the sinks.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/stopwatch.hpp"
#include "hits/files/reader.hpp"
#include "hits/run/hot_pixels.hpp"
#include "hits/run/timepix_run.hpp"
#include "io/sink_set.hpp"

namespace braggart {

class ClusterRun {
 public:
  /// `bytes` is the size of the input, by which the device "auto" goes.
  ClusterRun(ClusterRunStart start, std::span<ClusterSink* const> sinks, const Execution& execution,
             std::size_t bytes);

  [[nodiscard]] std::unique_ptr<HitReader> open(const HitFiles& files) const;
  [[nodiscard]] std::unique_ptr<HitReader> open(std::span<const std::uint64_t> words) const;

  /// Tells the sinks that the run starts. `choose_edge` is as for a PacketRun.
  void begin(std::optional<double> trigger_period, std::function<TriggerEdge()> choose_edge,
             std::span<const std::string> warnings);

  /// Clusters all that the reader has, while another thread reads and uploads the next block.
  void take_all(HitReader& reader);

  /// Clusters one block, and gives the sinks its results.
  void take(HitBlock& block);

  ClusterSummary finish();

  /// The hits whose clusters may still grow.
  [[nodiscard]] std::size_t held() const { return held_; }

  /// The hits or words that the next block should have. Throws if too many are held.
  [[nodiscard]] std::size_t next_count() const;

 private:
  template <class Call, class... Args>
  void tell(Call call, const Args&... args) {
    sinks_.each<ClusterSink>([&](ClusterSink& sink) { (sink.*call)(args...); });
  }

  void choose_engine(const Execution& execution, std::size_t bytes);
  void report_damage(const std::string& message);
  std::size_t add(int slot, HitBlock& block);
  void settle(int slot, HitBlock& block);
  void deliver(int slot);

  Stopwatch stopwatch_;
  ClusterRunStart start_;
  SinkSet sinks_;
  bool needs_hits_;
  bool needs_triggers_;
  std::vector<std::string> first_warnings_;
  const std::atomic<bool>* stop_;
  timepix::Tables<timepix::Owned> tables_;
  timepix::Decoding decoding_;
  std::optional<timepix::PacketRun> packets_;
  std::optional<HotPixelCensus> census_;
  std::unique_ptr<HitEngine> engine_;
  std::size_t step_ = 0;
  std::size_t held_ = 0;
  ClusterSummary summary_;
};

}  // namespace braggart
