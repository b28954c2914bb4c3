/// Reading the next piece of a file while the last is in use.
#pragma once

#include <cstddef>
#include <future>
#include <memory_resource>
#include <span>

#include "braggart/frame.hpp"
#include "io/input_file.hpp"

namespace braggart {

/// It guesses that each piece is as long as the one before. A wrong guess costs a copy, and the
/// pieces are the same either way.
class ReadAhead {
 public:
  /// The stream is not to be touched while this lasts. Without a thread, nothing is read ahead.
  ReadAhead(ByteStream& stream, std::pmr::memory_resource* memory, bool has_thread)
      : stream_(stream), has_thread_(has_thread), spare_(memory) {}

  /// Gives `start` and then `count` more bytes, unless the data ends first. They lie in `buffer`,
  /// from the start of a word.
  std::span<std::byte> read(FrameBuffer& buffer, std::span<const std::byte> start,
                            std::size_t count);

  /// How far the pieces given so far have got in the file itself.
  [[nodiscard]] std::size_t file_position() const { return position_; }

 private:
  std::span<std::byte> read_by_copy(FrameBuffer& buffer, std::span<const std::byte> start,
                                    std::size_t count);
  void begin_next(std::size_t count);

  ByteStream& stream_;
  bool has_thread_;
  std::size_t position_ = 0;
  FrameBuffer spare_;
  std::span<std::byte> ahead_;    ///< The bytes in the spare buffer that are still to be given.
  std::future<std::size_t> job_;  ///< It is last, so that it ends before its buffer is freed.
};

}  // namespace braggart
