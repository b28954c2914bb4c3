#include "io/file_list.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace braggart {
namespace {

namespace fs = std::filesystem;
constexpr std::string_view decimal_digits = "0123456789";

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

bool ends_in(std::string_view name, std::string_view ending) {
  const std::size_t number = ending.find('#');
  if (number == npos) return name.ends_with(ending);
  if (!name.ends_with(ending.substr(number + 1))) return false;
  name.remove_suffix(ending.size() - number - 1);
  const std::string_view before = name.substr(0, name.find_last_not_of(decimal_digits) + 1);
  return before.size() < name.size() && before.ends_with(ending.substr(0, number));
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

bool differ_only_in_digits(std::string a, std::string b) {
  const auto is_digit = [](char letter) { return decimal_digits.find(letter) != npos; };
  std::erase_if(a, is_digit);
  std::erase_if(b, is_digit);
  return a == b;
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
                             [&](std::string_view ending) { return ends_in(bare, ending); });
}

std::int64_t image_number_of(std::string_view path) {
  return to_number<std::int64_t>(image_number_in(path)).value_or(1);
}

bool has_image_number(std::string_view path) { return !image_number_in(path).empty(); }

std::string without_number(const std::string& path) {
  std::string file = split_selector(path).first;
  file.resize(wrapper_start(file));
  const std::string_view number = image_number_in(file);
  if (!number.empty()) file.replace(number.data() - file.data(), number.size(), 1, '#');
  return file;
}

std::string fill_template(const std::string& text, std::int64_t image) {
  const std::size_t end = text.rfind('#') + 1;
  if (end <= name_start(text)) return text;
  const std::size_t begin = text.find_last_not_of('#', end - 1) + 1;
  return fmt::format("{}{:0{}}{}", text.substr(0, begin), image, end - begin, text.substr(end));
}

std::string folder_named(const std::string& input) {
  std::error_code absent;
  if (!fs::is_directory(input, absent)) return {};
  return input.ends_with('/') ? input : input + '/';
}

void for_each_candidate_in(const std::string& folder, std::span<const std::string> not_frames,
                           const std::function<void(const std::string&)>& function) {
  for_each_name_in(folder, [&](const std::string& name) {
    const auto is_this = [&](const std::string& other) {
      std::error_code absent;
      return other.ends_with(name) && fs::equivalent(other, folder + name, absent);
    };
    if (!name.starts_with('.') && std::ranges::none_of(not_frames, is_this)) function(name);
  });
}

std::string FilePattern::path(std::int64_t image) const {
  return prefix + (digits == 0 ? "" : fmt::format("{:0{}}", image, digits)) + suffix + wrapper;
}

FileList::FileList(std::span<const std::string> inputs, std::span<const std::string> not_frames,
                   const FileKinds& kinds) {
  for (const std::string& input : inputs) {
    if (const std::string folder = folder_named(input); !folder.empty()) {
      add_folder(folder, not_frames, kinds);
    } else {
      add_input(input);
    }
  }
}

void FileList::add_input(const std::string& input) {
  const auto [path, selector] = split_selector(input);
  std::error_code error;
  if (fs::exists(fs::status(path, error))) {
    add_file(path, selector, FilePattern::Origin::name);
  } else if (path.find_first_of("#?", name_start(path)) != npos) {
    add_template(path, selector);
  } else {
    fail("{}: {}", path, error.message());
  }
}

std::uint32_t FileList::series_of(const FilePattern& pattern) {
  const std::size_t name = name_start(pattern.prefix);
  const auto [folder, is_new_folder] = real_folders_.try_emplace(pattern.prefix.substr(0, name));
  if (is_new_folder) {
    std::error_code error;
    const fs::path real = fs::canonical(folder->first + '.', error);
    folder->second = error ? folder->first : real.string() + '/';
  }
  const std::size_t selector = std::min(pattern.wrapper.find("::"), pattern.wrapper.size());
  std::string stem = folder->second + pattern.prefix.substr(name) +
                     (pattern.digits > 0 ? "#" : "") + pattern.suffix +
                     pattern.wrapper.substr(selector);
  const auto [series, is_new] = series_index_.try_emplace(stem, stems_.size());
  if (is_new) stems_.push_back(std::move(stem));
  return series->second;
}

void FileList::add(const FilePattern& pattern, std::int64_t image) {
  const auto [known, is_new] = pattern_index_.try_emplace(pattern, patterns_.size());
  if (is_new) patterns_.push_back({.pattern = pattern, .series = series_of(pattern)});
  files_.push_back(
      {.image = image, .pattern = known->second, .series = patterns_[known->second].series});
}

void FileList::add_file(const std::string& path, const std::string& selector,
                        FilePattern::Origin origin) {
  const std::string_view bare = std::string_view(path).substr(0, wrapper_start(path));
  const std::string wrapper = path.substr(bare.size()) + selector;
  const std::string_view number = image_number_in(path);
  if (number.empty()) {
    add({.prefix = std::string(bare), .suffix = {}, .wrapper = wrapper, .origin = origin}, 1);
    return;
  }
  add({.prefix = std::string(bare.begin(), number.begin()),
       .suffix = std::string(number.end(), bare.end()),
       .wrapper = wrapper,
       .digits = static_cast<int>(number.size()),
       .origin = origin},
      to_number<std::int64_t>(number).value_or(1));
}

void FileList::add_folder(const std::string& folder, std::span<const std::string> not_frames,
                          const FileKinds& kinds) {
  const std::size_t first = files_.size();
  std::vector<std::string_view> sought;
  for (const std::vector<std::string_view>& endings : kinds) {
    sought.push_back(endings.front());
    for_each_candidate_in(folder, not_frames, [&](const std::string& name) {
      if (has_ending(name, endings)) add_file(folder + name, {}, FilePattern::Origin::folder);
    });
    if (files_.size() > first) break;
  }
  if (files_.size() == first)
    fail("{}: the folder holds no {} file", folder, fmt::join(sought, ", "));
  sort_from(first);
  // A file that is there both plain and packed is one frame.
  remove_if([&](std::size_t index) { return repeats_last(index); }, first + 1);
}

void FileList::add_template(const std::string& text, const std::string& selector) {
  const std::size_t name = name_start(text);
  const std::size_t end = text.find_last_of("#?") + 1;
  const std::size_t begin = text.find_last_not_of("#?", end - 1) + 1;
  const std::string_view before = std::string_view(text).substr(name, begin - name);
  const std::string_view after = std::string_view(text).substr(end);
  FilePattern pattern{.prefix = text.substr(0, begin),
                      .suffix = text.substr(end, wrapper_start(text) - end),
                      .wrapper = text.substr(wrapper_start(text)) + selector,
                      .origin = FilePattern::Origin::wildcards};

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
    const FilePattern& p = patterns_[a.pattern].pattern;
    const FilePattern& q = patterns_[b.pattern].pattern;
    if (p.prefix != q.prefix) return strverscmp(p.prefix.c_str(), q.prefix.c_str()) < 0;
    return std::tie(p.suffix, a.image, p.digits, p.wrapper) <
           std::tie(q.suffix, b.image, q.digits, q.wrapper);
  });
}

void FileList::put_in_order() {
  constexpr std::size_t unseen = SIZE_MAX;
  std::vector<std::size_t> rank(stems_.size(), unseen);
  std::vector<std::uint32_t> order;
  for (const File& file : files_) {
    if (std::exchange(rank[file.series], 0) == unseen) order.push_back(file.series);
  }
  for (auto begin = order.begin(); begin != order.end();) {
    const auto end = std::find_if_not(begin, order.end(), [&](std::uint32_t series) {
      return differ_only_in_digits(stems_[*begin], stems_[series]);
    });
    std::sort(begin, end, [&](std::uint32_t a, std::uint32_t b) {
      return strverscmp(stems_[a].c_str(), stems_[b].c_str()) < 0;
    });
    begin = end;
  }
  for (std::size_t place = 0; place < order.size(); ++place) rank[order[place]] = place;
  std::ranges::stable_sort(files_, {}, [&](const File& file) {
    return std::tuple(rank[file.series], file.image, patterns_[file.pattern].pattern.digits);
  });
}

void FileList::remove_if(const std::function<bool(std::size_t)>& is_unwanted, std::size_t first) {
  std::vector<File> kept;
  kept.reserve(files_.size() - first);
  for (std::size_t index = first; index < files_.size(); ++index) {
    if (!is_unwanted(index)) kept.push_back(files_[index]);
  }
  files_.resize(first);
  files_.insert(files_.end(), kept.begin(), kept.end());
}

bool FileList::repeats_last(std::size_t index) const {
  return index > 0 && files_[index].series == files_[index - 1].series &&
         number(index) == number(index - 1) && pattern(index).digits == pattern(index - 1).digits;
}

FrameName FileList::operator[](std::size_t index) const {
  const File& file = files_.at(index);
  return {.file = pattern(index).path(file.image), .image = file.image, .series = file.series};
}

std::vector<std::string> FileList::warnings(std::int64_t first, std::int64_t last,
                                            std::string_view noun) const {
  std::vector<std::string> result;
  for (std::size_t i = 1; i < files_.size(); ++i) {
    const File& before = files_[i - 1];
    const File& file = files_[i];
    if (pattern(i).origin != FilePattern::Origin::wildcards || file.series != before.series ||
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
