/// The files of a folder or a template, each once, as they appear.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "braggart/source.hpp"
#include "core/stopwatch.hpp"
#include "read/file_list.hpp"

namespace braggart {

/// Files come in the order of their numbers. A gap is left open for a moment, as several writers
/// may be at work; a file that fills it after that comes out of order.
class NewFiles {
 public:
  NewFiles(std::string input, SourceOptions options);

  /// The next file, if there is one yet.
  std::optional<FrameName> next();

  /// Whether the input has proved to be a file, and that has been given.
  [[nodiscard]] bool is_exhausted() const { return is_exhausted_; }

  /// Why no file has been found so far.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

  /// A warning for each series that lacks files. This alone may be called on another thread.
  [[nodiscard]] std::vector<std::string> gaps() const;

 private:
  struct Series {
    std::size_t number = 0;
    std::string first_file;
    std::set<std::int64_t> images;  ///< That have been queued.
  };

  void list();
  Series& series_of(const std::string& file);
  bool queue(const std::string& file, std::int64_t image);

  std::string input_;
  SourceOptions options_;
  FileKinds kinds_;
  mutable std::mutex mutex_;  ///< Held to change `series_`.
  std::map<std::string, Series> series_;
  std::deque<FrameName> queued_;
  std::string last_;
  std::string trouble_;
  bool is_exhausted_ = false;
  std::optional<Stopwatch> gap_;  ///< Since it was first seen.
  Stopwatch since_listing_;
  double pause_ = 0;  ///< Between listings, which are slow in a large folder.
};

}  // namespace braggart
