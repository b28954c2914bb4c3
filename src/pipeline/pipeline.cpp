#include "braggart/pipeline.hpp"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <map>
#include <mutex>

#include "core/detector.hpp"
#include "core/engine.hpp"
#include "core/fail.hpp"
#include "pipeline/devices.hpp"

namespace braggart {
namespace {

/// Holds frames from their push until a worker has copied them.
class PushedFrames final : public Source {
 public:
  struct Entry {
    FrameName name;
    Frame frame;
    std::shared_ptr<const void> owner;
  };

  /// False if the run takes no more.
  bool push(Entry entry) {
    constexpr std::size_t most_frames = 256;
    constexpr std::size_t most_bytes = std::size_t{256} << 20;
    std::unique_lock lock(mutex_);
    has_room_.wait(
        lock, [&] { return is_closed_ || (held_.size() < most_frames && bytes_ < most_bytes); });
    if (is_closed_) return false;
    bytes_ += entry.frame.data.bytes.size();
    held_.emplace(pushed_++, std::move(entry));
    has_frame_.notify_one();
    return true;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    has_room_.notify_all();
    has_frame_.notify_all();
  }

  [[nodiscard]] bool is_live() const override { return true; }

  [[nodiscard]] std::size_t size() const override {
    const std::scoped_lock lock(mutex_);
    return pushed_;
  }

  [[nodiscard]] Arrival wait_for(std::size_t index,
                                 std::chrono::milliseconds patience) const override {
    std::unique_lock lock(mutex_);
    if (patience.count() > 0)
      has_frame_.wait_for(lock, patience, [&] { return is_closed_ || index < pushed_; });
    if (index < pushed_) return Arrival::here;
    return is_closed_ ? Arrival::never : Arrival::not_yet;
  }

  [[nodiscard]] FrameName name(std::size_t index) const override {
    const std::scoped_lock lock(mutex_);
    return held_.at(index).name;
  }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    std::unique_lock lock(mutex_);
    Entry entry = std::move(held_.extract(index).mapped());
    std::span<const std::byte>& bytes = entry.frame.data.bytes;
    bytes_ -= bytes.size();
    has_room_.notify_one();
    lock.unlock();
    const std::span<std::byte> copy = buffer.take(bytes.size());
    std::ranges::copy(bytes, copy.begin());
    bytes = copy;
    return std::move(entry.frame);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable has_room_;
  mutable std::condition_variable has_frame_;
  mutable std::map<std::size_t, Entry> held_;
  mutable std::size_t bytes_ = 0;
  std::size_t pushed_ = 0;
  bool is_closed_ = false;
};

/// First among the sinks, it ends a run that is abandoned before the others are finished.
struct Guard final : Sink {
  std::atomic<bool> is_abandoned = false;

  void on_frame(const FrameRecord& /*record*/) override { finish(); }
  void finish() override {
    if (is_abandoned) fail("the run was abandoned");
  }
};

}  // namespace

struct Pipeline::State {
  PushedFrames frames;
  Guard guard;
  std::shared_ptr<const Detector> checked;
  std::shared_future<Summary> run;

  ~State() {
    guard.is_abandoned = true;
    frames.close();
    if (run.valid()) run.wait();
  }
};

Pipeline::Pipeline(const Settings& settings, std::span<Sink* const> sinks,
                   const Execution& execution)
    : state_(std::make_unique<State>()) {
  validate(settings);
  const DeviceChoice checked(execution, 0);
  std::vector<Sink*> all{&state_->guard};
  all.insert(all.end(), sinks.begin(), sinks.end());
  state_->run =
      std::async(std::launch::async, [&frames = state_->frames, settings, all, execution] {
        const std::unique_ptr<PushedFrames, void (*)(PushedFrames*)> closer(
            &frames, [](PushedFrames* ended) { ended->close(); });
        return find(frames, settings, all, execution);
      });
}

Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

void Pipeline::push(FrameName name, Frame frame, std::shared_ptr<const void> owner) {
  if (!frame.header.detector) fail<SettingError>("a frame's header needs a detector");
  if (frame.header.detector != state_->checked) validate(*frame.header.detector);
  state_->checked = frame.header.detector;
  check_frame(frame.data, *frame.header.detector);
  if (frame.data.memory != Memory::host || pitch_of(frame.data) != row_bytes_of(frame.data))
    fail<SettingError>("a pushed frame must be in host memory, without gaps between its rows");
  if (!owner) {
    const auto copy =
        std::make_shared<std::vector<std::byte>>(frame.data.bytes.begin(), frame.data.bytes.end());
    frame.data.bytes = *copy;
    owner = copy;
  }
  if (state_->frames.push({std::move(name), std::move(frame), std::move(owner)})) return;
  state_->run.get();
  fail("the run has ended");
}

Summary Pipeline::finish() {
  state_->frames.close();
  return state_->run.get();
}

}  // namespace braggart
