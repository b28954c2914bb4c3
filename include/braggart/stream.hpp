/// \file
/// Receiving and replaying DECTRIS's Stream V1 and V2, over ZeroMQ.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "braggart/sink.hpp"
#include "braggart/source.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// The error of a frame that the receiver dropped. Such a frame keeps its place in its series.
inline constexpr std::string_view frame_dropped = "dropped: the receiver was behind";
/// The error of a frame that the detector never sent, which keeps its place likewise.
inline constexpr std::string_view frame_never_sent = "never sent";

/// Whether a frame of a stream was dropped or never sent.
inline bool is_absent(const FrameRecord& record) {
  return record.error == frame_dropped || record.error == frame_never_sent;
}

/// What became of a series' frames on their way in. Each is in one of the first three counts.
struct SeriesAccount {
  std::size_t received = 0;  ///< The frames that came and were taken.
  /// The frames dropped for lack of room, or because they came after their turn.
  std::size_t dropped = 0;
  std::size_t never_sent = 0;  ///< The frames that were announced or skipped, and never came.
  std::size_t repeats = 0;     ///< Further copies of frames, which are ignored.
  std::size_t surplus = 0;     ///< Images whose numbers the series cannot have, which are ignored.
  bool has_end = false;        ///< Whether the series' end message came.
};

/// The frames between a start message and an end.
class Series {
 public:
  Series() = default;
  Series(const Series&) = delete;
  Series& operator=(const Series&) = delete;
  virtual ~Series() = default;

  /// Gives the detector's number for the series.
  [[nodiscard]] virtual std::int64_t id() const = 0;

  /// Gives the frames as a live source, in the order of their image numbers.
  [[nodiscard]] virtual const Source& frames() const = 0;

  /// Waits for the end of the series. Frames that are still unread are discarded.
  virtual SeriesAccount finish() = 0;
};

/// How a stream is received, and when it ends.
struct ReceiverOptions {
  SourceOptions source;  ///< Which frames are read, and how.
  /// Whether frames are dropped when the run is behind. If not, the sender is held back.
  bool drop_when_late = false;
  std::optional<double> timeout;            ///< The stream ends after this many seconds of silence.
  std::optional<std::size_t> series;        ///< The stream ends after this many series.
  const std::atomic<bool>* stop = nullptr;  ///< The stream ends once this is true.
  /// Gets each warning, on the receiver's own thread.
  std::function<void(const std::string&)> warn = [](const std::string& /*message*/) {};
};

/// Messages that no series could use.
struct Strays {
  std::size_t images = 0;      ///< The images of a series whose start was missed.
  std::size_t unreadable = 0;  ///< The messages that were garbage, or too large.
};

/// Connects to a detector, whether or not that is there yet, and again whenever it returns. A
/// detector deals its frames out among its clients, so each that this gets is lost to any other.
class Receiver {
 public:
  /// Starts to connect to an address such as "tcp://host:31001".
  explicit Receiver(const std::string& address, const ReceiverOptions& options = {});
  /// Takes over another's connection.
  Receiver(Receiver&&) noexcept;
  Receiver& operator=(Receiver&&) noexcept;
  ~Receiver();

  /// Waits for a series to start. Gives null once the stream has ended.
  std::shared_ptr<Series> next();

  /// Counts the messages so far that no series could use.
  [[nodiscard]] Strays strays() const;

 private:
  class [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

/// Opens a sink that sends each record's JSON on a PUB socket. It never waits, so a subscriber that
/// falls far behind misses records.
std::unique_ptr<Sink> open_publisher(const std::string& address);

/// How frames are played as a stream.
struct ReplayOptions {
  int stream_version = 2;  ///< The version of DECTRIS's stream: 1 or 2.
  double rate = 0;         ///< The frames per second; 0 for as fast as they are taken.
  std::size_t repeat = 1;  ///< Each series is made this many times as long.
  /// Gets the address once it is bound, with the port in place of a `*`.
  std::function<void(const std::string&)> on_bound = [](const std::string& /*address*/) {};
  /// Gets each warning.
  std::function<void(const std::string&)> warn = [](const std::string& /*message*/) {};
};

/// What a replay has sent.
struct ReplaySummary {
  std::size_t series = 0;         ///< The series that were sent.
  std::size_t frames = 0;         ///< The frames that were sent.
  std::size_t failed_frames = 0;  ///< The frames that could not be read, and so were not sent.
  double seconds = 0;             ///< The time from the first client's arrival to the end.
};

/// Plays frames as a detector would. It waits for a client, and returns when all has been sent.
ReplaySummary replay(const Source& source, const std::string& address,
                     const ReplayOptions& options = {});

}  // namespace braggart
#pragma GCC visibility pop
