#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace braggart::cli {
namespace {

void to_standard_error(std::string_view text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void complain(std::string_view message) {
  to_standard_error(fmt::format("braggart: {}\n", message));
}

Console::Console(std::size_t frames, bool show_progress)
    : frames_(frames), show_progress_(show_progress && isatty(STDERR_FILENO) != 0) {}

void Console::on_frame(const FrameRecord& record) {
  if (!record.error.empty()) {
    erase_bar();
    complain(fmt::format("{}: frame {} (image {}): {}", record.name.file, record.frame,
                         record.name.image, record.error));
  }
  if (show_progress_ && Clock::now() >= next_drawing_) draw_bar(record.frame + 1);
}

void Console::on_warning(const std::string& message) {
  erase_bar();
  complain("warning: " + message);
}

void Console::draw_bar(std::size_t done) {
  constexpr std::size_t width = 24;
  const double rate =
      static_cast<double>(done) / std::chrono::duration<double>(Clock::now() - start_).count();
  to_standard_error(fmt::format("\r[{:<{}}] {}/{} frames, {:.0f} a second, {:.0f} s left\x1B[K",
                                std::string(width * done / frames_, '#'), width, done, frames_,
                                rate, static_cast<double>(frames_ - done) / rate));
  bar_is_drawn_ = true;
  next_drawing_ = Clock::now() + std::chrono::milliseconds(100);
}

void Console::erase_bar() {
  if (bar_is_drawn_) to_standard_error("\r\x1B[K");
  bar_is_drawn_ = false;
}

}  // namespace braggart::cli
