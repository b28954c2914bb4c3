/// Standard output and standard error. No control code of a message reaches either.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <string_view>

#include "braggart/find.hpp"
#include "braggart/hit_files.hpp"

namespace braggart::cli {

/// Throws if that fails, or if the reader still takes nothing two seconds after a Ctrl-C.
void print(std::string_view lines, int descriptor = STDOUT_FILENO);

/// A line on standard error.
void complain(std::string_view message);

/// Messages of one kind, of which a damaged input can give thousands. Only the first are shown.
class Complaints {
 public:
  /// `subject` says in the plural what they are about.
  explicit Complaints(std::string_view subject) : subject_(subject) {}

  void add(std::string_view message);
  void reset() { count_ = 0; }

 private:
  static constexpr std::size_t most_listed = 50;

  std::string_view subject_;
  std::size_t count_ = 0;
};

/// On standard error, if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(bool is_wanted = true);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  [[nodiscard]] bool is_due() const { return is_shown_ && Clock::now() >= next_drawing_; }

  /// `done` things are this share of all, and `text` says so.
  void draw(double share, std::size_t done, std::string_view text);
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_shown_;
  bool is_drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_;
};

void tell_of_failed_frames(const Summary& summary);

/// Reports damaged frames, warnings and progress.
class Console final : public Sink {
 public:
  Console(std::size_t frames, bool show_progress) : frames_(frames), bar_(show_progress) {}

  void on_frame(const FrameRecord& record) override;
  void on_warning(const std::string& message) override;
  void finish() override { bar_.erase(); }

 private:
  std::size_t frames_;
  ProgressBar bar_;
  Complaints damage_{"frames that cannot be used"};
  std::size_t series_ = 0;
};

/// The same for a run of hits.
class HitConsole final : public ClusterSink {
 public:
  void on_progress(std::int64_t hits, double share) override;
  void on_warning(const std::string& message) override;
  void on_damage(const std::string& message) override;
  void finish() override { bar_.erase(); }

 private:
  ProgressBar bar_;
  Complaints damage_{"cases of damage"};
};

}  // namespace braggart::cli
