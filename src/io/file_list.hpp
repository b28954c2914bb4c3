/// From the user's files, folders and templates to numbered files.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "braggart/frame.hpp"

namespace braggart {

inline constexpr std::array<std::string_view, 6> hdf5_endings{".h5",  ".hdf5", ".hdf",
                                                              ".nxs", ".nx",   ".cxi"};

/// An input cut before its "::/data/set", if it has one and is not itself the name of a file.
std::pair<std::string, std::string> split_selector(const std::string& input);

/// Whether the name, less any ".gz" or ".bz2", ends in one of these in any letter case. A `#`
/// in one stands for a number.
bool has_ending(std::string_view name, std::span<const std::string_view> endings);

/// The number in a file's name, or 1.
std::int64_t image_number_of(std::string_view path);

bool has_image_number(std::string_view path);

/// What the names of the files of one series have in common.
std::string without_number(const std::string& path);

/// The path that a template of `#` gives an image.
std::string fill_template(const std::string& text, std::int64_t image);

/// The folder that an input names, with a slash at its end; empty if it names none.
std::string folder_named(const std::string& input);

/// Calls a function with the name of each entry that is neither hidden nor one of `not_frames`.
void for_each_candidate_in(const std::string& folder, std::span<const std::string> not_frames,
                           const std::function<void(const std::string&)>& function);

/// A path around its image number. A name without a number is all prefix, and has no digits.
struct FilePattern {
  enum class Origin : std::uint8_t { name, folder, wildcards };

  std::string prefix;
  std::string suffix;   ///< What follows the number, up to the wrapper.
  std::string wrapper;  ///< ".gz", ".bz2" or "::/data/set".
  int digits = 0;
  Origin origin = Origin::name;  ///< How the user named the file.

  [[nodiscard]] std::string path(std::int64_t image) const;
  auto operator<=>(const FilePattern&) const = default;
};

/// The endings of each kind of file. A folder stands for its files of the first kind that it holds.
using FileKinds = std::vector<std::vector<std::string_view>>;

/// Holds the files of a series as one pattern, so that a long run takes 16 bytes a file.
class FileList {
 public:
  FileList() = default;

  /// Throws for an input that names no file.
  FileList(std::span<const std::string> inputs, std::span<const std::string> not_frames,
           const FileKinds& kinds);

  /// Adds a file or the files of a template. Throws if there are none.
  void add_input(const std::string& input);

  /// Adds a folder's files of the first kind that it holds. Throws if there are none.
  void add_folder(const std::string& folder, std::span<const std::string> not_frames,
                  const FileKinds& kinds);

  /// Brings the files of each series together, by number, and likewise sorts neighbouring series
  /// whose names differ only in numbers. A shell lists x_10 before x_2.
  void put_in_order();

  /// Removes the files whose index `is_unwanted`, among those from `first` on.
  void remove_if(const std::function<bool(std::size_t)>& is_unwanted, std::size_t first = 0);

  /// Whether a file is the one before it again, by another path or in another wrapper.
  [[nodiscard]] bool repeats_last(std::size_t index) const;

  [[nodiscard]] std::size_t size() const { return files_.size(); }
  [[nodiscard]] std::size_t series_count() const { return stems_.size(); }
  [[nodiscard]] FrameName operator[](std::size_t index) const;
  [[nodiscard]] std::int64_t number(std::size_t index) const { return files_[index].image; }
  [[nodiscard]] const FilePattern& pattern(std::size_t index) const {
    return patterns_[files_[index].pattern].pattern;
  }

  /// What the files of a series have in common, however their folder is spelt.
  [[nodiscard]] const std::string& stem(std::size_t index) const {
    return stems_[files_[index].series];
  }

  /// The gaps in the numbering of templates, between two image numbers.
  [[nodiscard]] std::vector<std::string> warnings(std::int64_t first, std::int64_t last,
                                                  std::string_view noun = "image") const;

 private:
  struct KnownPattern {
    FilePattern pattern;
    std::uint32_t series = 0;
  };
  struct File {
    std::int64_t image = 1;
    std::uint32_t pattern = 0;
    std::uint32_t series = 0;
  };

  std::uint32_t series_of(const FilePattern& pattern);
  void add(const FilePattern& pattern, std::int64_t image);
  void add_file(const std::string& path, const std::string& selector, FilePattern::Origin origin);
  void add_template(const std::string& text, const std::string& selector);
  void sort_from(std::size_t first);

  std::vector<KnownPattern> patterns_;
  std::map<FilePattern, std::uint32_t> pattern_index_;
  std::vector<std::string> stems_;
  std::map<std::string, std::uint32_t> series_index_;
  std::map<std::string, std::string> real_folders_;
  std::vector<File> files_;
};

}  // namespace braggart
