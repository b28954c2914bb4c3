#include "hits.hpp"

#include <fmt/format.h>

#include <fstream>
#include <random>
#include <set>

#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "hits/timepix.hpp"
#include "limits.hpp"

namespace braggart::bench {
namespace {

using test::Hits;

void report(std::string_view what, std::size_t hits, double seconds) {
  fmt::print("{:<58} {:>10} hits {:>12.1f} us {:>10.3g} hits/s\n", what, hits, seconds * 1e6,
             static_cast<double>(hits) / seconds);
}

/// Grouped by module. Clusters are random walks over 1 to 20 pixels, 4 on average, on modules of
/// 160 x 416. The first 96 modules take 8 times the usual rate, and the next 224 take 2.5 times.
[[maybe_unused]] Hits tracker_event(std::size_t count, std::uint64_t event) {
  std::mt19937 random(event);
  std::vector<double> rates(test::cms_modules, 1);
  std::fill_n(std::fill_n(rates.begin(), 96, 8), 224, 2.5);
  std::discrete_distribution<int> module(rates.begin(), rates.end());
  const auto up_to = [&](int most) { return std::uniform_int_distribution(0, most)(random); };
  Hits hits;
  while (hits.size() < count) {
    const std::size_t size = std::min(1 + std::geometric_distribution(0.25)(random), 20);
    std::set<std::pair<int, int>> pixels;
    for (int x = up_to(159), y = up_to(415); pixels.size() < size;) {
      pixels.emplace(x, y);
      x = std::clamp(x + up_to(2) - 1, 0, 159);
      y = std::clamp(y + up_to(2) - 1, 0, 415);
    }
    const std::uint64_t on = module(random);
    for (const auto& [x, y] : pixels)
      hits.push_back({.event = event, .module = on, .x = x, .y = y});
  }
  hits.resize(count);
  std::ranges::shuffle(hits, random);
  std::ranges::stable_sort(hits, {}, &Hit::module);
  return hits;
}

#ifdef BRAGGART_HAS_CUDA
void time_tracker_on_gpu() {
  constexpr std::size_t size = 50'000;
  constexpr std::uint32_t events = 64;
  const auto time = [](std::string_view what, const Hits& hits, std::uint32_t count, int streams) {
    report(what, hits.size(), time_on_device(hits, count, streams));
  };
  Hits many;
  for (std::uint32_t event = 0; event < events; ++event)
    std::ranges::copy(tracker_event(size, event), std::back_inserter(many));
  Hits one(many.begin(), many.begin() + size);
  time("one event, grouped", one, 1, 1);
  time("events, grouped, one a call on 8 streams", one, 1, 8);
  time("events, grouped, 64 a call", many, events, 1);
  time("one busy event, grouped", tracker_event(4 * size, 0), 1, 1);
  time("CMS's pattern", test::cms_pattern(0), 1, 1);
  std::mt19937 random(size);  // NOLINT(bugprone-random-generator-seed)
  std::ranges::shuffle(one, random);
  std::ranges::shuffle(many, random);
  time("one event, shuffled", one, 1, 1);
  time("events, shuffled all together, 64 a call", many, events, 1);
}
#endif

void time_cms_pattern(const Execution& execution) {
  const Digis digis(test::cms_pattern(0));
  const std::size_t count = digis.x.size();
  constexpr std::size_t room = test::cms_modules + 1;
  std::vector<std::uint32_t> tables(4 * room);
  std::vector<std::int32_t> labels(2 * count);
  Clusterer clusterer(test::cms_settings(false), execution);
  report("CMS's pattern in host memory", count, median_of(101, [&] {
           const Stopwatch stopwatch;
           const ClusterCounts counts = clusterer.cluster(
               {count, digis.modules.data(), digis.x.data(), digis.y.data()},
               {.labels = labels.data(),
                .by_module = {test::cms_modules, 1, tables.data(), &tables[room], &tables[2 * room],
                              &tables[3 * room], &labels[count]}});
           if (counts.clusters != 8960) fail("CMS's pattern gave {} clusters", counts.clusters);
           return stopwatch.seconds();
         }));
}

void time_crowds(const Execution& execution) {
  for (const int count : {250'000, 1'000'000}) {
    Hits pixel(count);
    Hits square(count);
    Hits heap(count);
    const int side = static_cast<int>(std::sqrt(count));
    for (int i = 0; i < count; ++i) {
      pixel[i].time = 100 * std::int64_t{i};
      square[i] = {.x = i % side, .y = i / side};
      heap[i] = {.time = i % 3001, .x = i % 19, .y = i % 23};
    }
    for (const auto& [what, hits, settings] :
         {std::tuple("one pixel firing on and on, to a table", &pixel,
                     ClusterSettings{.window = 128}),
          {"every pixel of a module hit, to a table", &square, {}},
          {"a crowd at one place and time, by radius", &heap, {.window = 3200, .radius = 7.5}}}) {
      Clusterer clusterer(settings, execution);
      const HitArrays arrays = test::arrays_of(*hits);
      const auto table = std::make_unique_for_overwrite<Cluster[]>(count);  // NOLINT(*-c-arrays)
      report(what, count, median_of(3, [&] {
               const Stopwatch stopwatch;
               clusterer.cluster(arrays, {.clusters = table.get()});
               if (table[0].size != count) fail("a crowd fell apart");
               return stopwatch.seconds();
             }));
    }
  }
}

/// Each copy comes 5.2 s after the one before, which is just after its end.
std::vector<std::uint64_t> repeated_in_time(const std::filesystem::path& path, int copies) {
  std::vector<std::uint64_t> once(std::filesystem::file_size(path) / 8);
  std::ifstream(path).read(reinterpret_cast<char*>(once.data()), 8 * std::ssize(once));
  std::vector<std::uint64_t> words;
  words.reserve(once.size() * copies);
  const auto advance = [](std::uint64_t word, int low, int bits, std::uint64_t step) {
    const std::uint64_t field = ((std::uint64_t{1} << bits) - 1) << low;
    return (word & ~field) | ((word + (step << low)) & field);
  };
  for (std::uint64_t copy = 0; std::cmp_less(copy, copies); ++copy) {
    const std::uint64_t steps = copy * 12'700;  // of 2^14 times 25 ns
    std::size_t left = 0;
    for (std::uint64_t word : once) {
      const timepix::Packet packet{word};
      if (left-- == 0) {
        left = packet.payload_bytes() / 8;
      } else if (packet.is_hit()) {
        word = advance(word, 0, 16, steps);
      } else if (packet.is_global_time()) {
        word = advance(word, 30, 18, steps);
      } else if (packet.is_trigger(TriggerEdge::rise1)) {
        word = advance(word, 26, 18, steps);
      }
      words.push_back(word);
    }
  }
  return words;
}

struct Photons final : ClusterSink {
  std::vector<double> x;
  std::vector<double> y;
  std::vector<std::int64_t> time;

  void on_clusters(std::span<const Cluster> clusters) override {
    for (const Cluster& cluster : clusters) {
      x.push_back(cluster.x);
      y.push_back(cluster.y);
      time.push_back(cluster.time);
    }
  }
};

void time_radius(const std::string& tantalum, const Execution& execution) {
  Photons photons;
  cluster_files({&tantalum, 1}, {.cuts = {{.min_size = 2}}}, std::array<ClusterSink*, 1>{&photons});
  const std::size_t count = photons.x.size();
  const HitArrays arrays{
      .count = count, .x = photons.x.data(), .y = photons.y.data(), .time = photons.time.data()};
  std::vector<std::int32_t> labels(count);
  std::vector<Cluster> table(count);
  Clusterer clusterer({.window = 3200, .radius = 7.5}, execution);
  const auto time = [&](std::string_view what, const ClusterTargets& targets) {
    report(what, count, median_of(51, [&] {
             const Stopwatch stopwatch;
             const std::int64_t events = clusterer.cluster(arrays, targets).clusters;
             if (events != 56'247) fail("the photons made {} events", events);
             return stopwatch.seconds();
           }));
  };
  time("tantalum's photons by radius, to labels", {.labels = labels.data()});
  time("tantalum's photons by radius, to a table", {.clusters = table.data()});
}

struct LastCluster final : ClusterSink {
  Cluster last{};
  void on_clusters(std::span<const Cluster> clusters) override { last = clusters.back(); }
};

/// `run(sinks)` clusters so many copies of the tantalum file.
template <class Run>
void time_timepix(std::string_view what, int copies, const Run& run) {
  ClusterSummary summary;
  report(what, std::size_t{505'721} * copies, median_of(3, [&] {
           LastCluster sink;
           summary = run(std::array<ClusterSink*, 1>{&sink});
           if (summary.counts.clusters != std::int64_t{107'850} * copies || summary.is_damaged ||
               !(sink.last.time_of_flight < 5.1e7))
             fail("{} copies gave {} clusters", copies, summary.counts.clusters);
           return summary.seconds;
         }));
  fmt::print("  waited {:.0f}% of the time for input, and {:.0f}% for output\n",
             100 * summary.seconds_for_input / summary.seconds,
             100 * summary.seconds_for_output / summary.seconds);
}

}  // namespace

void time_hits(const std::filesystem::path& folder, const Execution& execution) {
  const bool is_gpu = execution.device.starts_with("cuda");
  const int copies = is_gpu ? 1000 : 40;
  std::vector<std::uint64_t> words = repeated_in_time(folder / "lanl_tantalum.tpx3", copies);
  const auto from_memory = [&](const auto& sinks) {
    return cluster_packets(words, {}, sinks, {}, execution);
  };
#ifdef BRAGGART_HAS_CUDA
  if (is_gpu) {
    time_tracker_on_gpu();
    with_pinned(
        words, [&] { time_timepix("tantalum in pinned memory, to a table", copies, from_memory); });
  }
#endif
  time_timepix("tantalum in memory, to a table", copies, from_memory);
  const std::vector<std::string> file{std::filesystem::temp_directory_path() /
                                      "braggart_bench.tpx3"};
  for (const int part : {20, 2}) {
    std::ofstream(file[0]).write(reinterpret_cast<char*>(words.data()),
                                 8 * std::ssize(words) / part);
    time_timepix("tantalum in a file, to a table", copies / part,
                 [&](const auto& sinks) { return cluster_files(file, {}, sinks, {}, execution); });
  }
  std::filesystem::remove(file[0]);
  time_cms_pattern(execution);
  time_crowds(execution);
  time_radius(folder / "lanl_tantalum.tpx3", execution);
}

}  // namespace braggart::bench
