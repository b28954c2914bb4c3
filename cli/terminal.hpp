/// Standard output and standard error.
#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

#include "braggart/sink.hpp"

namespace braggart::cli {

/// To standard output, flushed. Throws if that fails.
void print(std::string_view text);

/// A line on standard error.
void complain(std::string_view message);

/// Reports damaged frames and warnings, and shows a progress bar if standard error is a terminal.
class Console final : public Sink {
 public:
  Console(std::size_t frames, bool show_progress);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { erase_bar(); }

  void on_frame(const FrameRecord& record) override;
  void on_warning(const std::string& message) override;
  void finish() override { erase_bar(); }

 private:
  using Clock = std::chrono::steady_clock;

  void draw_bar(std::size_t done);
  void erase_bar();

  std::size_t frames_;
  bool show_progress_;
  bool bar_is_drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_;
};

}  // namespace braggart::cli
