#include "files/expt.hpp"

#include <algorithm>
#include <functional>

#include "files/any_file.hpp"
#include "files/image_range.hpp"
#include "files/mask.hpp"
#include "formats/dials/expt_list.hpp"
#include "formats/sls/names.hpp"
#include "geometry/detector.hpp"
#include "io/file_list.hpp"
#include "io/input_file.hpp"

namespace braggart::expt {
namespace {

/// The file keeps its pixel mask and its markers, which a list does not hold.
Detector modelled(Detector detector, const Images& images) {
  const Model& model = *images.model;
  calibrate(detector, model.calibration);
  validate(detector);
  if (images.is_shifted) withhold_geometry(detector, std::string(shift_fault));
  // Older lists left out the ends of the range, and -1 marks a gap.
  const bool starts_at_gap = model.trusted_range.low == -1 && detector.trusted_range.low != -1;
  detector.trusted_range = {.low = starts_at_gap ? 0 : model.trusted_range.low,
                            .high = model.trusted_range.high};
  if (model.polarization) detector.polarization = model.polarization;
  detector.gain = model.gain;
  detector.pedestal = model.pedestal;
  detector.gaps.clear();
  for (const auto& [panel, part] : model.untrusted) {
    const Rect& area = detector.panels[panel].area;
    detector.gaps.push_back({area.x0 + std::max(part.x0, 0), area.y0 + std::max(part.y0, 0),
                             std::min(area.x0 + part.x1, area.x1),
                             std::min(area.y0 + part.y1, area.y1)});
  }
  return detector;
}

/// The pickled masks of a list, each joined with the mask of an image file. Frames that share
/// their masks get the same pointer, so that the static mask is not built anew for each.
class ListMasks {
 public:
  /// Throws if the file is not a mask of DIALS.
  std::shared_ptr<const Mask> read(const std::string& file) {
    return listed_.get(file, [&] {
      return naming_file("the mask " + file, [&] {
        std::optional<Mask> mask = read_if_pickled(file);
        if (!mask) fail("it is not a Python pickle of protocol 2 to 5");
        return std::make_shared<Mask>(*std::move(mask));
      });
    });
  }

  void apply(const std::string& file, Detector& detector) {
    const Key key{.file = file, .own = detector.mask, .panels = areas_of(detector)};
    detector.mask = joined_.get(key, [&] {
      auto mask = std::make_shared<Mask>(in_frame_of(detector, *read(file)));
      if (key.own)
        std::ranges::transform(mask->masked, key.own->masked, mask->masked.begin(), std::bit_or());
      return mask;
    });
  }

 private:
  struct Key {
    std::string file;
    std::shared_ptr<const Mask> own;
    std::vector<Rect> panels;  ///< After the whole frame.
    bool operator==(const Key&) const = default;
  };

  static std::vector<Rect> areas_of(const Detector& detector) {
    std::vector<Rect> areas{{0, 0, detector.shape.width, detector.shape.height}};
    for (const Panel& panel : detector.panels) areas.push_back(panel.area);
    return areas;
  }

  Recent<std::string, Mask> listed_{2};
  Recent<Key, Mask> joined_{2};
};

class ListSource final : public Source {
 public:
  ListSource(std::vector<Images> list, const SourceOptions& options)
      : options_(options), list_(std::move(list)), stacks_(options) {
    ImageRange range(options);
    for (const Images& images : list_) {
      const std::int64_t first = images.first.value_or(image_number_of(images.path));
      const auto [skipped, count] = range.admit(first, images.count);
      if (count > 0)
        parts_.push_back(
            {.first_frame = size_, .images = &images, .first_image = first, .skipped = skipped});
      size_ += count;
    }
    range.demand_frames();
    if (const std::string& mask = parts_.front().images->mask; !mask.empty()) masks_.read(mask);
  }

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] SourceOptions options() const override { return options_; }

  [[nodiscard]] FrameName name(std::size_t index) const override {
    const Part& part = part_of(index);
    const Images& images = *part.images;
    const std::int64_t image =
        part.first_image + static_cast<std::int64_t>(part.skipped + index - part.first_frame);
    return {.file = images.is_template ? fill_template(images.path, image) : images.path,
            .image = image,
            .series = static_cast<std::size_t>(images.experiment->id)};
  }

  void prepare() const override {
    if (parts_.front().images->is_stack) stacks_.prepare(name(0).file);
  }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    const Part& part = part_of(index);
    const Images& images = *part.images;
    const FrameName own = name(index);
    const std::string& file = own.file;
    const std::int64_t image = own.image;
    Frame frame = images.is_stack ? stacks_.read(file, image - 1, buffer)
                                  : read_only_frame(file, options_, buffer);
    FrameHeader& header = frame.header;
    header.experiment = images.experiment;
    Detector detector = modelled(*header.detector, images);
    if (!images.mask.empty()) masks_.apply(images.mask, detector);
    header.detector = std::make_shared<Detector>(std::move(detector));
    const auto [start, width] = images.oscillation;
    header.oscillation = {.start = start + static_cast<double>(image - part.first_image) * width,
                          .width = width};
    header.goniometer = images.goniometer;
    header.geometry_warnings.clear();
    header.warnings.insert(header.warnings.end(), images.model->warnings.begin(),
                           images.model->warnings.end());
    return frame;
  }

 private:
  struct Part {
    std::size_t first_frame = 0;
    const Images* images = nullptr;
    std::int64_t first_image = 1;
    std::size_t skipped = 0;
  };

  [[nodiscard]] const Part& part_of(std::size_t index) const {
    if (index >= size_) fail("there is no frame {} among {}", index, size_);
    return *std::prev(std::ranges::upper_bound(parts_, index, {}, &Part::first_frame));
  }

  SourceOptions options_;
  std::vector<Images> list_;
  mutable ListMasks masks_;
  StackReader stacks_;
  std::vector<Part> parts_;
  std::size_t size_ = 0;
};

}  // namespace

bool is_list(const std::string& input) {
  return has_ending(input, std::array<std::string_view, 2>{".expt", ".json"}) &&
         !sls::is_master(input);
}

std::unique_ptr<Source> open(const std::string& file, const SourceOptions& options) try {
  std::vector<Images> list = read_list(read_text(file, max_bytes), file);
  if (list.empty()) fail("the list names no image");
  return std::make_unique<ListSource>(std::move(list), options);
} catch (const Error& error) {
  fail("{}: {}", file, error.what());
}

}  // namespace braggart::expt
