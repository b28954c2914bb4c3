/// Files that are never seen half-written.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"
#include "io/earlier_file.hpp"
#include "io/replaceable.hpp"

namespace braggart {

/// Written under a temporary name, and given its own by commit(). Until then, an older file of that
/// name stays as it is. A pipe or a device is written directly.
class ReplacingFile {
 public:
  /// Throws if the older file must not be replaced, as does commit().
  explicit ReplacingFile(std::filesystem::path path, OutputKind kind = OutputKind::results);
  ReplacingFile(const ReplacingFile&) = delete;
  ReplacingFile& operator=(const ReplacingFile&) = delete;
  ~ReplacingFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return file_.get(); }

  /// A folder on the same disk.
  [[nodiscard]] std::filesystem::path folder() const;

  void write(std::string_view bytes);
  void commit();

 private:
  void check_target();

  std::filesystem::path path_;
  OutputKind kind_;
  std::filesystem::path target_;     ///< Where links lead.
  std::filesystem::path temporary_;  ///< Empty if there is none.
  Descriptor file_;
};

/// Holds a part of a file until its turn comes. It has no name, so even a kill leaves nothing
/// behind.
class ScratchFile {
 public:
  explicit ScratchFile(const ReplacingFile& owner);

  [[nodiscard]] std::size_t size() const { return size_; }
  void write(std::string_view bytes);

  /// Gives it all back in pieces of 1 MiB, and gives up its own room.
  void read_back(const std::function<void(std::string_view)>& take);

  /// Appends it all to the file, and gives up its own room.
  void move_to(ReplacingFile& file);

 private:
  std::filesystem::path owner_;
  Descriptor file_;
  std::size_t size_ = 0;
};

/// Grows by whole lines, so that it can be followed. An older file comes back unless this one is
/// committed.
class LineFile {
 public:
  explicit LineFile(std::filesystem::path path);
  LineFile(const LineFile&) = delete;
  LineFile& operator=(const LineFile&) = delete;
  ~LineFile();

  /// `lines` ends in a line break.
  void write(std::string_view lines);
  void commit();

  /// For a run that was cut short. If there is an older file, gives a message that says where.
  std::optional<std::string> keep_earlier() { return earlier_ ? earlier_->keep() : std::nullopt; }

 private:
  std::filesystem::path path_;
  bool is_new_;
  Descriptor file_;
  std::optional<EarlierFile> earlier_;
  off_t size_ = 0;
};

}  // namespace braggart
