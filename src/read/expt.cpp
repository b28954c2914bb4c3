#include "read/expt.hpp"

#include <algorithm>

#include "read/any_file.hpp"
#include "read/expt_list.hpp"
#include "read/file_list.hpp"
#include "read/image_range.hpp"
#include "read/input_file.hpp"

namespace braggart::expt {
namespace {

/// The file keeps its pixel mask and its markers, which a list does not hold.
Detector modelled(Detector detector, const Model& model) {
  calibrate(detector, model.calibration);
  detector.trusted_range = model.trusted_range;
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

class ListSource final : public Source {
 public:
  ListSource(List list, const SourceOptions& options)
      : options_(options), list_(std::move(list)), stacks_(options) {
    ImageRange range(options);
    for (const Images& images : list_.images) {
      const std::int64_t first = images.first.value_or(image_number_of(images.path));
      const auto [skipped, count] = range.admit(first, images.count);
      if (count > 0)
        parts_.push_back(
            {.first_frame = size_, .images = &images, .first_image = first, .skipped = skipped});
      size_ += count;
    }
    range.demand_frames();
  }

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] SourceOptions options() const override { return options_; }
  [[nodiscard]] std::vector<std::string> warnings() const override { return list_.warnings; }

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
    const auto [file, image, series, is_streamed] = name(index);
    Frame frame = images.is_stack ? stacks_.read(file, image - 1, buffer)
                                  : read_only_frame(file, options_, buffer);
    FrameHeader& header = frame.header;
    header.experiment = images.experiment;
    header.detector = std::make_shared<Detector>(modelled(*header.detector, *images.model));
    const auto [start, width] = images.oscillation;
    header.oscillation = {.start = start + static_cast<double>(image - part.first_image) * width,
                          .width = width};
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
  List list_;
  StackReader stacks_;
  std::vector<Part> parts_;
  std::size_t size_ = 0;
};

}  // namespace

bool is_list(const std::string& input) {
  return has_ending(input, std::array<std::string_view, 2>{".expt", ".json"});
}

std::unique_ptr<Source> open(const std::string& file, const SourceOptions& options) try {
  List list = read_list(read_text(file, max_bytes), file);
  if (list.images.empty()) fail("the list names no image");
  return std::make_unique<ListSource>(std::move(list), options);
} catch (const Error& error) {
  fail("{}: {}", file, error.what());
}

}  // namespace braggart::expt
