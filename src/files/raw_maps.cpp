// A Jungfrau's pedestals and gains, from the files that its sites keep them in.

#include "base/fail.hpp"
#include "braggart/settings.hpp"
#include "cpu/decode/decode.hpp"
#include "files/any_file.hpp"
#include "files/mask.hpp"
#include "formats/elements.hpp"
#include "io/hdf5/driver.hpp"
#include "io/hdf5/node.hpp"

namespace braggart {
namespace {

/// The three gain stages of some modules, each row by row.
struct StageMaps {
  Shape shape;
  std::array<std::vector<float>, RawMaps::stages> stages;
  std::vector<std::uint8_t> masked;

  void append(const EncodedFrame& frame, std::size_t stage) {
    if (shape.width != 0 && frame.shape.width != shape.width)
      fail("its rows have {} pixels, and those of the file before it {}", frame.shape.width,
           shape.width);
    if (stage == 0) shape = checked_shape(frame.shape.width, shape.height + frame.shape.height);
    Image image;
    cpu::decode(frame, image, cpu::available_simd().front());
    with_stored_type(frame.type, [&]<class Stored>(Stored) {
      for (int y = 0; y < frame.shape.height; ++y) {
        for (const Stored value : std::span(image.view().as<Stored>().row(y), shape.width))
          stages.at(stage).push_back(static_cast<float>(value));
      }
    });
    if (stages.at(stage).size() != shape.pixels()) fail("its gain stages differ in size");
    masked.resize(shape.pixels());
  }

  [[nodiscard]] std::vector<float> joined() const {
    std::vector<float> all;
    for (const std::vector<float>& stage : stages)
      all.insert(all.end(), stage.begin(), stage.end());
    return all;
  }
};

/// One module as float64, without any header. Maps after the third are for high-gain mode.
void read_bin(const std::string& file, StageMaps& maps) {
  constexpr Shape module{.width = 1024, .height = 512};
  constexpr ElementType element{.kind = ElementType::Kind::floating, .size = sizeof(double)};
  constexpr std::size_t map_bytes = module.pixels() * element.size;
  const std::unique_ptr<ByteStream> stream = open_input(file);
  if (const std::optional<std::size_t> size = stream->remaining();
      size && (*size % map_bytes != 0 || *size / map_bytes < 3 || *size / map_bytes > 6))
    fail("it has {} bytes, which are not 3 to 6 maps of 512 x 1024 float64", *size);
  FrameBuffer buffer;
  for (std::size_t stage = 0; stage < RawMaps::stages; ++stage)
    maps.append(read_elements(module, element, 1, buffer,
                              [&](std::span<std::byte> target) { read_all(*stream, target); }),
                stage);
}

void read_stack(const std::string& name, StageMaps& maps) {
  const std::unique_ptr<Stack> stack = open_stack(name, {});
  if (const std::size_t count = stack ? stack->size() : 1; count < 3 || count > 6)
    fail("it needs a map for each of the 3 gain stages on its first axis, and has {}", count);
  FrameBuffer buffer;
  for (std::size_t stage = 0; stage < RawMaps::stages; ++stage)
    maps.append(stack->read(stage, buffer).data, stage);
}

/// SwissFEL calls the data set `gains` in both kinds of file, and has a mask with the pedestals.
void read_hdf5(const std::string& input, const std::string& kind, StageMaps& maps) {
  const auto [file, selector] = split_selector(input);
  const hdf5::Node root(hdf5::open_file(file), "/");
  const hdf5::Node found = root.first_of({kind, kind + 's', "gains"});
  const std::size_t before = maps.masked.size();
  read_stack(selector.empty() && found ? file + "::" + found.path() : input, maps);
  if (!root.at("pixel_mask")) return;
  FrameBuffer buffer;
  const EncodedFrame mask = read_only_frame(file + "::/pixel_mask", {}, buffer).data;
  if (mask.shape.pixels() != maps.masked.size() - before)
    fail("its /pixel_mask does not have the size of its maps");
  mask_non_zero(mask, std::span(maps.masked).subspan(before));
}

StageMaps read_maps(std::span<const std::string> files, const std::string& kind,
                    const std::string& flag) {
  if (files.empty())
    fail<SettingError>("raw frames need both {} and {}", option("pedestal_map"),
                       option("gain_map"));
  StageMaps maps;
  for (const std::string& file : files) {
    naming_file(fmt::format("{} ({})", file, flag), [&] {
      const auto [path, selector] = split_selector(file);
      if (has_ending(path, std::to_array<std::string_view>({".bin"}))) {
        read_bin(path, maps);
      } else if (is_hdf5(*open_input(path), path, selector)) {
        read_hdf5(file, kind, maps);
      } else {
        read_stack(file, maps);
      }
    });
  }
  return maps;
}

}  // namespace

RawMaps read_raw_maps(std::span<const std::string> pedestal_files,
                      std::span<const std::string> gain_files) {
  const StageMaps pedestals = read_maps(pedestal_files, "pedestal", option("pedestal_map"));
  const StageMaps gains = read_maps(gain_files, "gain", option("gain_map"));
  if (gains.shape != pedestals.shape) {
    fail("the pedestal maps are {} x {} pixels, but the gain maps {} x {}", pedestals.shape.width,
         pedestals.shape.height, gains.shape.width, gains.shape.height);
  }
  RawMaps maps{.shape = gains.shape,
               .pedestals = pedestals.joined(),
               .gains = gains.joined(),
               .pedestal_files = {pedestal_files.begin(), pedestal_files.end()},
               .gain_files = {gain_files.begin(), gain_files.end()}};
  if (maps.pedestals == maps.gains)
    fail("the pedestal maps and the gain maps hold the same numbers");
  // The gains of the two later stages are negative, whereas a pedestal is a reading of the ADC.
  if (std::cmp_greater(std::ranges::count_if(maps.pedestals, [](float one) { return one < 0; }),
                       maps.shape.pixels()))
    fail("many pedestals are negative, as only gains are; {} and {} may be swapped",
         option("pedestal_map"), option("gain_map"));
  for (std::size_t i = 0; i < maps.gains.size(); ++i) {
    const std::size_t pixel = i % maps.shape.pixels();
    if (pedestals.masked[pixel] != 0 || gains.masked[pixel] != 0) maps.gains[i] = 0;
  }
  return maps;
}

}  // namespace braggart
