/// From the user's files, folders and templates to numbered files.
#pragma once

#include <array>
#include <cstdint>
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

/// Whether the name, less any ".gz" or ".bz2", ends in one of these in any letter case.
bool has_ending(std::string_view name, std::span<const std::string_view> endings);

/// The number in a file's name, or 1.
std::int64_t image_number_of(std::string_view path);

/// What the files of one series have in common.
std::string without_number(const std::string& path);

/// The path with the next image number; empty if it has no number.
std::string next_in_series(const std::string& path);

/// The path that a template of `#` gives an image.
std::string fill_template(const std::string& text, std::int64_t image);

/// The endings of each kind of file. A folder stands for its files of the first kind that it holds.
using FileKinds = std::vector<std::vector<std::string_view>>;

/// Holds the files of a series as one pattern, so that a long run takes 16 bytes a file.
class FileList {
 public:
  /// Throws for an input that names no file.
  FileList(std::span<const std::string> inputs, std::span<const std::string> not_frames,
           const FileKinds& kinds);

  [[nodiscard]] std::size_t size() const { return files_.size(); }
  [[nodiscard]] FrameName operator[](std::size_t index) const;

  /// The gaps in the numbering of templates, between two image numbers.
  [[nodiscard]] std::vector<std::string> warnings(std::int64_t first, std::int64_t last,
                                                  std::string_view noun = "image") const;

 private:
  /// A path around its image number. A name without a number is all prefix, and has no digits.
  struct Pattern {
    std::string prefix;
    std::string suffix;   ///< Without
    std::string wrapper;  ///< ".gz", ".bz2" or "::/data/set".
    int digits = 0;
    bool from_template = false;
    auto operator<=>(const Pattern&) const = default;
  };
  struct File {
    std::int64_t image = 1;
    std::uint32_t pattern = 0;
    std::uint32_t series = 0;
  };

  void add(const Pattern& pattern, std::int64_t image);
  void add_file(const std::string& path, const std::string& selector = {});
  void add_folder(const std::string& folder, std::span<const std::string> not_frames,
                  const FileKinds& kinds);
  void add_template(const std::string& text, const std::string& selector);
  void sort_from(std::size_t first);

  std::vector<Pattern> patterns_;
  std::map<Pattern, std::uint32_t> pattern_index_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> series_index_;
  std::vector<File> files_;
};

}  // namespace braggart
