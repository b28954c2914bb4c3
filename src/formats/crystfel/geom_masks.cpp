#include "formats/crystfel/geom_masks.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "cpu/decode/decode.hpp"

namespace braggart::crystfel {
namespace {

/// Sets the flag of each pixel of `area` whose value `rejects`. Rows of flags are `pitch` apart.
template <class Function>
void flag_pixels(const AnyImageView& image, const Rect& area, std::uint8_t* flags,
                 std::ptrdiff_t pitch, const Function& rejects) {
  with_stored_type(image.type, [&]<class Stored>(Stored) {
    const ImageView<const Stored> part = image.as<Stored>().crop(area);
    for (int y = 0; y < part.shape.height; ++y) {
      std::uint8_t* row = flags + y * pitch;
      std::transform(
          row, row + part.shape.width, part.row(y), row,
          [rejects](std::uint8_t flag, Stored value) { return flag | (rejects(value) ? 1 : 0); });
    }
  });
}

std::uint8_t* corner_in(std::span<std::uint8_t> masked, const Detector& detector,
                        std::size_t panel) {
  const Rect& area = detector.panels[panel].area;
  return &masked[static_cast<std::size_t>(area.y0) * detector.shape.width + area.x0];
}

/// The values of a mask in one event.
class MaskPlane {
 public:
  MaskPlane(const Geom& geom, const MaskUse& use, const hdf5::Reader& reader,
            const std::string& file, const Event& event)
      : geom_(geom), mask_(use.mask) {
    const EventPlane plane(reader,
                           reader.open({.file = mask_.file.empty() ? file : mask_.file,
                                        .path = event.fill(mask_.path)}),
                           geom.planes[use.plane].axes, event);
    for (const std::size_t i : use.panels) {
      const GeomPanel& panel = geom.panels[i];
      if (panel.area.x1 > plane.shape().width || panel.area.y1 > plane.shape().height)
        geom.refuse(panel.line, "panel {} reaches outside its mask {} of {} x {} pixels",
                    panel.name, mask_.path, plane.shape().width, plane.shape().height);
    }
    hdf5::Holes holes;
    FrameBuffer buffer;
    cpu::decode(plane.read(buffer, holes), image_, cpu::available_simd().front());
    if (!holes.runs.empty()) fail("{}", holes.cause);
  }

  void flag(std::size_t panel, std::uint8_t* flags, std::ptrdiff_t pitch) const {
    const GeomMask bits{.good_bits = mask_.good_bits, .bad_bits = mask_.bad_bits};
    flag_pixels(
        image_.view(), geom_.panels[panel].area, flags, pitch, [bits]<class Stored>(Stored value) {
          if constexpr (std::is_integral_v<Stored>) {
            return bits.rejects(static_cast<std::uint32_t>(value));
          } else {
            return !(std::abs(value) < 0x1p32F) || bits.rejects(static_cast<std::int64_t>(value));
          }
        });
  }

 private:
  const Geom& geom_;
  const GeomMask& mask_;
  Image image_;
};

std::string found_mask_file(const Geom& geom, const GeomPanel& panel, const std::string& name) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(geom.file).parent_path();
  std::error_code absent;
  for (const fs::path& path : {fs::path(name), folder / name, folder / fs::path(name).filename()}) {
    if (fs::exists(path, absent)) return fs::absolute(path);
  }
  geom.refuse(panel.line,
              "the mask file {} of panel {} is neither in the working folder nor beside the .geom",
              excerpt(name), panel.name);
}

}  // namespace

std::vector<MaskUse> mask_uses(const Geom& geom) {
  std::map<std::pair<GeomMask, std::size_t>, std::vector<std::size_t>> panels;
  for (std::size_t i = 0; i < geom.panels.size(); ++i) {
    for (const GeomMask& mask : geom.panels[i].masks)
      panels[{mask, geom.panels[i].plane}].push_back(i);
  }
  std::vector<MaskUse> uses;
  uses.reserve(panels.size());
  for (const auto& [key, own] : panels) uses.push_back({key.first, key.second, own});
  return uses;
}

bool is_same_for_all_events(const Geom& geom, const MaskUse& use, const hdf5::Reader& reader,
                            const std::string& file) {
  const GeomMask& mask = use.mask;
  if (mask.path.find('%') != npos) return false;
  const std::vector<std::int64_t>& axes = geom.planes[use.plane].axes;
  const auto data_set =
      reader.open({.file = mask.file.empty() ? file : mask.file, .path = mask.path});
  return std::ranges::count(axes, GeomPlane::event_axis) == 0 ||
         EventPlane::lacks_event_axes(EventPlane::rank_of(*data_set), axes);
}

void apply_mask(const Geom& geom, const MaskUse& use, const hdf5::Reader& reader,
                const std::string& file, const Event& event, const Detector& detector,
                std::span<std::uint8_t> masked) {
  const MaskPlane values(geom, use, reader, file, event);
  for (const std::size_t panel : use.panels)
    values.flag(panel, corner_in(masked, detector, panel), detector.shape.width);
}

void apply_flags(const Geom& geom, const EncodedFrame& frame, const Detector& detector,
                 std::span<std::uint8_t> masked) {
  Image image;
  cpu::decode(frame, image, cpu::available_simd().front());
  for (std::size_t i = 0; i < geom.panels.size(); ++i) {
    const GeomFlags& flags = geom.panels[i].flags;
    flag_pixels(image.view(), detector.panels[i].area, corner_in(masked, detector, i),
                detector.shape.width, [&](double value) {
                  return value < flags.less_than || value > flags.more_than ||
                         std::ranges::count(flags.equal, std::nearbyint(value)) > 0;
                });
  }
}

void read_mask_files(Geom& geom) {
  for (GeomPanel& panel : geom.panels) {
    for (GeomMask& mask : panel.masks) {
      if (!mask.file.empty()) mask.file = found_mask_file(geom, panel, mask.file);
    }
  }
  const hdf5::Reader reader(geom.file);
  for (const MaskUse& use : mask_uses(geom)) {
    try {
      if (use.mask.file.empty() || !is_same_for_all_events(geom, use, reader, "")) continue;
      const MaskPlane values(geom, use, reader, "", {});
      for (const std::size_t i : use.panels) {
        GeomPanel& panel = geom.panels[i];
        panel.masked.resize(panel.area.shape().pixels());
        values.flag(i, panel.masked.data(), panel.area.shape().width);
        std::erase(panel.masks, use.mask);
      }
    } catch (const GeomError&) {
      throw;
    } catch (const Error& error) {
      const GeomPanel& panel = geom.panels[use.panels.front()];
      geom.refuse(panel.line, "the mask of panel {} cannot be read: {}", panel.name, error.what());
    }
  }
}

}  // namespace braggart::crystfel
