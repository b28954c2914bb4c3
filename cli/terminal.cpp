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

ProgressBar::ProgressBar(bool is_wanted) : is_shown_(is_wanted && isatty(STDERR_FILENO) != 0) {}

void ProgressBar::draw(double share, std::size_t done, std::string_view text) {
  constexpr std::size_t width = 24;
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  to_standard_error(fmt::format("\r[{:<{}}] {}, {:.0f} a second, {:.0f} s left\x1B[K",
                                std::string(static_cast<std::size_t>(width * share), '#'), width,
                                text, static_cast<double>(done) / seconds,
                                seconds * (1 - share) / share));
  is_drawn_ = true;
  next_drawing_ = Clock::now() + std::chrono::milliseconds(100);
}

void ProgressBar::erase() {
  if (is_drawn_) to_standard_error("\r\x1B[K");
  is_drawn_ = false;
}

void Console::on_frame(const FrameRecord& record) {
  if (!record.error.empty()) {
    bar_.erase();
    complain(fmt::format("{}: frame {} (image {}): {}", record.name.file, record.frame,
                         record.name.image, record.error));
  }
  if (const std::size_t done = record.frame + 1; bar_.is_due())
    bar_.draw(static_cast<double>(done) / static_cast<double>(frames_), done,
              fmt::format("{}/{} frames", done, frames_));
}

void Console::on_warning(const std::string& message) {
  bar_.erase();
  complain("warning: " + message);
}

}  // namespace braggart::cli
