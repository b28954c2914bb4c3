// A thread watches the files, and names each frame as soon as there is a sign of it. The worker
// that reads the frame then waits until it is whole.

#include "braggart/follow.hpp"

#include <thread>

#include "core/fail.hpp"
#include "core/live_frames.hpp"
#include "read/any_file.hpp"
#include "read/expt.hpp"
#include "read/new_files.hpp"

namespace braggart {
namespace {

/// The newest view of a file that may grow.
class GrowingFile {
 public:
  explicit GrowingFile(std::shared_ptr<const Stack> stack) : stack_(std::move(stack)) {}

  [[nodiscard]] std::shared_ptr<const Stack> view() const {
    const std::scoped_lock lock(mutex_);
    return stack_;
  }

  /// Keeps the old view if the file is caught in the middle of a change.
  std::shared_ptr<const Stack> renew() try {
    std::shared_ptr<const Stack> stack = view()->renewed();
    const std::scoped_lock lock(mutex_);
    if (stack) stack_ = std::move(stack);
    return stack_;
  } catch (const Error&) {
    return view();
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Stack> stack_;
};

bool holds(const Stack& stack, std::size_t index) {
  return index < stack.size() && stack.has_arrived(index);
}

/// One past the last frame that is there, among ever fewer that are tried; else `index`.
std::size_t end_of_arrivals(const Stack& stack, std::size_t index) {
  if (stack.size() > index && holds(stack, stack.size() - 1)) return stack.size();
  std::size_t end = index;
  for (std::size_t tried = index; tried < stack.size(); tried += 1 + (tried - end) / 256) {
    if (stack.has_arrived(tried)) end = tried + 1;
  }
  return end;
}

class FollowedSource final : public Source {
 public:
  FollowedSource(const std::string& input, const SourceOptions& options,
                 const FollowOptions& follow)
      : options_(options), follow_(follow), files_(input, options) {
    if (options.last_image != SourceOptions().last_image && !follow.frames)
      due_ = options.last_image - std::max<std::int64_t>(options.first_image, 1) + 1;
    if (follow.frames) due_ = *follow.frames;
    watcher_ = std::jthread(&FollowedSource::watch, this);
  }

  FollowedSource(const FollowedSource&) = delete;
  FollowedSource& operator=(const FollowedSource&) = delete;
  ~FollowedSource() override {
    is_abandoned_ = true;
    frames_.close();
  }

  [[nodiscard]] bool is_live() const override { return true; }
  [[nodiscard]] SourceOptions options() const override { return options_; }
  [[nodiscard]] std::size_t size() const override { return std::max(frames_.size(), due_.load()); }
  [[nodiscard]] FrameName name(std::size_t index) const override { return frames_.name(index); }

  [[nodiscard]] std::vector<std::string> warnings() const override { return files_.gaps(); }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    return frames_.read(index, buffer);
  }

  [[nodiscard]] Arrival wait_for(std::size_t index,
                                 std::chrono::milliseconds patience) const override {
    const Arrival arrival = frames_.wait_for(index, patience);
    if (arrival == Arrival::never && failure_) std::rethrow_exception(failure_);
    return arrival;
  }

 private:
  [[nodiscard]] bool is_stopped() const {
    return is_abandoned_ || (follow_.stop != nullptr && *follow_.stop);
  }

  /// Calls `look` until its result is true, or the time is up. It takes a fifth of a core at most.
  template <class Function>
  auto await(const Function& look, const Stopwatch& waited = {}) const {
    while (true) {
      const Stopwatch looking;
      auto result = look();
      if (result || is_stopped() || waited.seconds() >= follow_.timeout) return result;
      std::this_thread::sleep_for(
          std::chrono::duration<double>(std::clamp(4 * looking.seconds(), 0.002, 0.25)));
    }
  }

  /// Likewise until `attempt` does not throw.
  template <class Function>
  void retry(const Function& attempt, const Stopwatch& waited = {}) const {
    std::exception_ptr failure;
    const auto succeeds = [&] {
      try {
        attempt();
        return true;
      } catch (const SettingError&) {
        throw;
      } catch (const DeviceError&) {
        throw;
      } catch (const Error&) {
        failure = std::current_exception();
        return false;
      }
    };
    if (!await(succeeds, waited)) std::rethrow_exception(failure);
  }

  void watch() {
    try {
      while (!is_complete_ && !is_stopped()) {
        if (!next_file_ && !files_.is_exhausted())
          next_file_ = await([&] { return files_.next(); });
        const std::optional<FrameName> file = std::exchange(next_file_, std::nullopt);
        if (!file) break;
        follow_file(*file);
      }
      if (frames_.size() == 0 && !is_stopped()) {
        fail("no frame came within the --timeout of {} s{}{}", follow_.timeout,
             files_.trouble().empty() ? "" : ": ", files_.trouble());
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    frames_.close();
  }

  /// `read` is told whether it has failed before. A frame that is overdue gets only one try.
  void add(const FrameName& name, const std::function<Frame(FrameBuffer&, bool)>& read,
           bool is_overdue = false) {
    is_complete_ = name.image >= options_.last_image;
    if (name.image < options_.first_image || name.image > options_.last_image) return;
    const auto when_whole = [this, read, is_overdue, seen = Stopwatch()](FrameBuffer& buffer) {
      if (is_overdue) return read(buffer, false);
      Frame frame;
      bool has_failed = false;
      retry([&] { frame = read(buffer, std::exchange(has_failed, true)); }, seen);
      return frame;
    };
    frames_.push({.name = name, .read = when_whole});
    is_complete_ = is_complete_ || frames_.size() == follow_.frames;
  }

  void follow_file(const FrameName& name) {
    std::shared_ptr<const Stack> stack;
    bool is_overdue = false;
    try {
      if (!holds_one_frame(name.file)) retry([&] { stack = open_stack(name.file, options_); });
    } catch (const SettingError&) {
      throw;
    } catch (const Error& error) {
      if (files_.is_exhausted()) fail("{}: {}", name.file, error.what());
      is_overdue = true;
    }
    const auto read = [this, file = name.file](FrameBuffer& buffer, bool /*has_failed*/) {
      return read_only_frame(file, options_, buffer, CutShort::refuse);
    };
    if (stack && stack->first_image()) {
      follow_stack(name.file, stack);
    } else {
      add(name, read, is_overdue);
    }
  }

  void follow_stack(const std::string& name, const std::shared_ptr<const Stack>& stack) {
    const auto file = std::make_shared<GrowingFile>(stack);
    const std::int64_t first = stack->first_image().value_or(1);
    const std::size_t series = SIZE_MAX - stacks_++;
    std::size_t index = std::max<std::int64_t>(options_.first_image - first, 0);
    const std::size_t planned = stack->planned().value_or(stack->can_grow() ? 0 : stack->size());
    if (!follow_.frames) {
      const std::size_t end = std::min<std::size_t>(
          planned, std::max<std::int64_t>(options_.last_image - first + 1, 0));
      const std::size_t due = frames_.size() + end - std::min(index, end);
      due_ = stack->planned() ? due : std::max(due, due_.load());
    }
    for (std::size_t overdue = 0; !is_complete_ && !is_stopped(); ++index) {
      if (index >= overdue && !awaits_frame(*file, index)) {
        overdue = end_of_arrivals(*file->view(), index);
        if (overdue == index) break;
      }
      const FrameName frame{
          .file = name, .image = first + static_cast<std::int64_t>(index), .series = series};
      const auto read = [file, index](FrameBuffer& buffer, bool has_failed) {
        return (has_failed ? file->renew() : file->view())->read(index, buffer);
      };
      add(frame, read, index < overdue);
    }
    // A master file describes a whole collection, so no other is waited for.
    if (!next_file_) next_file_ = files_.next();
    is_complete_ = is_complete_ || (!next_file_ && (file->view()->planned() || has_timed_out_));
  }

  /// False if the file has ended before this frame, or the time is up.
  bool awaits_frame(GrowingFile& file, std::size_t index) {
    if (holds(*file.view(), index)) return true;
    bool is_here = false;
    has_timed_out_ = !await([&] {
      const std::shared_ptr<const Stack> old = file.view();
      if (index >= old->size() && (old->planned() ? index >= old->planned() : !old->can_grow()))
        return true;
      if (!next_file_) next_file_ = files_.next();
      is_here = holds(*file.renew(), index);
      // A writer finishes one data file before it starts the next.
      return is_here || (next_file_ && !old->planned() && index >= file.view()->size());
    });
    return is_here;
  }

  SourceOptions options_;
  FollowOptions follow_;
  LiveFrames frames_;
  std::atomic<std::size_t> due_ = 0;
  std::atomic<bool> is_abandoned_ = false;
  std::exception_ptr failure_;  ///< Set before the frames are closed.

  NewFiles files_;

  // The watcher's own.
  std::optional<FrameName> next_file_;
  std::size_t stacks_ = 0;
  bool is_complete_ = false;
  bool has_timed_out_ = false;
  std::jthread watcher_;
};

}  // namespace

std::unique_ptr<Source> follow_source(const std::string& input, const SourceOptions& options,
                                      const FollowOptions& follow) {
  validate(options);
  check_range("--timeout", follow.timeout, 0, 1e9);
  if (expt::is_list(input)) fail<SettingError>("{}: an experiment list cannot be followed", input);
  if (follow.frames == 0) fail<SettingError>("--images must be 1 or more");
  return std::make_unique<FollowedSource>(input, options, follow);
}

}  // namespace braggart
