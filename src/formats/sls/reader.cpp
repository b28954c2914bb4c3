#include "formats/sls/reader.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "formats/sls/master.hpp"
#include "formats/sls/names.hpp"
#include "formats/sls/numbering.hpp"
#include "formats/sls/port.hpp"
#include "io/file_list.hpp"
#include "io/input_file.hpp"

namespace braggart::sls {
namespace {

/// The folder is listed, since any of the files may be missing.
std::vector<Port> ports_of(const std::filesystem::path& path, const Master& master) {
  const std::string folder = (path.parent_path() / "").string();
  std::vector<std::map<std::uint64_t, std::string>> found(master.rows() * master.columns());
  for_each_candidate_in(folder, {}, [&](const std::string& name) {
    const std::optional<DataName> data = parse_data_name(name);
    if (!data || data->master != path.filename()) return;
    if (data->port >= found.size())
      fail("{} is of no port, as the master file's Geometry has only {}", name, found.size());
    found[data->port][data->file] = folder + name;
  });
  std::vector<Port> ports;
  for (const auto& numbered : found) {
    std::vector<std::string> files;
    files.reserve(numbered.size());
    for (const auto& [number, file] : numbered) files.push_back(file);
    ports.emplace_back(std::move(files), master.port);
  }
  return ports;
}

/// The port in each place, column by column. Ports lie where their headers say, and the others
/// fill the places that are left in the order of their numbers. None if the headers are at odds.
std::optional<std::vector<std::size_t>> stated_layout(std::span<const Port> ports,
                                                      const Master& master) {
  const std::size_t vacant = ports.size();
  std::vector<std::size_t> layout(ports.size(), vacant);
  for (std::size_t port = 0; port < ports.size(); ++port) {
    const std::optional<Place> place = ports[port].place();
    if (!place) continue;
    if (place->row >= master.rows() || place->column >= master.columns()) return std::nullopt;
    if (std::exchange(layout[place->column * master.rows() + place->row], port) != vacant)
      return std::nullopt;
  }
  for (std::size_t port = 0; port < ports.size(); ++port) {
    if (!ports[port].place()) *std::ranges::find(layout, vacant) = port;
  }
  return layout;
}

std::shared_ptr<const Detector> jungfrau(Shape shape) {
  Detector detector = plain_detector(shape, PixelType::uint16);
  detector.geometry.pixel_size = Vec2{.x = 0.075, .y = 0.075};
  detector.is_raw = true;
  return std::make_shared<Detector>(std::move(detector));
}

class Acquisition final : public Stack {
 public:
  explicit Acquisition(const std::filesystem::path& path)
      : master_(parse_master(read_text(path, std::size_t{1} << 20))),
        ports_(ports_of(path, master_)),
        numbering_(ports_),
        layout_(stated_layout(ports_, master_)),
        detector_(jungfrau(master_.frame)) {
    if (numbering_.size() == 0)
      fail("no data file (NAME_d0_f0_0.raw and the like) with a whole frame lies beside it");
    if (numbering_.size() > max_stack_frames)
      fail("the {} frames are past the limit of {}", numbering_.size(), max_stack_frames);
    warn_of_files();
  }

  [[nodiscard]] std::size_t size() const override { return numbering_.size(); }
  [[nodiscard]] std::optional<std::int64_t> first_image() const override { return 1; }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    const std::uint64_t number = numbering_.number_of(index);
    auto* pixels = reinterpret_cast<std::uint16_t*>(
        buffer.take(master_.frame.pixels() * sizeof(std::uint16_t)).data());
    FrameHeader header{.format = "SLS receiver", .detector = detector_, .warnings = warnings_};
    bool is_held = false;
    for (std::size_t place = 0; place < ports_.size(); ++place)
      is_held |= read_place(place, number, pixels, header.warnings);
    if (!is_held) fail("no data file holds the detector's frame number {}", number);
    return {.header = std::move(header), .data = plain_frame(pixels, master_.frame)};
  }

 private:
  void warn_of_files() {
    if (!layout_)
      warnings_.emplace_back(
          "the ports' rows and columns do not fit the master file's Geometry, so the ports are "
          "placed in the order of their numbers");
    if (numbering_.skips_numbers())
      warnings_.emplace_back(
          "most frame numbers are missing from the data files, so images count only those there");
    if (std::ranges::any_of(ports_, &Port::repeats_numbers))
      warnings_.emplace_back("a port has several frames of one number, of which one is read");
    if (numbering_.size() < master_.frames)
      warnings_.push_back(fmt::format("the data files hold {} of the master file's {} frames",
                                      numbering_.size(), master_.frames));
  }

  /// Whether the port in that place has the frame. A warning names no frame, so that a long run
  /// has at most two for each port.
  bool read_place(std::size_t place, std::uint64_t number, std::uint16_t* frame,
                  std::vector<std::string>& warnings) const {
    const std::size_t port = layout_ ? (*layout_)[place] : place;
    const std::size_t pitch = master_.frame.width;
    std::uint16_t* corner = frame + place % master_.rows() * master_.port.height * pitch +
                            place / master_.rows() * master_.port.width;
    const std::optional<RecordHeader> record = ports_[port].read(number, corner, pitch);
    const int packets = master_.port.height / rows_per_packet;
    if (record && std::cmp_equal(record->packets_caught, packets)) return true;
    // Unless it was told to pad, the receiver leaves an earlier frame's rows in a lost packet's.
    for (int y = 0; y < master_.port.height; ++y) {
      if (!record || !record->has_packet(y / rows_per_packet))
        std::fill_n(corner + y * pitch, master_.port.width, lost_pixel);
    }
    if (!record) {
      warnings.push_back(fmt::format("port d{} lacks frames, in which it is masked", port));
    } else if (std::cmp_less(record->packets_caught, master_.packets_sent)) {
      warnings.push_back(fmt::format("port d{} has lost packets, whose rows are masked", port));
    }
    return record.has_value();
  }

  Master master_;
  std::vector<Port> ports_;
  Numbering numbering_;
  std::optional<std::vector<std::size_t>> layout_;
  std::shared_ptr<const Detector> detector_;
  std::vector<std::string> warnings_;  ///< For every frame.
};

}  // namespace

std::unique_ptr<Stack> open(const std::filesystem::path& master) {
  return std::make_unique<Acquisition>(master);
}

}  // namespace braggart::sls
