#include "serial.hpp"

#include <cstdio>

#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "braggart/find.hpp"
#include "braggart/finder.hpp"
#include "cpu/decode/convert.hpp"
#include "frame/frame_mask.hpp"
#include "geometry/detector.hpp"
#include "limits.hpp"

namespace braggart::bench {
namespace {

constexpr Shape module{.width = 1024, .height = 512};
constexpr Shape four_million{.width = 1024, .height = 4096};

/// Repeats an image, or each image of a stack, until it has this shape.
template <class Value>
std::vector<Value> tiled(const std::vector<Value>& values, Shape own, Shape shape) {
  std::vector<Value> all;
  for (std::size_t first = 0; first < values.size(); first += own.pixels()) {
    for (int y = 0; y < shape.height; ++y) {
      const Value* row = &values[first + static_cast<std::size_t>(y % own.height) * own.width];
      for (int x = 0; x < shape.width; x += own.width) all.insert(all.end(), row, row + own.width);
    }
  }
  return all;
}

template <class Pixel>
std::vector<Pixel> tiled_frame(const std::string& input, Shape shape) {
  FrameBuffer buffer;
  const EncodedFrame frame = open_source({&input, 1})->read(0, buffer).data;
  std::vector<Pixel> pixels(frame.shape.pixels());
  decode(frame, {pixels.data()});
  return tiled(pixels, frame.shape, shape);
}

std::shared_ptr<const RawMaps> tiled_maps(const std::string& file, Shape shape) {
  const RawMaps chip = read_raw_maps({&file, 1}, {&file, 1});
  return std::make_shared<RawMaps>(RawMaps{.shape = shape,
                                           .pedestals = tiled(chip.pedestals, chip.shape, shape),
                                           .gains = tiled(chip.gains, chip.shape, shape)});
}

/// Eight modules in two columns about the beam, as a `.geom` would give them.
Detector jungfrau_4m(PixelType type) {
  Detector detector = plain_detector(four_million, type);
  trust_every_value(detector);
  detector.is_from_geom = true;
  detector.panels.clear();
  detector.geometry = {.wavelength = 1, .pixel_size = Vec2{0.075, 0.075}};
  for (int i = 0; i < 8; ++i) {
    const Vec3 origin{78.0 * (i % 2) - 77.5, 80 - 41.0 * (i >> 1), -100};
    detector.panels.push_back(
        {.area = {0, i * module.height, module.width, (i + 1) * module.height},
         .placement = Placement{origin, {.x = 1}, {.y = -1}},
         .gain = PanelGain{.counts = 1 / electronvolt_angstroms, .is_per_electronvolt = true}});
  }
  derive_distance_and_beam(detector);
  return detector;
}

enum class Change : std::uint8_t { nothing, energy, distance, mask };

/// Copies of a frame that are together larger than any cache, in the engine's own memory.
class Events final : public Source {
 public:
  Events(const EncodedFrame& frame, std::pmr::memory_resource* memory)
      : frame_(frame),
        detector_(std::make_shared<Detector>(jungfrau_4m(frame.type))),
        room_(memory),
        bytes_(room_.take(copies * frame.bytes.size())) {
    for (std::size_t i = 0; i < copies; ++i) {
      std::ranges::copy(frame.bytes, &bytes_[i * frame.bytes.size()]);
      std::vector<std::uint8_t> flags(frame.shape.pixels());
      for (std::size_t pixel = i; pixel < flags.size(); pixel += 997) flags[pixel] = 1;
      masks_.push_back(std::make_shared<FrameMask>(packed_mask(flags, frame.shape)));
    }
  }

  [[nodiscard]] std::size_t size() const override { return frames; }
  [[nodiscard]] FrameName name(std::size_t /*index*/) const override { return {}; }

  /// No two events have the same energy or distance. These wander by 0.5% and 1 mm either way.
  Frame read(std::size_t index, FrameBuffer& /*buffer*/) const override {
    Frame frame{.header = {.detector = detector_}, .data = frame_};
    frame.data.bytes = bytes_.subspan(index % copies * frame_.bytes.size(), frame_.bytes.size());
    if (change == Change::mask) frame.data.mask = masks_[index % copies];
    if (change != Change::energy && change != Change::distance) return frame;
    const double wander = std::sin(static_cast<double>(index));
    const auto own = std::make_shared<Detector>(*detector_);
    own->changes_by_event = true;
    if (change == Change::energy) own->geometry.wavelength = 1 + 0.005 * wander;
    if (change == Change::distance) shift_panels(*own, {.z = wander});
    frame.header.detector = own;
    return frame;
  }

  static constexpr std::size_t copies = 36;
  std::size_t frames = 1;
  Change change = Change::nothing;

 private:
  EncodedFrame frame_;
  std::shared_ptr<const Detector> detector_;
  FrameBuffer room_;
  std::span<std::byte> bytes_;
  std::vector<std::shared_ptr<const FrameMask>> masks_;
};

/// Keeps the spots of the second event, and times the events after the first `warm_up`.
struct EventClock final : Sink {
  std::size_t warm_up = 0;
  std::vector<Spot> second;
  Stopwatch watch;
  double seconds = 0;

  void on_frame(const FrameRecord& record) override {
    if (!record.error.empty()) fail("{}", record.error);
    if (record.frame == warm_up) watch = {};
    seconds = watch.seconds();
  }
  void on_spots(const std::shared_ptr<const SpotList>& list) override {
    if (list->first_frame == 1) second = list->spots;
  }
};

double event_rate(Events& events, const Settings& settings, const Execution& execution,
                  bool is_gpu) {
  EventClock scalar;
  events.frames = 2;
  find(events, settings, std::array<Sink*, 1>{&scalar}, {.device = "cpu:scalar"});
  EventClock clock;
  clock.warm_up = is_gpu ? 1000 : 40;
  events.frames = is_gpu ? 9000 : 140;
  find(events, settings, std::array<Sink*, 1>{&clock}, execution);
  if (clock.second.empty() || clock.second != scalar.second)
    fail("the answer differs from that of the scalar code");
  return static_cast<double>(events.frames - 1 - clock.warm_up) / clock.seconds;
}

void time_events(const Machine& machine, const EncodedFrame& frame, Settings settings,
                 const Execution& execution, std::span<const Algorithm> algorithms) {
  constexpr std::array names{"nothing", "energy", "distance", "mask"};
  Events events(frame, machine.engine.frame_memory());
  for (const Algorithm algorithm : algorithms) {
    settings.algorithm = algorithm;
    double steady = 0;
    for (const Change change : {Change::nothing, Change::energy, Change::distance, Change::mask}) {
      events.change = change;
      const double rate = event_rate(events, settings, execution, machine.is_gpu);
      if (change == Change::nothing) steady = rate;
      const std::string share =
          machine.is_gpu
              ? fmt::format("{:.0f}%",
                            100 * rate * static_cast<double>(frame.bytes.size()) / machine.upload)
              : "";
      fmt::print("{:<8} {:<20} {:<9} {:>9.0f} {:>10} {:>+8.0f}%\n",
                 settings.raw_maps ? "raw" : "float32", name_of(algorithm),
                 names.at(static_cast<std::size_t>(change)), rate, share,
                 100 * (steady / rate - 1));
      std::ignore = std::fflush(stdout);
    }
  }
}

void time_raw_module(const std::string& file) {
  const std::vector raw = tiled_frame<std::uint16_t>(file + "::/raw", module);
  const Settings settings{.dispersion = {.gain = 12.4}, .raw_maps = tiled_maps(file, module)};
  Detector detector = plain_detector(module, PixelType::uint16);
  trust_every_value(detector);
  const Units units = units_of(detector, settings, {.type = PixelType::uint16});
  const EncodedFrame frame = plain_frame(raw.data(), module);
  cpu::SupplyRoom room;
  const double seconds = median_of(201, [&] {
    const Stopwatch watch;
    cpu::converted(frame, units, room);
    return watch.seconds();
  });
  fmt::print("one raw module on one core: {:.3f} ms (target 1.05; aare 2.1)\n", 1e3 * seconds);
}

}  // namespace

void time_serial(const Machine& machine, const std::filesystem::path& frames,
                 const Execution& execution, std::span<const Algorithm> algorithms) {
  const std::string raw_file = frames / "jungfrau_raw.h5";
  if (!machine.is_gpu) time_raw_module(raw_file);
  fmt::print("{:<8} {:<20} {:<9} {:>9} {:>10} {:>9}  targets: 85% on a GPU; under +20%\n", "4M",
             "algorithm", "changing", "frames/s", "of upload", "time");
  const std::vector floats = tiled_frame<float>(frames / "jungfrau_float.h5", four_million);
  time_events(machine, plain_frame(floats.data(), four_million), {}, execution, algorithms);
  const std::vector raw = tiled_frame<std::uint16_t>(raw_file + "::/raw", four_million);
  time_events(machine, plain_frame(raw.data(), four_million),
              {.raw_maps = tiled_maps(raw_file, four_million)}, execution, algorithms);
}

}  // namespace braggart::bench
