// A Timepix3's clock, triggers and chunks, on every device and at several batch sizes.

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <random>

#include "support/backends.hpp"
#include "support/hits.hpp"
#include "support/runs.hpp"

namespace braggart::test {
namespace {

using Words = std::vector<std::uint64_t>;

/// Times here are in steps of 25 ns.
constexpr std::int64_t second = 40'000'000;
constexpr std::int64_t flight = 1000;
constexpr std::uint64_t rise1 = 0x6F;
constexpr std::uint64_t fall1 = 0x6A;
constexpr std::uint64_t rise2 = 0x6E;

std::uint64_t hit_word(std::uint64_t address, std::uint64_t clock) {
  return 0xBULL << 60 | (address & 0xFFFF) << 44 | (clock & 0x3FFF) << 30 | 1 << 20 |
         (clock >> 14 & 0xFFFF);
}

std::uint64_t trigger_word(std::uint64_t clock, std::uint64_t count, std::uint64_t edge = rise1) {
  return edge << 56 | (count & 0xFFF) << 44 | (clock & 0xFFFFFFFF) << 12 | 1 << 5;
}

/// The mask of a hit's word that flips this bit of its clock, from 14 up.
std::uint64_t hit_time_bit(int bit) { return std::uint64_t{1} << (bit - 14); }

std::string chunk_of(std::span<const std::uint64_t> words, std::uint64_t chip = 0) {
  const std::uint64_t header = 0x33585054 | chip << 32 | words.size_bytes() << 48;
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) +
         std::string(reinterpret_cast<const char*>(words.data()), words.size_bytes());
}

/// Small chunks, so that a small batch ends anywhere. Each of the chips has all the words.
std::string file_of(std::span<const std::uint64_t> words, int chips = 1, std::size_t length = 3) {
  std::string bytes;
  for (std::size_t i = 0; i < words.size(); i += length) {
    for (int chip = 0; chip < chips; ++chip)
      bytes += chunk_of(words.subspan(i, std::min(length, words.size() - i)), chip);
  }
  return bytes;
}

/// Steady triggers, each followed by a hit, and the times of those hits in ticks.
struct Pulses {
  Words words;
  std::vector<std::int64_t> times;
  std::uint64_t edge = rise1;
  std::int64_t period = second / 50;
  std::int64_t clock = 100;
  std::uint64_t count = 0;

  Pulses& add(int pulses, bool has_hits = true, bool has_triggers = true) {
    for (int i = 0; i < pulses; ++i, clock += period) {
      if (has_triggers) words.push_back(trigger_word(clock, ++count, edge));
      if (!has_hits) continue;
      words.push_back(hit_word(times.size(), clock + flight));
      times.push_back(16 * (clock + flight));
    }
    return *this;
  }

  Pulses& pause(std::int64_t steps) {
    clock += steps;
    return *this;
  }
};

struct Found final : ClusterSink {
  std::vector<std::int64_t> times;
  std::vector<std::uint64_t> events;
  std::vector<std::int64_t> flights;  ///< In steps, or -1 if there is none.
  std::vector<std::string> messages;
  std::int64_t most_held = 0;  ///< The most hits that were read and had given no cluster yet.
  ClusterSummary summary;

  void on_clusters(std::span<const Cluster> clusters) override {
    for (const Cluster& cluster : clusters) {
      times.push_back(cluster.time);
      events.push_back(cluster.event);
      const double time = cluster.time_of_flight;
      flights.push_back(std::isnan(time) ? -1 : std::llround(time / 25));
    }
  }
  void on_progress(std::int64_t hits, double /*share*/) override {
    most_held = std::max(most_held, hits - std::ssize(times));
  }
  void on_warning(const std::string& message) override { messages.push_back(message); }
  void on_damage(const std::string& message) override { messages.push_back(message); }

  [[nodiscard]] std::int64_t right_flights() const { return std::ranges::count(flights, flight); }
  [[nodiscard]] std::int64_t empty_flights() const { return std::ranges::count(flights, -1); }
  [[nodiscard]] bool says(std::string_view words) const {
    return std::ranges::any_of(
        messages, [&](const std::string& one) { return one.find(words) != std::string::npos; });
  }
};

std::vector<std::int64_t> without(std::vector<std::int64_t> times, std::ptrdiff_t first,
                                  std::ptrdiff_t count = 1) {
  times.erase(times.begin() + first, times.begin() + first + count);
  return times;
}

class Timepix : public EveryDevice {
 protected:
  using Files = std::vector<std::pair<std::string, std::string>>;

  std::unique_ptr<Found> run_in_batches(const Files& files, int batch,
                                        const ClusterSettings& settings = {}, int threads = 1) {
    std::vector<std::string> names;
    for (const auto& [name, bytes] : files) names.push_back(folder_.write(name, bytes));
    auto found = std::make_unique<Found>();
    found->summary = cluster_files(names, settings, std::array<ClusterSink*, 1>{found.get()}, {},
                                   {.device = GetParam(), .threads = threads, .batch = batch});
    return found;
  }

  /// Checks too that small batches give what one large one does.
  std::unique_ptr<Found> run_files(const Files& files, int small_batch = 7) {
    std::unique_ptr<Found> whole = run_in_batches(files, 1 << 16);
    const std::unique_ptr<Found> parts = run_in_batches(files, small_batch);
    EXPECT_TRUE(same(parts->times, whole->times));
    EXPECT_TRUE(same(parts->events, whole->events));
    EXPECT_TRUE(same(parts->flights, whole->flights));
    EXPECT_EQ(parts->messages, whole->messages);
    EXPECT_EQ(parts->summary.triggers, whole->summary.triggers);
    return whole;
  }

  std::unique_ptr<Found> run(const Words& words, int small_batch = 7) {
    return run_files({{"x.tpx3", file_of(words)}}, small_batch);
  }

  void expect_all_right(const Pulses& pulses, int small_batch = 7) {
    const auto found = run(pulses.words, small_batch);
    EXPECT_TRUE(same(found->times, pulses.times));
    EXPECT_EQ(found->right_flights(), std::ssize(pulses.times));
    EXPECT_FALSE(found->summary.is_damaged);
  }

 private:
  TemporaryFolder folder_;
};

TEST_P(Timepix, TriggersCarryTheClockWhileThereAreNoHits) {
  expect_all_right(Pulses().add(3000, false).add(10), 101);
  expect_all_right(Pulses().add(10).add(750, false).add(10).add(6000, false).add(10), 101);
}

TEST_P(Timepix, TriggersTellTheLengthOfALongSilence) {
  for (const int seconds : {5, 15, 25, 27, 40, 60, 90}) {
    SCOPED_TRACE(seconds);
    expect_all_right(Pulses().add(10).pause(seconds * second).add(10));
  }
}

TEST_P(Timepix, TimeRunsForwardsThroughASilenceOfHitsAlone) {
  const Pulses pulses = Pulses().add(20, true, false).pause(15 * second).add(20, true, false);
  const auto found = run(pulses.words);
  EXPECT_TRUE(same(found->times, pulses.times));
  EXPECT_TRUE(found->says("a silence of 15.0 s"));
}

TEST_P(Timepix, AHitWithACorruptTimeIsLostAlone) {
  for (const std::int64_t period : {second / 1000, second}) {
    const Pulses pulses = Pulses{.period = period}.add(24, true, false);
    for (const int place : {0, 1, 12, 22, 23}) {
      for (const int bit : {27, 29}) {
        // These look just like a silence at the end of a file.
        if (bit != 29 && (place == 23 || period == second)) continue;
        SCOPED_TRACE(fmt::format("period {}, hit {}, bit {}", period, place, bit));
        Words words = pulses.words;
        words[place] ^= hit_time_bit(bit);
        const auto found = run(words);
        EXPECT_TRUE(same(found->times, without(pulses.times, place)));
        EXPECT_TRUE(found->summary.is_damaged);
      }
    }
  }
}

TEST_P(Timepix, AHitThatFallsBackIntoASilenceIsLostAndNotThoseAfterTheSilence) {
  const Pulses pulses =
      Pulses{.period = 5000}.add(20, true, false).pause(second).add(20, true, false);
  for (const int place : {21, 24}) {
    Words words = pulses.words;
    words[place] = hit_word(place, 120'000);
    EXPECT_TRUE(same(run(words)->times, without(pulses.times, place)));
  }
}

TEST_P(Timepix, ABurstOfCorruptHitsMovesNoOthers) {
  const Pulses pulses = Pulses{.period = 5000}.add(40, true, false);
  for (int seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Words words = pulses.words;
    for (int i = 15; i < 19; ++i) words[i] = hit_word(i, second + random() % (25 * second));
    EXPECT_TRUE(same(run(words)->times, without(pulses.times, 15, 4)));
  }
}

TEST_P(Timepix, NoFlippedBitInOneWordHarmsThePulsesAroundIt) {
  const Pulses pulses = Pulses().pause(26 * second).add(5000);
  const std::size_t middle = pulses.words.size() / 2;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 24; ++trial) {
    Words words = pulses.words;
    const std::size_t place = 2 + random() % middle;
    const int bit =
        static_cast<int>(words[place] >> 60 == 0xB ? 6 + random() % 10 : 32 + random() % 12);
    SCOPED_TRACE(fmt::format("word {}, bit {}", place, bit));
    words[place] ^= std::uint64_t{1} << bit;
    const auto found = run(words, 1001);
    std::ranges::sort(found->times);
    std::vector<std::int64_t> moved;
    std::ranges::set_difference(pulses.times, found->times, std::back_inserter(moved));
    EXPECT_LE(moved.size(), 1);
    EXPECT_GE(found->right_flights(), 4999);
  }
}

TEST_P(Timepix, NoTimeOfFlightCountsAcrossATriggerThatIsCorruptLostOrUntimed) {
  const Pulses pulses = Pulses().add(20);
  const auto expect_one_empty = [&](const Words& words, std::string_view message) {
    SCOPED_TRACE(message);
    const auto found = run(words);
    EXPECT_TRUE(same(found->times, pulses.times));
    EXPECT_EQ(found->right_flights(), 19);
    EXPECT_EQ(found->empty_flights(), 1);
    EXPECT_TRUE(found->says(message));
  };
  for (const auto& [place, bit] : {std::pair(0, 41), {20, 41}, {20, 38}, {20, 33}}) {
    Words words = pulses.words;
    words[place] ^= std::uint64_t{1} << bit;
    expect_one_empty(words, "corrupt time");
  }
  Words words = pulses.words;
  words[20] = trigger_word(100 + 9 * pulses.period, 11) ^ 1 << 5;
  expect_one_empty(words, "failed to time");
  words.erase(words.begin() + 20);
  expect_one_empty(words, "lack 1 of the triggers");
}

TEST_P(Timepix, OneTimeFarAheadHoldsNoHitsBack) {
  Pulses pulses = Pulses{.period = 400}.add(60'000, true, false);
  pulses.words[15'000] += hit_time_bit(28);
  EXPECT_LT(run_in_batches({{"x.tpx3", file_of(pulses.words, 1, 500)}}, 1000)->most_held, 15'000);

  std::string table = "x,y,time\n";
  for (int i = 0; i < 5000; ++i) table += fmt::format("1,1,{}\n", i == 100 ? 1 << 30 : 10 * i);
  EXPECT_LT(run_in_batches({{"x.csv", table}}, 100, {.window = 1})->most_held, 1000);
}

TEST_P(Timepix, ATriggerThatEachChipRepeatsCountsOnce) {
  const Pulses pulses = Pulses().add(50);
  for (const std::size_t chunk_length : {1, 4, 100}) {
    const auto found = run_files({{"x.tpx3", file_of(pulses.words, 4, chunk_length)}});
    EXPECT_EQ(found->summary.triggers, 50);
    EXPECT_EQ(found->summary.other_packets, 0);
    EXPECT_EQ(found->right_flights(), 200);
    EXPECT_EQ(found->events.back(), 0);
    EXPECT_FALSE(found->summary.is_damaged);
  }
}

TEST_P(Timepix, TimesOfFlightCountFromTheEdgeThatTheDataHave) {
  for (const std::uint64_t edge : {rise2, fall1, std::uint64_t{0x4F}})
    expect_all_right(Pulses{.edge = edge}.add(10));
  Pulses mixed = Pulses{.edge = rise2}.add(10, false);
  mixed.edge = rise1;
  mixed.add(10).words.insert(mixed.words.end() - 1,
                             trigger_word(mixed.clock - mixed.period + 9, 0, rise2));
  expect_all_right(mixed);
}

TEST_P(Timepix, RunsWithClocksOfTheirOwnAreEvents) {
  for (const int seconds : {1, 20, 60}) {
    const Pulses pulses = Pulses{.period = second / 20}.add(1, true, false).add(20 * seconds);
    const std::string one = file_of(pulses.words);
    std::vector<std::int64_t> times = pulses.times;
    times.insert(times.end(), pulses.times.begin(), pulses.times.end());
    for (const Files& files :
         {Files{{"a.tpx3", one}, {"b.tpx3", one}}, Files{{"x_1.tpx3", one}, {"x_2.tpx3", one}},
          Files{{"x.tpx3", one + one}}}) {
      SCOPED_TRACE(fmt::format("{} s in {}", seconds, files[0].first));
      const auto found = run_files(files, 101);
      EXPECT_TRUE(same(found->times, times));
      EXPECT_EQ(std::ranges::count(found->events, 1), std::ssize(pulses.times));
      EXPECT_EQ(found->empty_flights(), 2);
      EXPECT_FALSE(found->summary.is_damaged);
    }
  }
}

TEST_P(Timepix, FilesWhoseClockRunsOnAreOneRun) {
  Pulses pulses = Pulses().pause(26 * second).add(100);
  const auto parts = [&](const char* first, const char* second_name) {
    const std::span words(pulses.words);
    return run_files(
        {{first, file_of(words.first(101))}, {second_name, file_of(words.subspan(101))}});
  };
  EXPECT_EQ(parts("a.tpx3", "b.tpx3")->right_flights(), 100);
  pulses.words[101] ^= hit_time_bit(29);
  const auto found = parts("x_1.tpx3", "x_2.tpx3");
  EXPECT_TRUE(same(found->times, without(pulses.times, 50)));
  EXPECT_EQ(found->events.back(), 0);
}

TEST_P(Timepix, HitsThatGoBackInTimeForGoodAreReported) {
  const std::string one = file_of(Pulses().add(50, true, false).words);
  const auto found = run_files({{"x.tpx3", one + one}});
  EXPECT_TRUE(found->summary.is_damaged);
  EXPECT_TRUE(found->says("time goes back by 1.0 s"));
}

TEST_P(Timepix, BytesLostOrAddedCostNoMoreThanTheirChunk) {
  constexpr std::size_t length = 20;
  const Pulses pulses = Pulses{.period = 5000}.add(5 * length, true, false);
  for (const int change : {-13, -8, -3, -1, 1, 5, 8}) {
    for (const std::size_t place : {336, 339, 420, 424}) {  // in the third chunk
      SCOPED_TRACE(fmt::format("{} bytes at {}", change, place));
      if (change % 8 == 0 && place % 8 != 0) continue;  // which leaves a sound-looking word
      std::string bytes = file_of(pulses.words, 1, length);
      bytes.replace(place, std::max(-change, 0), std::max(change, 0), '\xB5');
      const auto found = run_files({{"x.tpx3", bytes}});
      EXPECT_TRUE(found->summary.is_damaged);
      EXPECT_TRUE(std::ranges::includes(pulses.times, found->times));
      EXPECT_TRUE(std::ranges::includes(found->times, without(pulses.times, 2 * length, length)));
    }
  }
}

TEST_P(Timepix, ReadingAheadChangesNothing) {
  // Hits that are dense in time are held over, which makes the blocks grow and then shrink again.
  Words words;
  std::vector<std::int64_t> times;
  for (std::int64_t i = 0, clock = 100; i < 600'000; ++i) {
    clock += i / 100'000 == 1 ? 5 : 400;
    words.push_back(hit_word(i * 7919, clock));
    times.push_back(16 * clock);
  }
  const std::string sound = file_of(words, 1, 1000);
  const auto run_on = [&](const std::string& bytes, int threads) {
    return run_in_batches({{"x.tpx3", bytes}}, 1 << 15, {.window = 0}, threads);
  };
  EXPECT_TRUE(same(run_on(sound, 3)->times, times));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const int lost : {3, 8, 0}) {
    std::string bytes = sound.substr(0, sound.size() - random() % 100'000);
    bytes.erase(random() % bytes.size(), lost);
    const auto plain = run_on(bytes, 1);
    const auto ahead = run_on(bytes, 3);
    EXPECT_TRUE(same(ahead->times, plain->times));
    EXPECT_EQ(ahead->messages, plain->messages);
  }
}

TEST_P(Timepix, PacketsWithoutHeadersAreFoundAgainAfterLostBytes) {
  constexpr std::ptrdiff_t page = 2048;  // words
  const Pulses pulses = Pulses{.period = 5000}.add(7 * page, true, false);
  for (const int lost : {1, 4, 7, 13}) {
    SCOPED_TRACE(lost);
    std::string bytes(reinterpret_cast<const char*>(pulses.words.data()), 8 * pulses.words.size());
    const auto found = run_files({{"x.raw", bytes.erase(8 * (5 * page + 100) + 2, lost)}});
    EXPECT_TRUE(found->says("bytes were lost or added"));
    EXPECT_TRUE(std::ranges::includes(pulses.times, found->times));
    EXPECT_TRUE(std::ranges::includes(found->times, without(pulses.times, 5 * page + 98, page)));
  }
}

TEST_P(Timepix, PacketsInMemoryAreFoundAgainAfterLostBytes) {
  const Pulses pulses = Pulses{.period = 5000}.add(30, true, false);
  std::string bytes = file_of(pulses.words).erase(32, 3).insert(29 + 32 * 4, 3, '\0');
  Words words(bytes.size() / 8);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  Found found;
  cluster_packets(words, {}, std::array<ClusterSink*, 1>{&found}, {}, {.device = GetParam()});
  EXPECT_TRUE(same(found.times, without(pulses.times, 3, 3)));
}

BRAGGART_ON_EVERY_DEVICE(Timepix);

}  // namespace
}  // namespace braggart::test
