/// Puts the images of a series in order, and accounts for each.
#pragma once

#include <future>
#include <map>

#include "braggart/stream.hpp"
#include "core/live_frames.hpp"
#include "core/stopwatch.hpp"
#include "read/stream_message.hpp"

namespace braggart::stream {

/// The functions that Series lacks are for the one thread that receives.
class Sequence final : public Series {
 public:
  /// `name` is that of the first image.
  Sequence(FrameName name, int version, dectris::Setup setup, const SourceOptions& options);

  [[nodiscard]] std::int64_t id() const override { return static_cast<std::int64_t>(name_.series); }
  [[nodiscard]] const Source& frames() const override { return frames_; }
  SeriesAccount finish() override;

  /// `message` holds the image's bytes. An image that finds no room is dropped if it `may_drop`;
  /// else this waits. Throws for a number that cannot be right.
  void add(const dectris::Image& image, std::shared_ptr<const void> message, bool may_drop);

  /// Likewise, but it is dropped in any case.
  void drop(const dectris::Image& image);

  /// Gives up the images that later ones have waited for too long.
  void stop_waiting_if_due();

  void end(bool has_end_message);

  /// Ends any wait for room. Any thread may call it.
  void close() { frames_.close(); }

 private:
  /// An image that waits for its turn.
  struct Early {
    std::optional<LiveFrames::Entry> entry;  ///< None if it is dropped.
    bool may_drop = false;
  };

  [[nodiscard]] FrameName name_of(std::size_t index) const;
  LiveFrames::Entry entry_for(const dectris::Image& image, std::shared_ptr<const void> message);
  void place(std::size_t index, Early image);
  void count_late(std::size_t index);
  void pass_on_in_order();
  void skip_gap();

  FrameName name_;
  std::string format_;
  dectris::Setup setup_;
  double counts_per_photon_;
  LiveFrames frames_;

  std::shared_ptr<const FrameHeader> header_;  ///< For images like `sample_`.
  dectris::Array sample_;

  std::size_t first_;  ///< The indices that are wanted.
  std::size_t end_;
  std::size_t next_;
  std::map<std::size_t, Early> early_;
  std::size_t early_bytes_ = 0;
  Stopwatch stalled_;                        ///< Since `next_` was first waited for.
  std::map<std::size_t, std::size_t> gaps_;  ///< The latest that were given up: end to start.

  SeriesAccount account_;
  std::promise<SeriesAccount> ending_;
  std::shared_future<SeriesAccount> ended_ = ending_.get_future();
};

}  // namespace braggart::stream
