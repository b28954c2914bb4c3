/// The bytes of a file, unpacked if gzip or bzip2 wraps it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace braggart {

class ByteStream {
 public:
  ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  /// Fills `target` unless the data ends first. Returns the bytes read.
  virtual std::size_t read(std::span<std::byte> target) = 0;

  /// The bytes still to come, if that is known without unpacking them.
  [[nodiscard]] virtual std::optional<std::size_t> remaining() const { return std::nullopt; }

  /// Throws if a wrapper's checksum, which comes last, is wrong or missing.
  virtual void check_end() {}
};

/// Goes by the file's first bytes, not its name. Messages leave the name to the caller.
std::unique_ptr<ByteStream> open_input(const std::filesystem::path& path);

/// Adds up to `count` bytes to `text`, and returns how many.
std::size_t append(ByteStream& stream, std::string& text, std::size_t count);

/// The limit on the text before a frame's data, and on what follows it in a wrapped file.
inline constexpr std::size_t max_header_bytes = std::size_t{16} << 20;

}  // namespace braggart
