#include "read/new_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "braggart/error.hpp"
#include "read/any_file.hpp"

namespace braggart {

namespace fs = std::filesystem;

NewFiles::NewFiles(std::string input, SourceOptions options)
    : input_(std::move(input)), options_(std::move(options)), kinds_(kinds_of_frame_file()) {}

std::optional<FrameName> NewFiles::next() {
  if (queued_.empty() && !is_exhausted_) {
    std::error_code absent;
    const std::string likely = next_in_series(last_);
    const std::string file = split_selector(likely).first;
    if (fs::exists(file, absent) && queue(likely, image_number_of(file))) {
      gap_.reset();
    } else if (since_listing_.seconds() >= pause_) {
      since_listing_.lap();
      list();
      pause_ = 4 * since_listing_.lap();
    }
  }
  if (queued_.empty()) return std::nullopt;
  FrameName name = std::move(queued_.front());
  queued_.pop_front();
  last_ = name.file;
  return name;
}

void NewFiles::list() try {
  constexpr double gap_seconds = 2;
  const FileList files({&input_, 1}, options_.not_frames, kinds_);
  std::error_code absent;
  is_exhausted_ = fs::is_regular_file(split_selector(input_).first, absent);
  // A folder keeps to the kind of file that it had first.
  std::erase_if(kinds_, [&](const auto& endings) { return !has_ending(files[0].file, endings); });
  const bool skips_gaps = gap_ && gap_->seconds() >= gap_seconds;
  bool has_gap = false;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const FrameName name = files[i];
    const std::set<std::int64_t>& images = series_of(name.file).images;
    if (!skips_gaps && !images.empty() && name.image > *images.rbegin() + 1) {
      has_gap = true;
    } else {
      queue(name.file, name.image);
    }
  }
  if (!has_gap) gap_.reset();
  if (has_gap && !gap_) gap_.emplace();
} catch (const Error& error) {
  trouble_ = error.what();
}

std::vector<std::string> NewFiles::gaps() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> warnings;
  for (const auto& [stem, series] : series_) {
    const auto gap = std::ranges::adjacent_find(series.images, [&](std::int64_t a, std::int64_t b) {
      return b > a + 1 && b > options_.first_image && a < options_.last_image;
    });
    if (gap != series.images.end())
      warnings.push_back(
          fmt::format("number {} never came, of the files like {}", *gap + 1, series.first_file));
  }
  return warnings;
}

NewFiles::Series& NewFiles::series_of(const std::string& file) {
  const std::scoped_lock lock(mutex_);
  return series_
      .try_emplace(without_number(file), Series{.number = series_.size(), .first_file = file})
      .first->second;
}

bool NewFiles::queue(const std::string& file, std::int64_t image) {
  Series& series = series_of(file);
  const std::scoped_lock lock(mutex_);
  if (!series.images.insert(image).second) return false;
  queued_.push_back({.file = file, .image = image, .series = series.number});
  return true;
}

}  // namespace braggart
