/// Files that are never seen half-written.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/descriptor.hpp"

namespace braggart {

/// Written under a temporary name, and given its own by commit(). Until then, an older file of that
/// name stays as it is. A pipe or a device is written directly.
class ReplacingFile {
 public:
  explicit ReplacingFile(std::filesystem::path path);
  ReplacingFile(const ReplacingFile&) = delete;
  ReplacingFile& operator=(const ReplacingFile&) = delete;
  ~ReplacingFile();

  void write(std::string_view bytes);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;     ///< Where links lead.
  std::filesystem::path temporary_;  ///< Empty if there is none.
  Descriptor file_;
};

/// Grows by whole lines, so that it can be followed. An older file is kept until the first line.
class LineFile {
 public:
  explicit LineFile(std::filesystem::path path);
  LineFile(const LineFile&) = delete;
  LineFile& operator=(const LineFile&) = delete;
  ~LineFile();

  /// `lines` ends in a line break.
  void write(std::string_view lines);
  void close();

 private:
  std::filesystem::path path_;
  bool is_new_;
  Descriptor file_;
  off_t size_ = 0;
};

}  // namespace braggart
