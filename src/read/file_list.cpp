#include "read/file_list.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace braggart {
namespace {

namespace fs = std::filesystem;
constexpr std::string_view decimal_digits = "0123456789";
constexpr std::size_t npos = std::string::npos;

/// Any longer number is not an image number. This many still fit a double, with the centroid's
/// half.
constexpr std::size_t most_digits = 15;

std::size_t name_start(std::string_view path) { return path.rfind('/') + 1; }

std::size_t wrapper_start(std::string_view path) {
  const std::string lower = lower_case(path);
  return lower.ends_with(".gz") || lower.ends_with(".bz2") ? path.rfind('.') : path.size();
}

/// As in dxtbx: digits that end the name after a dot, else the last that stand before a dot, else
/// the last of all.
std::string_view image_number_in(std::string_view path) {
  std::string_view name = path.substr(0, wrapper_start(path)).substr(name_start(path));
  if (name.ends_with('5') && has_ending(name, hdf5_endings)) name.remove_suffix(1);
  std::string_view before_dot;
  std::string_view last;
  for (std::size_t begin = 0; (begin = name.find_first_of(decimal_digits, begin)) != npos;
       begin += last.size()) {
    last = name.substr(begin, name.find_first_not_of(decimal_digits, begin) - begin);
    const std::string_view rest = name.substr(begin + last.size());
    if (rest.starts_with('.') || (rest.empty() && name.substr(0, begin).ends_with('.')))
      before_dot = last;
  }
  const std::string_view number = before_dot.empty() ? last : before_dot;
  return number.size() > most_digits ? std::string_view() : number;
}

template <class Function>
void for_each_name_in(const std::string& folder, const Function& function) {
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    function(entry->path().filename().string());
  }
  if (error) fail("{}: cannot list the folder: {}", folder, error.message());
}

}  // namespace

std::pair<std::string, std::string> split_selector(const std::string& input) {
  std::error_code ignored;
  const std::size_t colons = input.rfind("::");
  if (colons == npos || fs::exists(input, ignored)) return {input, {}};
  return {input.substr(0, colons), input.substr(colons)};
}

bool has_ending(std::string_view name, std::span<const std::string_view> endings) {
  const std::string bare = lower_case(name.substr(0, wrapper_start(name)));
  return std::ranges::any_of(endings,
                             [&](std::string_view ending) { return bare.ends_with(ending); });
}

std::int64_t image_number_of(std::string_view path) {
  return to_number<std::int64_t>(image_number_in(path)).value_or(1);
}

std::string without_number(const std::string& path) {
  std::string file = split_selector(path).first;
  file.resize(wrapper_start(file));
  const std::string_view number = image_number_in(file);
  if (!number.empty()) file.replace(number.data() - file.data(), number.size(), 1, '#');
  return file;
}

std::string next_in_series(const std::string& path) {
  auto [file, selector] = split_selector(path);
  const std::string_view number = image_number_in(file);
  if (number.empty()) return {};
  const std::string next = fmt::format("{:0{}}", image_number_of(file) + 1, number.size());
  return file.replace(number.data() - file.data(), number.size(), next) + selector;
}

std::string fill_template(const std::string& text, std::int64_t image) {
  const std::size_t end = text.rfind('#') + 1;
  if (end <= name_start(text)) return text;
  const std::size_t begin = text.find_last_not_of('#', end - 1) + 1;
  return fmt::format("{}{:0{}}{}", text.substr(0, begin), image, end - begin, text.substr(end));
}

FileList::FileList(std::span<const std::string> inputs, std::span<const std::string> not_frames,
                   const FileKinds& kinds) {
  for (const std::string& input : inputs) {
    const auto [path, selector] = split_selector(input);
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (fs::is_directory(status) && selector.empty()) {
      add_folder(path.ends_with('/') ? path : path + '/', not_frames, kinds);
    } else if (fs::exists(status)) {
      add_file(path, selector);
    } else if (path.find_first_of("#?", name_start(path)) != npos) {
      add_template(path, selector);
    } else {
      fail("{}: {}", path, error.message());
    }
  }
}

void FileList::add(const Pattern& pattern, std::int64_t image) {
  const auto [known, is_new] = pattern_index_.try_emplace(pattern, patterns_.size());
  if (is_new) patterns_.push_back(pattern);
  const auto series =
      series_index_.try_emplace({pattern.prefix, pattern.suffix}, series_index_.size()).first;
  files_.push_back({.image = image, .pattern = known->second, .series = series->second});
}

void FileList::add_file(const std::string& path, const std::string& selector) {
  const std::string_view bare = std::string_view(path).substr(0, wrapper_start(path));
  const std::string wrapper = path.substr(bare.size()) + selector;
  const std::string_view number = image_number_in(path);
  if (number.empty()) {
    add({.prefix = std::string(bare), .suffix = {}, .wrapper = wrapper}, 1);
    return;
  }
  add({.prefix = std::string(bare.begin(), number.begin()),
       .suffix = std::string(number.end(), bare.end()),
       .wrapper = wrapper,
       .digits = static_cast<int>(number.size())},
      to_number<std::int64_t>(number).value_or(1));
}

void FileList::add_folder(const std::string& folder, std::span<const std::string> not_frames,
                          const FileKinds& kinds) {
  const auto is_frame = [&](const std::string& name) {
    std::error_code absent;
    return !name.starts_with('.') &&
           std::ranges::none_of(not_frames, [&](const std::string& other) {
             return other.ends_with(name) && fs::equivalent(other, folder + name, absent);
           });
  };
  const std::size_t first = files_.size();
  std::vector<std::string_view> sought;
  for (const std::vector<std::string_view>& endings : kinds) {
    sought.push_back(endings.front());
    for_each_name_in(folder, [&](const std::string& name) {
      if (has_ending(name, endings) && is_frame(name)) add_file(folder + name);
    });
    if (files_.size() > first) break;
  }
  if (files_.size() == first)
    fail("{}: the folder holds no {} file", folder, fmt::join(sought, ", "));
  sort_from(first);
  // A file that is there both plain and packed is one frame.
  const auto same_frame = [&](const File& a, const File& b) {
    return a.series == b.series && a.image == b.image &&
           patterns_[a.pattern].digits == patterns_[b.pattern].digits;
  };
  files_.erase(
      std::unique(files_.begin() + static_cast<std::ptrdiff_t>(first), files_.end(), same_frame),
      files_.end());
}

void FileList::add_template(const std::string& text, const std::string& selector) {
  const std::size_t name = name_start(text);
  const std::size_t end = text.find_last_of("#?") + 1;
  const std::size_t begin = text.find_last_not_of("#?", end - 1) + 1;
  const std::string_view before = std::string_view(text).substr(name, begin - name);
  const std::string_view after = std::string_view(text).substr(end);
  Pattern pattern{.prefix = text.substr(0, begin),
                  .suffix = text.substr(end, wrapper_start(text) - end),
                  .wrapper = text.substr(wrapper_start(text)) + selector,
                  .from_template = true};

  const std::size_t first = files_.size();
  for_each_name_in(text.substr(0, name), [&](std::string_view found) {
    if (found.size() < text.size() - name || !found.starts_with(before) || !found.ends_with(after))
      return;
    const std::string_view number =
        found.substr(before.size(), found.size() - before.size() - after.size());
    if (number.size() > most_digits || number.find_first_not_of(decimal_digits) != npos) return;
    // Numbers may outgrow their field, but only a single # takes any padding.
    if (end - begin > 1 && number.size() > end - begin && number.starts_with('0')) return;
    pattern.digits = static_cast<int>(number.size());
    add(pattern, to_number<std::int64_t>(number).value_or(1));
  });
  if (files_.size() == first) fail("{}: no file matches the template", text);
  sort_from(first);
}

void FileList::sort_from(std::size_t first) {
  std::ranges::sort(std::span(files_).subspan(first), [&](const File& a, const File& b) {
    const Pattern& p = patterns_[a.pattern];
    const Pattern& q = patterns_[b.pattern];
    if (p.prefix != q.prefix) return strverscmp(p.prefix.c_str(), q.prefix.c_str()) < 0;
    return std::tie(p.suffix, a.image, p.digits, p.wrapper) <
           std::tie(q.suffix, b.image, q.digits, q.wrapper);
  });
}

FrameName FileList::operator[](std::size_t index) const {
  const File& file = files_.at(index);
  const Pattern& pattern = patterns_[file.pattern];
  const std::string number =
      pattern.digits == 0 ? "" : fmt::format("{:0{}}", file.image, pattern.digits);
  return {.file = pattern.prefix + number + pattern.suffix + pattern.wrapper,
          .image = file.image,
          .series = file.series};
}

std::vector<std::string> FileList::warnings(std::int64_t first, std::int64_t last,
                                            std::string_view noun) const {
  std::vector<std::string> result;
  for (std::size_t i = 1; i < files_.size(); ++i) {
    const File& before = files_[i - 1];
    const File& file = files_[i];
    if (!patterns_[file.pattern].from_template || file.series != before.series ||
        file.image <= before.image + 1 || before.image < first || file.image > last)
      continue;
    result.push_back(
        file.image == before.image + 2
            ? fmt::format("{} {} is missing before {}", noun, file.image - 1, (*this)[i].file)
            : fmt::format("{}s {} to {} are missing before {}", noun, before.image + 1,
                          file.image - 1, (*this)[i].file));
  }
  return result;
}

}  // namespace braggart
