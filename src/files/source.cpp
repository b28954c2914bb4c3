#include "braggart/source.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "files/any_file.hpp"
#include "files/events.hpp"
#include "files/expt.hpp"
#include "files/frame_files.hpp"
#include "files/image_range.hpp"
#include "files/missing_frames.hpp"
#include "files/stream_address.hpp"

namespace braggart {
namespace {

/// Only a file that may hold several frames is opened before one is asked for.
class FileSource final : public Source {
 public:
  FileSource(std::span<const std::string> inputs, const SourceOptions& options)
      : options_(options),
        files_(list_frame_files(inputs, options.not_frames, warnings_)),
        stacks_(options) {
    std::vector<FrameSpan> held;
    held.reserve(files_.size());
    for (std::size_t file = 0; file < files_.size(); ++file)
      held.push_back(span_of(file, held.empty() ? nullptr : &held.back()));
    ImageRange range(options);
    for (const FrameSpan& span : with_missing_frames(held, files_, options, warnings_)) {
      const auto [skipped, count] = range.admit(span.first_image, span.count);
      if (count == 0) continue;
      parts_.push_back({.first_frame = size_, .span = span, .skipped = skipped});
      size_ += count;
    }
    range.demand_frames();
  }

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] SourceOptions options() const override { return options_; }
  [[nodiscard]] std::vector<std::string> warnings() const override { return warnings_; }

  [[nodiscard]] FrameName name(std::size_t index) const override {
    const Part& part = part_of(index);
    FrameName name = files_[part.span.file];
    name.image = part.span.first_image + static_cast<std::int64_t>(part.place_of(index));
    if (part.span.is_stack()) {
      name.series = files_.series_count() + part.span.file;
    } else if (part.span.is_missing) {
      name.file = files_.pattern(part.span.file).path(name.image);
    }
    return name;
  }

  void prepare() const override {
    if (parts_.front().span.is_stack()) stacks_.prepare(name(0).file);
  }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    const Part& part = part_of(index);
    if (part.span.is_missing) fail("{}", part.span.is_stack() ? frame_in_no_file : file_missing);
    const std::string file = files_[part.span.file].file;
    return part.span.is_stack() ? stacks_.read(file, part.place_of(index), buffer)
                                : read_only_frame(file, options_, buffer);
  }

 private:
  /// The frames of a span that are asked for.
  struct Part {
    std::size_t first_frame = 0;
    FrameSpan span;
    std::uint32_t skipped = 0;

    [[nodiscard]] std::size_t place_of(std::size_t frame) const {
      return skipped + frame - first_frame;
    }
  };

  [[nodiscard]] const Part& part_of(std::size_t index) const {
    if (index >= size_) fail("there is no frame {} among {}", index, size_);
    return *std::prev(std::ranges::upper_bound(parts_, index, {}, &Part::first_frame));
  }

  /// A file that cannot be opened counts as one frame, which will report why. The first file of a
  /// series speaks for the others, if it holds a lone frame.
  FrameSpan span_of(std::size_t file, const FrameSpan* before) {
    const FrameName name = files_[file];
    FrameSpan span{.file = file, .first_image = name.image};
    if (holds_one_frame(name.file) || series_of_lone_frames_.contains(name.series)) return span;
    try {
      const std::shared_ptr<const Stack> stack = stacks_.open(name.file);
      span.content = content_of(name.file, stack.get());
      if (!span.is_stack()) series_of_lone_frames_.insert(name.series);
      if (span.is_stack() && stack->size() > 0) {
        span.first_image = stack->first_image().value_or(1);
        span.count = stack->size();
        return span;
      }
    } catch (const SettingError&) {
      throw;
    } catch (const Error& error) {
      if (files_.size() == 1) fail("{}: {}", name.file, error.what());
    }
    if (before != nullptr && before->content == FileContent::part_of_collection &&
        files_.stem(before->file) == files_.stem(file)) {
      span.content = before->content;
      span.first_image = before->end_image();
    }
    return span;
  }

  SourceOptions options_;
  std::vector<std::string> warnings_;
  FileList files_;
  StackReader stacks_;
  std::set<std::size_t> series_of_lone_frames_;
  std::vector<Part> parts_;
  std::size_t size_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_source(std::span<const std::string> inputs,
                                    const SourceOptions& options) {
  if (inputs.empty()) fail<SettingError>("there is no input");
  validate(options);
  if (std::ranges::any_of(inputs, is_stream_address))
    fail<SettingError>("a stream can only be the one input of `braggart find`");
  if (std::ranges::none_of(inputs, expt::is_list))
    return needs_events(inputs, options) ? open_events(inputs, options)
                                         : std::make_unique<FileSource>(inputs, options);
  if (inputs.size() > 1)
    fail<SettingError>(
        "a .expt file must be the only input; to use only its geometry, name it with {}",
        option("geometry"));
  return expt::open(inputs.front(), options);
}

}  // namespace braggart
