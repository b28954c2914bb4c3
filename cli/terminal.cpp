#include "terminal.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <system_error>
#include <utility>

#include "braggart/error.hpp"
#include "braggart/stream.hpp"
#include "signals.hpp"

namespace braggart::cli {
namespace {

void to_standard_error(std::string_view text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stderr);
}

/// Names and headers are users' text, and a terminal would obey the control codes in them. They are
/// spelt as JSON spells them, so that a line of JSON keeps its meaning.
std::string without_controls(std::string_view text, std::string_view kept) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
    const bool is_c1 = byte(i) == 0xC2 && i + 1 < text.size() && (byte(i + 1) & 0xE0) == 0x80;
    if (is_c1 || byte(i) == 0x7F || (byte(i) < ' ' && kept.find(text[i]) == std::string::npos)) {
      plain += fmt::format("\\u{:04x}", byte(is_c1 ? ++i : i));
    } else {
      plain += text[i];
    }
  }
  return plain;
}

}  // namespace

void print(std::string_view lines, int descriptor) {
  const std::string plain = without_controls(lines, "\n\t");
  std::string_view text = plain;
  const std::string failure = descriptor == STDOUT_FILENO
                                  ? "cannot write to standard output"
                                  : fmt::format("cannot write to descriptor {}", descriptor);
  while (!text.empty()) {
    const bool is_last_try = is_interrupted();
    pollfd reader{.fd = descriptor, .events = POLLOUT, .revents = 0};
    const int ready = poll(&reader, 1, 2000);
    if (ready == 0 && is_last_try) throw Error(failure + ": nothing reads it");
    if (ready <= 0) continue;
    // A pipe that is ready takes this much without blocking.
    const ssize_t count =
        write(descriptor, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
    if (count < 0) throw Error(failure + ": " + std::generic_category().message(errno));
    text.remove_prefix(count);
  }
}

void complain(std::string_view message) {
  to_standard_error(fmt::format("braggart: {}\n", without_controls(message, "")));
}

void Complaints::add(std::string_view message) {
  if (++count_ <= most_listed) complain(message);
  if (count_ == most_listed + 1) complain(fmt::format("further {} are not listed", subject_));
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

void tell_of_failed_frames(const Summary& summary) {
  if (summary.failed_frames > 0)
    complain(
        fmt::format("{} of {} frames could not be used", summary.failed_frames, summary.frames));
}

void Console::on_frame(const FrameRecord& record) {
  if (!record.error.empty() && !is_absent(record)) {
    if (record.name.is_streamed && std::exchange(series_, record.name.series) != record.name.series)
      damage_.reset();
    bar_.erase();
    damage_.add(fmt::format("{}{}: frame {} (image {}): {}", record.name.file,
                            record.name.event.empty() ? "" : ' ' + record.name.event, record.frame,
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

void HitConsole::on_progress(std::int64_t hits, double share) {
  if (bar_.is_due()) bar_.draw(share, hits, fmt::format("{} hits", hits));
}

void HitConsole::on_warning(const std::string& message) {
  bar_.erase();
  complain("warning: " + message);
}

void HitConsole::on_damage(const std::string& message) {
  bar_.erase();
  damage_.add(message);
}

}  // namespace braggart::cli
