// Clustering arrays and streams of hits, against the plain reference.

#include "support/hits.hpp"

#include <fmt/format.h>

#include <fstream>
#include <random>

#include "braggart/error.hpp"
#include "support/backends.hpp"
#include "support/runs.hpp"

namespace braggart::test {
namespace {

void expect_same(const Cluster& found, const Cluster& expected) {
  for_each_cluster_column([&](std::string_view name, auto member) {
    if (name.ends_with("variance") || name == "mean_time") {
      EXPECT_NEAR(found.*member, expected.*member, 1e-6 * (1 + std::abs(1.0 * expected.*member)));
    } else if (name != "time_of_flight") {
      EXPECT_EQ(found.*member, expected.*member) << name;
    }
  });
}

void expect_same(const Clustering& found, const Clustering& expected) {
  ASSERT_TRUE(same(found.labels, expected.labels));
  EXPECT_EQ(found.counts, expected.counts);
  ASSERT_EQ(found.clusters.size(), expected.clusters.size());
  for (std::size_t i = 0; i < found.clusters.size() && !testing::Test::HasFailure(); ++i)
    expect_same(found.clusters[i], expected.clusters[i]);
  EXPECT_TRUE(same(found.module_starts, expected.module_starts));
  EXPECT_TRUE(same(found.module_ids, expected.module_ids));
  EXPECT_TRUE(same(found.module_clusters, expected.module_clusters));
  EXPECT_TRUE(same(found.offsets, expected.offsets));
  EXPECT_TRUE(same(found.module_labels, expected.module_labels));
}

/// Hits on crowded little modules, and settings for them.
struct RandomCase {
  std::mt19937_64 random;
  ClusterSettings settings;
  TableSize tables;
  Hits hits;

  int from(int low, int high) { return std::uniform_int_distribution(low, high)(random); }
  bool one_in(int count) { return from(1, count) == 1; }

  explicit RandomCase(int seed) : random(seed) {
    settings.connectivity = one_in(3) ? 4 : 8;
    settings.invalid_module = 2;
    if (one_in(2)) settings.window = std::array{0, 1, 7, 128, 100'000}.at(from(0, 4));
    if (!settings.window)
      settings.duplicates =
          std::array{Duplicates::keep, Duplicates::drop, Duplicates::sum}.at(from(0, 2));
    if (one_in(3))
      settings.cuts = {{.last_module = 3, .min_size = 2, .charge_above = 4},
                       {.first_module = 3, .max_size = 9, .min_charge = 3, .max_charge = 30}};
    tables = {static_cast<unsigned>(one_in(2) ? from(1, 5) : from(1, 80)),
              static_cast<unsigned>(from(1, 3))};
    add_hits();
    if (one_in(3)) {
      std::ranges::stable_sort(hits, {},
                               [](const Hit& h) { return std::pair(h.event, h.time / 300); });
    } else if (!one_in(3)) {
      std::ranges::stable_sort(hits, {}, [](const Hit& h) { return std::pair(h.event, h.module); });
      for (Hit& hit : hits) hit.module = one_in(20) ? 2 : hit.module;
    }
    if (one_in(2)) return;
    tables = {};
    for (Hit& hit : hits) hit.module = hit.module > 3 ? hit.module << 57 | 1 : hit.module;
  }

  void link_by_distance() {
    settings.connectivity = 8;
    if (one_in(2)) {
      settings.radius = std::array{0.0, 1.0, 1.5, 2.0, 5.0, 7.5, 2e5}.at(from(0, 6));
    } else {
      settings.reach = {from(0, 4), from(0, 4)};
    }
  }

  void add_hits() {
    const int side = from(2, 40);
    const int period = from(1, 5000);
    const int far = one_in(5) ? 100'000 : 0;  // too far for a map of every pixel
    const double charge_step = one_in(3) ? 0.1 : 1;
    hits.resize(one_in(10) ? from(0, 3) : from(0, 4000));
    for (Hit& hit : hits) {
      hit.event = from(0, static_cast<int>(tables.events) - 1);
      hit.module = from(0, static_cast<int>(tables.modules) - 1);
      hit.time = from(-period, period);
      hit.charge = from(0, 6) * charge_step;
      hit.x = from(-1, side) + far * from(0, 1);
      hit.y = from(-1, side) - far * from(0, 1);
    }
  }
};

std::string table_of(const Hits& hits) {
  std::string text = "event,module,x,y,time,charge\n";
  for (const Hit& h : hits)
    text += fmt::format("{},{},{},{},{},{}\n", h.event, h.module, h.x, h.y, h.time, h.charge);
  return text;
}

class Clusters : public EveryDevice {
 protected:
  static Clustering run(const Hits& hits, const ClusterSettings& settings = {},
                        TableSize tables = {}) {
    Clusterer clusterer(settings, {.device = GetParam(), .threads = 3});
    return cluster(clusterer, hits, tables);
  }

  static void check(const Hits& hits, const ClusterSettings& settings = {}, TableSize tables = {}) {
    expect_same(run(hits, settings, tables), reference::cluster(hits, settings, tables));
  }

  /// Every `step`th pixel of a square.
  static Hits lattice(int side, int step, std::uint64_t module = 0) {
    Hits hits;
    for (int i = 0; i < side * side; ++i)
      hits.push_back({.module = module, .x = i % side * step, .y = i / side * step});
    return hits;
  }
};

TEST_P(Clusters, RandomEventsEqualTheReference) {
  for (int seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase event(seed);
    check(event.hits, event.settings, event.tables);
  }
}

TEST_P(Clusters, RandomStreamsEqualOnePassAtAnyBatchSize) {
  const TemporaryFolder folder;
  const std::string path = folder.path("hits.csv");
  for (int seed = 200; seed < 260 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCase event(seed);
    std::ofstream(path) << table_of(event.hits);
    const Clustering expected = reference::cluster(event.hits, event.settings);
    for (const int batch : {event.from(1, 40), event.from(100, 2000)}) {
      const ClusteredFile found(path, event.settings, {}, {.device = GetParam(), .batch = batch});
      expect_same(found.all, expected);
    }
  }
}

TEST_P(Clusters, AnyRadiusOrReachEqualsTheReferenceInArraysAndStreams) {
  TemporaryFolder folder;
  for (int seed = 600; seed < 700 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCase event(seed);
    event.link_by_distance();
    check(event.hits, event.settings, event.tables);
    const ClusteredFile found(folder.write("hits.csv", table_of(event.hits)), event.settings, {},
                              {.device = GetParam(), .batch = event.from(10, 2000)});
    expect_same(found.all, reference::cluster(event.hits, event.settings));
  }
}

TEST_P(Clusters, CrowdsWithinOneWindowEqualTheReference) {
  for (int seed = 700; seed < 720 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCase event(seed);
    const int side = event.from(3, 400);
    Hits hits(3000);
    for (int i = 0; Hit& hit : hits) {
      const int burst = ++i % 3 == 0 ? event.from(0, 9000) : 3000 * event.from(1, 2);
      hit = {.time = burst + event.from(0, 60), .x = event.from(0, side), .y = event.from(0, side)};
    }
    check(hits, {.window = event.from(0, 80), .radius = event.from(1, 24) / 2.0});
  }
}

TEST_P(Clusters, AMillionHitsAtOnePlaceAndTimeAreOneCluster) {
  Hits hits(1'000'000);
  for (int i = 0; i < std::ssize(hits); ++i) hits[i] = {.time = i % 7, .x = i % 31, .y = i % 29};
  EXPECT_EQ(run(hits, {.window = 3, .radius = 2}).counts.clusters, 1);
}

/// Busy pixels, whose hits come from nearly in order of time to in none.
Hits hits_out_of_order(RandomCase& event) {
  const int side = event.from(1, 30);
  const int far = event.one_in(6) ? 100'000 : 0;
  const int lag = std::array{0, 3, 20, 300, 100'000}.at(event.from(0, 4));
  const int modules = event.from(1, 2);
  std::int64_t now = event.one_in(2) ? -500 : INT64_MIN + 200'000;
  Hits hits(event.from(1, 2500));
  for (Hit& hit : hits) {
    now += event.from(0, 2);
    hit = {.module = static_cast<std::uint64_t>(event.from(1, modules) - 1),
           .time = now - event.from(0, lag) + (event.one_in(300) ? event.from(-999, 999) : 0),
           .charge = 1.0 * event.from(0, 3),
           .x = event.from(0, side) + far * event.from(0, 1),
           .y = event.from(0, side) + far * event.from(0, 1)};
  }
  return hits;
}

TEST_P(Clusters, HitsInAnyDisorderEqualTheReferenceOnOneThreadAndInStreams) {
  TemporaryFolder folder;
  for (int seed = 300; seed < 420 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCase event(seed);
    const Hits hits = hits_out_of_order(event);
    const ClusterSettings settings{.connectivity = event.settings.connectivity,
                                   .window = std::array{0, 1, 5, 40, 400}.at(event.from(0, 4))};
    const Clustering expected = reference::cluster(hits, settings);
    Clusterer clusterer(settings, {.device = GetParam(), .threads = 1});
    expect_same(cluster(clusterer, hits), expected);
    if (hits[0].time < INT32_MIN) continue;
    const ClusteredFile found(folder.write("hits.csv", table_of(hits)), settings, {},
                              {.device = GetParam(), .threads = 1, .batch = event.from(50, 900)});
    expect_same(found.all, expected);
  }
}

TEST_P(Clusters, ChargesOfBothSignsGiveTheSameOnOneCoreAsElsewhere) {
  RandomCase event(500);
  Hits hits(60'000);
  for (Hit& hit : hits)
    hit = {.charge = 1.0 * event.from(-3, 3), .x = event.from(-200, 250), .y = event.from(0, 450)};
  Clusterer on_one_core({}, {.device = "cpu", .threads = 1});
  expect_same(cluster(on_one_core, hits), run(hits));
}

TEST_P(Clusters, TwoPixelsFireBackwardsInTime) {
  Hits hits(400'000);
  for (int i = 0; i < std::ssize(hits); ++i) hits[i] = {.time = -100 * std::int64_t{i}, .x = i % 2};
  Clusterer clusterer({.window = 128}, {.device = GetParam(), .threads = 1});
  EXPECT_EQ(cluster(clusterer, hits).counts.clusters, 1);
}

TEST_P(Clusters, CmsPatternInAnyOrderAndInBatchesOfEvents) {
  Hits events;
  for (int pass = 0; pass < 3; ++pass) {
    for (Hit hit : cms_pattern(pass)) {
      hit.event = pass;
      if (hit.module < 400 || hit.module == cms_invalid_module) events.push_back(hit);
    }
  }
  check(events, cms_settings(true), {cms_modules, 3});
  std::ranges::shuffle(events, std::mt19937(1));  // NOLINT(bugprone-random-generator-seed)
  check(events, cms_settings(true), {cms_modules, 3});
}

TEST_P(Clusters, WorkSpaceIsReusedFromLargeToSmall) {
  Clusterer clusterer(cms_settings(false), {.device = GetParam()});
  for (const Hits& hits : {lattice(3, 1), cms_pattern(1), Hits(), lattice(20, 2), cms_pattern(1)})
    expect_same(cluster(clusterer, hits, {cms_modules}),
                run(hits, cms_settings(false), {cms_modules}));
}

TEST_P(Clusters, ModulesHaveNoCaps) {
  for (const int side : {37, 55, 56, 84}) {  // 1,369 to 7,056 hits
    for (const int step : {1, 2}) {
      Hits hits = lattice(5, 2, 1);
      std::ranges::copy(lattice(side, step, 2), std::back_inserter(hits));
      std::ranges::copy(lattice(5, 1, 0), std::back_inserter(hits));
      check(hits, {}, {3});
    }
  }
}

TEST_P(Clusters, AModuleWithEveryPixelHitIsOneCluster) {
  const Clustering found = run(lattice(700, 1), {.connectivity = 4});
  ASSERT_EQ(found.counts.clusters, 1);
  EXPECT_EQ(found.clusters[0].size, 490'000);
  EXPECT_EQ(found.clusters[0].x, 349.5);
  EXPECT_NEAR(found.clusters[0].y_variance, (490'000 - 1) / 12.0, 1e-6);
}

TEST_P(Clusters, TwoInterleavedModulesOfManyClustersAreNumberedInOrder) {
  Hits hits = lattice(500, 2);
  for (std::size_t i = 0; i < hits.size(); ++i) hits[i].module = i % 2;
  const Clustering found = run(hits, {}, {2});
  for (std::size_t i = 0; i < hits.size(); ++i) ASSERT_EQ(found.module_labels[i], i / 2);
}

TEST_P(Clusters, OnePixelFiresAMillionTimes) {
  Hits hits(1'000'000);
  for (std::size_t i = 0; i < hits.size(); ++i) hits[i].time = -100 * static_cast<std::int64_t>(i);
  EXPECT_EQ(run(hits).counts, (ClusterCounts{.clusters = 1, .duplicates = 1'000'000}));
  EXPECT_EQ(run(hits, {.window = 100}).clusters.at(0).size, 1'000'000);
  EXPECT_EQ(run(hits, {.window = 99}).counts.clusters, 1'000'000);
  EXPECT_EQ(run(hits, {.window = INT64_MAX}).counts.clusters, 1);
}

TEST_P(Clusters, AModuleSplitOverTwoRunsIsOne) {
  const Hits hits{{.module = 5, .x = 1}, {.module = 6, .x = 1}, {.module = 5, .x = 2}};
  const Clustering found = run(hits, {}, {8});
  EXPECT_EQ(found.labels, (std::vector{0, 1, 0}));
  EXPECT_EQ(found.module_starts, (std::vector<std::uint32_t>{2, 0, 1}));
  EXPECT_EQ(found.module_clusters[5], 1);
}

TEST_P(Clusters, ARepeatedHitIsKeptDroppedOrSummedAndCounted) {
  const Hits hits{{.x = 0}, {.charge = 2, .x = 1}, {.x = 2}, {.charge = 5, .x = 1}};
  const Clustering kept = run(hits);
  EXPECT_EQ(kept.counts, (ClusterCounts{.clusters = 1, .duplicates = 2}));
  EXPECT_EQ(kept.clusters.at(0).charge, 9);
  const Clustering dropped = run(hits, {.duplicates = Duplicates::drop});
  EXPECT_EQ(dropped.labels, (std::vector{0, -1, 1, -1}));
  EXPECT_EQ(dropped.counts.duplicates, 2);
  const Cluster summed = run(hits, {.duplicates = Duplicates::sum}).clusters.at(0);
  EXPECT_EQ(std::tuple(summed.size, summed.charge, summed.peak_charge), std::tuple(3, 9, 7));
}

TEST_P(Clusters, AChargeAtTheThresholdStaysOrGoesAsAsked) {
  const Hits hits{{.charge = 1500}, {.charge = 500, .x = 1}};
  EXPECT_EQ(run(hits, {.cuts = {{.min_charge = 2000}}}).counts.clusters, 1);
  EXPECT_EQ(run(hits, {.cuts = {{.charge_above = 2000}}}).counts.clusters, 0);
}

TEST_P(Clusters, ExtremeTimesAndPlacesDoNotWrap) {
  constexpr int edge = max_coordinate;
  const Hits hits{{.time = INT64_MAX, .x = edge, .y = edge},
                  {.time = INT64_MIN, .x = edge, .y = edge},
                  {.time = INT64_MAX - 3, .x = edge - 1, .y = edge},
                  {.time = -1, .x = -edge, .y = -edge},
                  {.time = 1, .x = -edge, .y = 1 - edge},
                  {.time = 0, .x = edge, .y = edge}};
  for (const std::int64_t window : {std::int64_t{2}, std::int64_t{3}, INT64_MAX})
    check(hits, {.window = window});
}

TEST_P(Clusters, ColumnsAreOfAnyTypeAndStride) {
  const std::array<std::int8_t, 3> module{-1, 4, 4};
  const std::array<std::int16_t, 3> x{-2, -3, 9};  // read backwards
  const std::uint32_t y = 70'000;
  const std::array<float, 3> charge{1, 0.5, 1.5};
  std::array<std::int32_t, 3> labels{};
  std::array<Cluster, 3> clusters{};
  Clusterer({.invalid_module = -1}, {.device = GetParam()})
      .cluster({3, module.data(), {&x[2], -2}, {&y, 0}, charge.data()},
               {.labels = labels.data(), .clusters = clusters.data()});
  EXPECT_EQ(labels, (std::array{-1, 0, 0}));
  EXPECT_EQ(clusters[0].x, -2.25);
  EXPECT_EQ(clusters[0].y, 70'000);
}

TEST_P(Clusters, BadArraysAreRefused) {
  EXPECT_THROW(run({{.x = max_coordinate + 1}}), Error);
  EXPECT_THROW(run({{.module = 3}}, {}, {3}), Error);
  EXPECT_THROW(run({{.event = 1}}, {}, {3}), Error);
  const int one = 1;
  const double half = 0.5;
  const std::int64_t large = std::int64_t{1} << 32;
  Clusterer clusterer({}, {.device = GetParam()});
  EXPECT_THROW(clusterer.cluster({.count = 1, .y = &one}, {}), SettingError);
  EXPECT_THROW(clusterer.cluster({.count = 1, .x = &one, .y = &half}, {}), SettingError);
  EXPECT_THROW(clusterer.cluster({.count = 1, .x = &one, .y = &large}, {}), Error);
  EXPECT_THROW(clusterer.cluster({.count = max_hits + 1, .x = &one, .y = &one}, {}), SettingError);
  EXPECT_THROW(Clusterer({.window = 1}).cluster({.count = 1, .x = &one, .y = &one}, {}),
               SettingError);
}

BRAGGART_ON_EVERY_DEVICE(Clusters);

}  // namespace
}  // namespace braggart::test
