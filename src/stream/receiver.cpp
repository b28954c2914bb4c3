#include <deque>
#include <thread>

#include "braggart/stream.hpp"
#include "core/fail.hpp"
#include "stream/sequence.hpp"
#include "stream/socket.hpp"

namespace braggart {

/// Its thread reads the socket and does nothing else that is slow. While that waits for room, the
/// socket fills up, and ZeroMQ holds the sender back.
class Receiver::State {
 public:
  State(const std::string& address, ReceiverOptions options)
      : address_(address),
        options_(std::move(options)),
        inlet_(address),
        thread_(&State::run, this) {}

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    const std::scoped_lock lock(mutex_);
    is_abandoned_ = true;
    if (current_) current_->close();
    changed_.notify_all();
  }

  std::shared_ptr<Series> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_ended_ || !waiting_.empty(); });
    if (waiting_.empty() && failure_) std::rethrow_exception(failure_);
    if (waiting_.empty()) return nullptr;
    std::shared_ptr<Series> series = std::move(waiting_.front());
    waiting_.pop_front();
    changed_.notify_all();
    return series;
  }

  [[nodiscard]] Strays strays() const { return {.images = orphans_, .unreadable = unreadable_}; }

 private:
  void run() {
    std::exception_ptr failure;
    try {
      receive();
    } catch (...) {
      failure = std::current_exception();
    }
    end_series(false);
    const std::scoped_lock lock(mutex_);
    failure_ = failure;
    has_ended_ = true;
    changed_.notify_all();
  }

  /// After a stop, what has already arrived is still taken, for a second at most.
  void receive() {
    Stopwatch silence;
    Stopwatch since_running;
    while (!is_abandoned_ && (current_ || started_ != options_.series)) {
      const bool is_stopped = options_.stop != nullptr && *options_.stop;
      if (!is_stopped) since_running.lap();
      auto parts = std::make_shared<stream::Parts>(inlet_.receive(std::chrono::milliseconds(50)));
      if (!parts->empty()) {
        take(parts);
        silence.lap();
      } else if (is_stopped || silence.seconds() >= options_.timeout.value_or(HUGE_VAL)) {
        return;
      } else if (inlet_.reconnect_if_cut_off()) {
        refuse(fmt::format("it is past the limit of {} MiB, or is not ZeroMQ's",
                           stream::longest_part >> 20));
      }
      if (current_) current_->stop_waiting_if_due();
      if (is_stopped && since_running.seconds() >= 1) return;
    }
  }

  void take(const std::shared_ptr<const stream::Parts>& parts) try {
    std::vector<dectris::Bytes> bytes;
    for (const zmq::message_t& part : *parts)
      bytes.emplace_back(part.data<std::byte>(), part.size());
    dectris::Message message = dectris::parse(bytes, options_.source.channel);
    const bool is_current = current_ && current_->id() == message.series;
    if (auto* start = std::get_if<dectris::Start>(&message.content)) {
      start_series(message.series, message.version, std::move(start->setup));
    } else if (const auto* image = std::get_if<dectris::Image>(&message.content)) {
      if (!is_current) {
        take_orphan(message.series);
      } else if (is_far_behind()) {
        current_->drop(*image);
      } else {
        current_->add(*image, parts, options_.drop_when_late);
      }
    } else if (is_current) {
      end_series(true);
    }
  } catch (const Error& error) {
    refuse(error.what());
  }

  /// Only when frames may be dropped do several series wait.
  bool is_far_behind() {
    const std::scoped_lock lock(mutex_);
    return waiting_.size() > 8;
  }

  void start_series(std::int64_t id, int version, dectris::Setup setup) {
    end_series(false);
    if (started_ == options_.series) return;
    ++started_;
    // The workers keep what they have made of a mask for as long as it is the same object.
    if (setup.mask && mask_ && *setup.mask == *mask_) setup.mask = mask_;
    mask_ = setup.mask;
    const FrameName name{.file = address_,
                         .image = setup.first_image,
                         .series = static_cast<std::size_t>(id),
                         .is_streamed = true};
    const std::size_t most_waiting = options_.drop_when_late ? 64 : 1;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_abandoned_ || waiting_.size() < most_waiting; });
    if (is_abandoned_) return;
    current_ = std::make_shared<stream::Sequence>(name, version, std::move(setup), options_.source);
    waiting_.push_back(current_);
    changed_.notify_all();
  }

  void end_series(bool has_end_message) {
    if (!current_) return;
    current_->end(has_end_message);
    last_id_ = current_->id();
    const std::scoped_lock lock(mutex_);
    current_.reset();
  }

  /// Without its start, neither the mask nor the geometry of a series is known.
  void take_orphan(std::int64_t id) {
    ++orphans_;
    if (id == orphan_id_) return;
    orphan_id_ = id;
    if (id == last_id_) {
      warn(fmt::format("series {} has images after its end, which are ignored", id));
      return;
    }
    if (current_ && id > current_->id()) end_series(false);
    warn(fmt::format("the start of series {} was missed, so its images are ignored", id));
  }

  void refuse(const std::string& cause) {
    constexpr std::size_t most_reported = 10;
    if (++unreadable_ <= most_reported) warn("a message is ignored: " + cause);
    if (unreadable_ == most_reported + 1) warn("further messages like that are only counted");
  }

  void warn(const std::string& message) const {
    options_.warn(fmt::format("{}: {}", address_, message));
  }

  std::string address_;
  ReceiverOptions options_;
  std::atomic<std::size_t> orphans_ = 0;
  std::atomic<std::size_t> unreadable_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Series>> waiting_;  ///< Started, and not yet handed on.
  std::shared_ptr<stream::Sequence> current_;    ///< Only the thread changes it.
  std::atomic<bool> is_abandoned_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;

  // The thread's own.
  stream::Inlet inlet_;
  std::size_t started_ = 0;
  std::int64_t last_id_ = -1;
  std::int64_t orphan_id_ = -1;
  std::shared_ptr<const Mask> mask_;
  std::jthread thread_;
};

Receiver::Receiver(const std::string& address, const ReceiverOptions& options) {
  validate(options.source);
  check_range("--timeout", options.timeout, 0, 1e9);
  if (options.series == 0) fail<SettingError>("--series must be 1 or more");
  state_ = std::make_unique<State>(address, options);
}

Receiver::Receiver(Receiver&&) noexcept = default;
Receiver& Receiver::operator=(Receiver&&) noexcept = default;
Receiver::~Receiver() = default;

std::shared_ptr<Series> Receiver::next() { return state_->next(); }
Strays Receiver::strays() const { return state_->strays(); }

}  // namespace braggart
