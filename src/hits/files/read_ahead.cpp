#include "hits/files/read_ahead.hpp"

#include <algorithm>
#include <utility>

#include "hits/files/chunk_walk.hpp"

namespace braggart {
namespace {

/// The room before the bytes that are read ahead. A walk leaves no more than a chunk and a header
/// for the next piece, unless the file is damaged.
constexpr std::size_t headroom = 2 * timepix::longest_chunk;

/// Starting a thread takes as long as reading so many bytes.
constexpr std::size_t bytes_worth_a_thread = std::size_t{1} << 18;

}  // namespace

std::span<std::byte> ReadAhead::read(FrameBuffer& buffer, std::span<const std::byte> start,
                                     std::size_t count) {
  const bool was_asked_for = job_.valid() && ahead_.size() == count;
  if (job_.valid()) ahead_ = ahead_.first(job_.get());
  std::span<std::byte> piece;
  if (was_asked_for && start.size() <= headroom && start.size() % timepix::word_bytes == 0) {
    piece = {ahead_.data() - start.size(), start.size() + ahead_.size()};
    std::ranges::copy(start, piece.begin());
    std::swap(buffer, spare_);
    ahead_ = {};
  } else {
    piece = read_by_copy(buffer, start, count);
  }
  position_ = stream_.file_position();
  const bool has_ended = piece.size() < start.size() + count;
  if (has_thread_ && !has_ended && ahead_.empty() && count >= bytes_worth_a_thread)
    begin_next(count);
  return piece;
}

std::span<std::byte> ReadAhead::read_by_copy(FrameBuffer& buffer, std::span<const std::byte> start,
                                             std::size_t count) {
  const std::span<std::byte> room = buffer.take(start.size() + count);
  const std::size_t early = std::min(ahead_.size(), count);
  std::ranges::copy(ahead_.first(early), std::ranges::copy(start, room.begin()).out);
  ahead_ = ahead_.subspan(early);
  const std::size_t filled = start.size() + early;
  return room.first(filled + stream_.read(room.subspan(filled)));
}

void ReadAhead::begin_next(std::size_t count) {
  ahead_ = spare_.take(headroom + count).subspan(headroom);
  job_ = std::async(std::launch::async, [this, room = ahead_] { return stream_.read(room); });
}

}  // namespace braggart
