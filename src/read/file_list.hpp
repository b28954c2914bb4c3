/// From the user's files, folders and templates to numbered files.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "braggart/frame.hpp"

namespace braggart {

/// Holds the files of a series as one pattern, so that a long run takes 16 bytes a file.
class FileList {
 public:
  /// Throws for an input that names no file.
  explicit FileList(std::span<const std::string> inputs);

  /// Throws if that leaves no file.
  void keep_images(std::int64_t first, std::int64_t last);

  [[nodiscard]] std::size_t size() const { return files_.size(); }
  [[nodiscard]] FrameName operator[](std::size_t index) const;

  /// The gaps in the numbering of templates.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  /// A path around its image number. A name without a number is all prefix, and has no digits.
  struct Pattern {
    std::string prefix;
    std::string suffix;   ///< Without
    std::string wrapper;  ///< ".gz" or ".bz2".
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
  void add_file(const std::string& path);
  void add_folder(const std::string& folder);
  void add_template(const std::string& text);
  void sort_from(std::size_t first);

  std::vector<Pattern> patterns_;
  std::map<Pattern, std::uint32_t> pattern_index_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> series_index_;
  std::vector<File> files_;
};

}  // namespace braggart
