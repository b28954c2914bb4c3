#include "read/nxmx.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "core/image.hpp"
#include "core/text.hpp"
#include "cpu/decode.hpp"
#include "hdf5/driver.hpp"
#include "read/nexus.hpp"
#include "read/nxmx_geometry.hpp"
#include "read/nxmx_header.hpp"

namespace braggart::nexus {
namespace {

struct Channel {
  hsize_t index = 0;
  std::string name;
};

Channel choose_channel(const Groups& groups, const std::string& choice) {
  const std::vector<std::string> names = groups.data.at("channel").texts();
  const auto named = std::ranges::find(names, lower_case(choice), lower_case);
  const std::optional<hsize_t> number = choice.empty() ? 1 : to_number<hsize_t>(choice);
  if (named == names.end() && number.value_or(0) == 0) {
    fail<SettingError>("--channel must be a number from 1{}{}, not '{}'",
                       names.empty() ? "" : " or one of ", fmt::join(names, ", "), choice);
  }
  const hsize_t index = named != names.end() ? named - names.begin() : number.value_or(1) - 1;
  return {.index = index, .name = index < names.size() ? names[index] : ""};
}

/// What to open.
struct Request {
  std::string file;
  std::string path;
  SourceOptions options;
  std::shared_ptr<const Headers> headers;  ///< Of an earlier view, so that masks are read once.
};

std::unique_ptr<Stack> open(const Request& request);

class Frames final : public Stack {
 public:
  Frames(const Groups& groups, Request request, std::vector<std::string> warnings)
      : groups_(groups),
        request_(std::move(request)),
        reader_(request_.file, request_.options.counts_per_photon),
        parts_(find_frames(groups, request_.path, reader_)),
        channel_(choose_channel(groups, request_.options.channel)),
        has_modules_(has_stacked_modules(groups.detector)),
        warnings_(std::move(warnings)),
        is_channel_chosen_(!request_.options.channel.empty() || !channel_.name.empty()) {
    if (!request_.headers)
      request_.headers =
          std::make_shared<Headers>(groups, channel_.name, request_.options.counts_per_photon);
    // A data file by itself knows its place in the collection.
    if (parts_.front().location.file != request_.file || groups.detector) return;
    const double first = reader_.open(parts_.front().location)
                             ->node()
                             .attribute("image_nr_low")
                             .number()
                             .value_or(1);
    first_image_ = std::llround(std::clamp(first, 1.0, 1e15));
  }

  [[nodiscard]] std::size_t size() const override {
    return parts_.back().first + parts_.back().count;
  }
  [[nodiscard]] std::optional<std::int64_t> first_image() const override { return first_image_; }

  void prepare() const override {
    FrameBuffer buffer;
    read(0, buffer);
  }

  [[nodiscard]] std::optional<std::size_t> planned() const override try {
    const std::size_t frames = request_.path.empty() ? planned_frames(groups_) : 0;
    return frames > 0 ? std::optional(frames) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }

  [[nodiscard]] bool can_grow() const override try {
    return parts_.size() > 1 || reader_.open(parts_.front().location)->node().can_grow();
  } catch (const Error&) {
    return true;
  }

  [[nodiscard]] bool has_arrived(std::size_t index) const override {
    const DataPart& part = part_of(index);
    return reader_.is_written(part.location, {index - part.first});
  }

  [[nodiscard]] std::unique_ptr<Stack> renewed() const override {
    // Until the first frame is read, a writer may still be adding to the master.
    Request request = request_;
    if (!request.headers->is_in_use()) request.headers.reset();
    return open(request);
  }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    const DataPart& part = part_of(index);
    const hdf5::Extent extent = reader_.open(part.location)->extent();
    if (extent.size() > 2)
      fail("{} has {} axes, and at most 4 can be read", part.location.path, extent.size() + 2);
    const bool is_stacked = has_modules_ && extent.size() == 2;
    hdf5::Index place{index - part.first, is_stacked ? 0 : channel_.index};
    place.resize(extent.size());
    if (const hsize_t channels = extent.size() == 2 && !is_stacked ? extent[1] : 1;
        channel_.index >= channels)
      fail("--channel is {}, but the data has {}", channel_.index + 1, channels);

    const auto [plane, planes, source_index] = reader_.read(part.location, place, buffer);
    const EncodedFrame data =
        is_stacked ? stack_modules(part.location, place, extent[1], plane, buffer) : plane;
    FrameHeader header = request_.headers->header(index, data.shape, planes->element());
    header.warnings.insert(header.warnings.end(), warnings_.begin(), warnings_.end());
    if (!is_channel_chosen_ && !is_stacked && extent.size() == 2 && extent[1] > 1)
      header.warnings.push_back(
          fmt::format("the second axis of {} is taken as {} channels, and only the first is read; "
                      "see --channel",
                      part.location.path, extent[1]));
    if (data.codec == Codec::none) header.stored_codec = planes->codec_name();
    header.stored_type = planes->element().other_name();
    if (planes->element().is_native() && !is_stacked) {
      header.place = {.file = planes->location().file,
                      .data_set = planes->location().path,
                      .index = {source_index.begin(), source_index.end()}};
    }
    return {.header = std::move(header), .data = data};
  }

 private:
  [[nodiscard]] const DataPart& part_of(std::size_t index) const {
    return *std::prev(std::ranges::upper_bound(parts_, index, {}, &DataPart::first));
  }

  /// The modules one below the other. `first` is the first of them, and lies in `buffer`.
  EncodedFrame stack_modules(const hdf5::Location& location, hdf5::Index place, hsize_t count,
                             const EncodedFrame& first, FrameBuffer& buffer) const {
    const Shape shape = checked_shape(
        first.shape.width, static_cast<std::int64_t>(std::min<hsize_t>(count, max_frame_side + 1)) *
                               first.shape.height);
    const std::size_t module_bytes = first.shape.pixels() * size_of(first.type);
    const std::span<std::byte> pixels = buffer.take(count * module_bytes);
    FrameBuffer room;
    for (place.back() = 0; place.back() < count; ++place.back()) {
      const EncodedFrame module = reader_.read(location, place, room).data;
      if (module.shape != first.shape || module.type != first.type)
        fail("the modules differ in their pixel types");
      cpu::decode_to_rows(module, pixels.subspan(place.back() * module_bytes, module_bytes));
    }
    return {.bytes = pixels, .codec = Codec::none, .shape = shape, .type = first.type};
  }

  Groups groups_;
  Request request_;
  hdf5::Reader reader_;
  std::vector<DataPart> parts_;
  Channel channel_;
  bool has_modules_;
  std::vector<std::string> warnings_;
  bool is_channel_chosen_;
  std::int64_t first_image_ = 1;
};

std::unique_ptr<Stack> open(const Request& request) {
  hdf5::register_filters();
  hdf5::look_afresh();
  const hdf5::Id id = hdf5::open_file(request.file);
  const std::string shortfall = hdf5::describe_shortfall(id);
  try {
    const Groups groups({id, "/"});
    std::vector<std::string> warnings;
    if (!shortfall.empty()) warnings.push_back(shortfall);
    if (const std::size_t entries = children_of_class(groups.root, "NXentry").size();
        request.path.empty() && entries > 1)
      warnings.push_back(fmt::format(
          "the file has {} entries, and only {} is read; name another's frames as FILE::/path",
          entries, groups.entry.path()));
    return std::make_unique<Frames>(groups, request, std::move(warnings));
  } catch (const Error&) {
    if (shortfall.empty()) throw;
    fail("{}", shortfall);
  }
}

}  // namespace

std::unique_ptr<Stack> open(const std::string& file, const std::string& path,
                            const SourceOptions& options) {
  return open({.file = file, .path = path, .options = options});
}

}  // namespace braggart::nexus
