#include "braggart/source.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "read/any_file.hpp"
#include "read/expt.hpp"
#include "read/file_list.hpp"
#include "read/image_range.hpp"

namespace braggart {
namespace {

/// Only a file that may hold several frames is opened before one is asked for.
class FileSource final : public Source {
 public:
  FileSource(std::span<const std::string> inputs, const SourceOptions& options)
      : options_(options),
        files_(inputs, options.not_frames, kinds_of_frame_file()),
        stacks_(options) {
    ImageRange range(options);
    for (std::size_t file = 0; file < files_.size(); ++file) {
      const FrameName name = files_[file];
      const std::shared_ptr<const Stack> stack = probe(name);
      const std::int64_t first = stack ? stack->first_image().value_or(1) : name.image;
      const auto [skipped, count] = range.admit(first, stack ? stack->size() : 1);
      if (count == 0) continue;
      parts_.push_back({.first_frame = size_,
                        .file = file,
                        .first_image = first,
                        .skipped = skipped,
                        .is_stack = !!stack});
      size_ += count;
    }
    range.demand_frames();
  }

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] SourceOptions options() const override { return options_; }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    return files_.warnings(options_.first_image, options_.last_image);
  }

  [[nodiscard]] FrameName name(std::size_t index) const override {
    const Part& part = part_of(index);
    FrameName name = files_[part.file];
    name.image = part.first_image + static_cast<std::int64_t>(part.place_of(index));
    if (part.is_stack) name.series = files_.size() + part.file;
    return name;
  }

  void prepare() const override {
    if (parts_.front().is_stack) stacks_.prepare(name(0).file);
  }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    const Part& part = part_of(index);
    const std::string file = files_[part.file].file;
    return part.is_stack ? stacks_.read(file, part.place_of(index), buffer)
                         : read_only_frame(file, options_, buffer);
  }

 private:
  /// The frames that come from one file.
  struct Part {
    std::size_t first_frame = 0;
    std::size_t file = 0;
    std::int64_t first_image = 1;
    std::uint32_t skipped = 0;
    bool is_stack = false;

    [[nodiscard]] std::size_t place_of(std::size_t frame) const {
      return skipped + frame - first_frame;
    }
  };

  [[nodiscard]] const Part& part_of(std::size_t index) const {
    if (index >= size_) fail("there is no frame {} among {}", index, size_);
    return *std::prev(std::ranges::upper_bound(parts_, index, {}, &Part::first_frame));
  }

  /// The file, if it numbers its frames itself. One that cannot be opened counts as a frame, which
  /// will report why. The first file of a series speaks for the others.
  std::shared_ptr<const Stack> probe(const FrameName& name) {
    if (holds_one_frame(name.file) || series_of_lone_frames_.contains(name.series)) return nullptr;
    std::shared_ptr<const Stack> stack;
    try {
      stack = stacks_.open(name.file);
    } catch (const SettingError&) {
      throw;
    } catch (const Error& error) {
      if (files_.size() == 1) fail("{}: {}", name.file, error.what());
      return nullptr;
    }
    if (stack && stack->first_image()) return stack->size() > 0 ? stack : nullptr;
    series_of_lone_frames_.insert(name.series);
    return nullptr;
  }

  SourceOptions options_;
  FileList files_;
  StackReader stacks_;
  std::set<std::size_t> series_of_lone_frames_;
  std::vector<Part> parts_;
  std::size_t size_ = 0;
};

}  // namespace

bool is_stream_address(std::string_view input) {
  const std::string start = lower_case(input.substr(0, 6));
  return start == "tcp://" || start == "ipc://";
}

void validate(const SourceOptions& options) {
  if (options.first_image > options.last_image) {
    fail<SettingError>("--images must go from low to high, not {}:{}", options.first_image,
                       options.last_image);
  }
  check_range("--counts-per-photon", options.counts_per_photon, 1e-12, 1e12);
}

std::unique_ptr<Source> open_source(std::span<const std::string> inputs,
                                    const SourceOptions& options) {
  if (inputs.empty()) fail<SettingError>("there is no input");
  validate(options);
  if (std::ranges::any_of(inputs, is_stream_address))
    fail<SettingError>("a stream can only be the one input of `braggart find`");
  if (std::ranges::none_of(inputs, expt::is_list))
    return std::make_unique<FileSource>(inputs, options);
  if (inputs.size() > 1)
    fail<SettingError>(
        "a .expt file must be the only input; to use only its geometry, name it with --geometry");
  return expt::open(inputs.front(), options);
}

}  // namespace braggart
