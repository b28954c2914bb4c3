#include "formats/sls/master.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "frame/image.hpp"

namespace braggart::sls {
namespace {

/// Null if it is absent.
const nlohmann::json& member(const nlohmann::json& object, const char* key) {
  static const nlohmann::json absent;
  return object.contains(key) ? object[key] : absent;
}

std::optional<std::int64_t> integer(const nlohmann::json& object, const char* key) {
  const nlohmann::json& value = member(object, key);
  return value.is_number_integer() ? std::optional(value.get<std::int64_t>()) : std::nullopt;
}

Shape sides(const nlohmann::json& master, const char* key) {
  const auto side = [&](const char* axis) {
    const std::int64_t count = integer(member(master, key), axis).value_or(0);
    if (count < 1 || count > max_frame_side)
      fail("the master file's {} has no {} from 1 to {}", key, axis, max_frame_side);
    return static_cast<int>(count);
  };
  return {.width = side("x"), .height = side("y")};
}

void demand_jungfrau(const nlohmann::json& master) {
  const nlohmann::json& type = member(master, "Detector Type");
  if (!type.is_string()) fail("the master file gives no Detector Type");
  if (type != "Jungfrau")
    fail("the detector is of type {}, and only a Jungfrau's raw files can be read",
         excerpt(type.get<std::string>()));
  if (const std::int64_t bits = integer(master, "Dynamic Range").value_or(16); bits != 16)
    fail("the Dynamic Range is {} bits, and only 16 can be read", bits);
}

/// The ends are included. One that is not set is -1, which some versions write as unsigned.
bool is_whole_frame(const nlohmann::json& region, Shape frame) {
  const auto is_at = [&](const char* key, std::int64_t edge) {
    const std::int64_t end = integer(region, key).value_or(-1);
    return end == edge || end == -1 || end == UINT32_MAX;
  };
  return is_at("xmin", 0) && is_at("xmax", frame.width - 1) && is_at("ymin", 0) &&
         is_at("ymax", frame.height - 1);
}

void refuse_regions(const nlohmann::json& master, Shape frame) {
  const auto is_whole = [&](const nlohmann::json& region) { return is_whole_frame(region, frame); };
  if (!is_whole(member(master, "Receiver Roi")) ||
      !std::ranges::all_of(member(master, "Receiver Rois"), is_whole))
    fail("the receiver has kept only a region of interest (rx_roi), which cannot be read");
}

}  // namespace

Master parse_master(std::string_view text) {
  const nlohmann::json master = nlohmann::json::parse(text, nullptr, false);
  if (!master.is_object()) fail("the master file is not a JSON object");
  demand_jungfrau(master);
  const Shape port = sides(master, "Pixels");
  if (port != module_shape && Shape{port.width, 2 * port.height} != module_shape)
    fail("a port has {} x {} pixels, which is neither a Jungfrau's module nor half of one",
         port.width, port.height);
  const Shape ports = sides(master, "Geometry");
  const Shape frame = checked_shape(ports.width * port.width, ports.height * port.height);
  refuse_regions(master, frame);
  const int rows_read = std::clamp<std::int64_t>(
      integer(master, "Number of rows").value_or(module_shape.height), 0, module_shape.height);
  return {.frame = frame,
          .port = port,
          .packets_sent = rows_read * port.height / module_shape.height / rows_per_packet,
          .frames = static_cast<std::size_t>(
              std::max<std::int64_t>(integer(master, "Frames in File").value_or(0), 0))};
}

}  // namespace braggart::sls
