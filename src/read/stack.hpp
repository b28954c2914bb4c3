/// Files that may hold several frames.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "braggart/frame.hpp"

namespace braggart {

/// A file that claims more is refused.
inline constexpr std::size_t max_stack_frames = std::size_t{1} << 26;

/// Several threads may read at once. Messages leave the file's name to the caller.
class Stack {
 public:
  Stack() = default;
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  virtual ~Stack() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;

  /// The number of the first frame; none for a lone frame that goes by its file's name.
  [[nodiscard]] virtual std::optional<std::int64_t> first_image() const {
    return size() == 1 ? std::nullopt : std::optional(1);
  }

  virtual Frame read(std::size_t index, FrameBuffer& buffer) const = 0;

  /// Does what the first read() would otherwise wait for.
  virtual void prepare() const {}
};

}  // namespace braggart
