#include "io/input_file.hpp"

#include <bzlib.h>
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"
#include "base/fail.hpp"
#include "base/parallel.hpp"

namespace braggart {
namespace {

class PlainFile final : public ByteStream {
 public:
  PlainFile(const std::filesystem::path& path, int threads)
      : file_(open_regular_file(path)), size_(file_.size()), threads_(threads) {}

  [[nodiscard]] std::size_t file_position() const override { return offset_; }

 private:
  std::size_t fetch(std::span<std::byte> target) override {
    std::atomic<std::size_t> count = 0;
    const bool is_shared = threads_ > 1 && offset_ + target.size() <= size_;
    in_parts(target.size(), is_shared ? copy_part : target.size() + 1, threads_,
             [&](std::size_t begin, std::size_t end) {
               count += file_.read_at(offset_ + begin, target.subspan(begin, end - begin));
             });
    offset_ += count;
    return count;
  }

  void pass(std::size_t count) override { offset_ += count; }

  [[nodiscard]] std::optional<std::size_t> unfetched() const override {
    return size_ - std::min(offset_, size_);
  }

  Descriptor file_;
  std::size_t size_;
  int threads_;
  std::size_t offset_ = 0;
};

enum class Step : std::uint8_t { going, ended, damaged };

struct Gzip {
  static constexpr std::string_view name = "gzip";
  static constexpr std::string_view magic = "\x1F\x8B";
  z_stream state{};

  bool open() { return inflateInit2(&state, MAX_WBITS + 16) == Z_OK; }
  void close() { inflateEnd(&state); }
  Step step() {
    const int status = inflate(&state, Z_NO_FLUSH);
    if (status == Z_STREAM_END) return Step::ended;
    return status == Z_OK || status == Z_BUF_ERROR ? Step::going : Step::damaged;
  }
};

struct Bzip2 {
  static constexpr std::string_view name = "bzip2";
  static constexpr std::string_view magic = "BZh";
  bz_stream state{};

  bool open() { return BZ2_bzDecompressInit(&state, 0, 0) == BZ_OK; }
  void close() { BZ2_bzDecompressEnd(&state); }
  Step step() {
    const int status = BZ2_bzDecompress(&state);
    if (status == BZ_STREAM_END) return Step::ended;
    return status == BZ_OK ? Step::going : Step::damaged;
  }
};

/// Unpacks no more than is asked for. Parallel packers write several members in a row.
template <class Wrapper>
class WrappedFile final : public ByteStream {
 public:
  explicit WrappedFile(std::unique_ptr<PlainFile> file) : file_(std::move(file)) {}
  WrappedFile(const WrappedFile&) = delete;
  WrappedFile& operator=(const WrappedFile&) = delete;
  ~WrappedFile() override {
    if (in_member_) wrapper_.close();
  }

  [[nodiscard]] std::size_t file_position() const override { return file_->file_position(); }

  void check_end() override {
    std::vector<std::byte> rest(chunk_bytes);
    for (std::size_t total = 0; read(rest) == rest.size(); total += rest.size()) {
      if (total > max_header_bytes)
        fail("the {} data unpacks to far more than its frame", Wrapper::name);
    }
    if (in_member_) fail("the {} data is cut short", Wrapper::name);
  }

 private:
  static constexpr std::size_t chunk_bytes = 1 << 16;

  std::size_t fetch(std::span<std::byte> target) override {
    auto& state = wrapper_.state;
    std::size_t done = 0;
    while (done < target.size() && (in_member_ || open_member())) {
      const bool has_input = refill();
      const std::size_t room = std::min<std::size_t>(target.size() - done, 1 << 30);
      state.next_out = reinterpret_cast<decltype(state.next_out)>(&target[done]);
      state.avail_out = room;
      const Step step = wrapper_.step();
      done += room - state.avail_out;
      if (step == Step::damaged) fail("the {} data is damaged", Wrapper::name);
      if (step == Step::ended) {
        wrapper_.close();
        in_member_ = false;
      } else if (!has_input && state.avail_out == room) {
        break;
      }
    }
    return done;
  }

  void pass(std::size_t count) override {
    std::vector<std::byte> unwanted(count);
    fetch(unwanted);
  }

  bool refill() {
    auto& state = wrapper_.state;
    if (state.avail_in == 0) {
      state.next_in = reinterpret_cast<decltype(state.next_in)>(input_.data());
      state.avail_in = file_->read(input_);
    }
    return state.avail_in != 0;
  }

  /// As the command-line tools do, this ignores padding after the last member.
  bool open_member() {
    if (!refill() || static_cast<char>(*wrapper_.state.next_in) != Wrapper::magic.front())
      return false;
    in_member_ = wrapper_.open();
    if (!in_member_) throw std::bad_alloc();
    return true;
  }

  std::unique_ptr<PlainFile> file_;
  std::vector<std::byte> input_ = std::vector<std::byte>(chunk_bytes);
  Wrapper wrapper_;
  bool in_member_ = false;
};

/// libdeflate is over twice as fast as zlib, but unpacks only a whole member at once. So it takes
/// over at a read that asks for nearly all of a file of one sound member, as that of a frame does.
class GzipFile final : public ByteStream {
 public:
  GzipFile(std::filesystem::path path, std::unique_ptr<PlainFile> file)
      : path_(std::move(path)), stream_(std::move(file)) {}

  [[nodiscard]] std::size_t file_position() const override {
    return whole_ ? packed_size_ : stream_.file_position();
  }

  void check_end() override {
    if (!whole_) stream_.check_end();
  }

 private:
  static constexpr std::size_t worth_a_try = 1 << 18;

  using Bytes =
      std::unique_ptr<std::byte[]>;  // NOLINT(*-avoid-c-arrays): a vector would be cleared
  static Bytes bytes_for(std::size_t size) { return Bytes(new std::byte[size]); }

  std::size_t fetch(std::span<std::byte> target) override {
    if (target.size() >= worth_a_try && !std::exchange(has_tried_, true))
      unpack_if_within(offset_ + 2 * target.size());
    const std::size_t count =
        whole_ ? std::min(target.size(), size_ - offset_) : stream_.read(target);
    if (whole_) std::copy_n(whole_.get() + offset_, count, target.begin());
    offset_ += count;
    return count;
  }

  void pass(std::size_t count) override {
    std::vector<std::byte> unwanted(count);
    fetch(unwanted);
  }

  void unpack_if_within(std::size_t limit) {
    const Descriptor file = open_regular_file(path_);
    packed_size_ = file.size();
    std::array<std::uint32_t, 1> last{};  // a member ends in its size
    if (packed_size_ < sizeof(last) || packed_size_ > limit) return;
    std::ignore =
        file.read_at(packed_size_ - sizeof(last), std::as_writable_bytes(std::span(last)));
    size_ = last[0];
    if (size_ > limit || size_ < offset_) return;
    const Bytes packed = bytes_for(packed_size_);
    Bytes whole = bytes_for(size_);
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
        unpacker(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!unpacker) throw std::bad_alloc();
    std::size_t used = 0;
    if (libdeflate_gzip_decompress_ex(unpacker.get(), packed.get(),
                                      file.read_at(0, {packed.get(), packed_size_}), whole.get(),
                                      size_, &used, nullptr) == LIBDEFLATE_SUCCESS &&
        used == packed_size_)
      whole_ = std::move(whole);
  }

  std::filesystem::path path_;
  WrappedFile<Gzip> stream_;
  std::size_t offset_ = 0;
  bool has_tried_ = false;
  std::size_t packed_size_ = 0;
  std::size_t size_ = 0;
  Bytes whole_;
};

[[noreturn]] void cut_short(std::size_t held, std::size_t needed) {
  fail("the file is cut short: its data ends after {} of {} bytes", held, needed);
}

}  // namespace

std::size_t ByteStream::read(std::span<std::byte> target) {
  const std::size_t early = std::min(peeked_.size(), target.size());
  std::ranges::copy(std::as_bytes(std::span(peeked_)).first(early), target.begin());
  peeked_.erase(0, early);
  return early + fetch(target.subspan(early));
}

std::string_view ByteStream::peek(std::size_t count) {
  if (const std::size_t held = peeked_.size(); held < count) {
    peeked_.resize(count);
    peeked_.resize(held + fetch(std::as_writable_bytes(std::span(peeked_)).subspan(held)));
  }
  return std::string_view(peeked_).substr(0, count);
}

void ByteStream::skip(std::size_t count) {
  pass(count - std::min(count, peeked_.size()));
  peeked_.erase(0, count);
}

std::optional<std::size_t> ByteStream::remaining() const {
  const std::optional<std::size_t> rest = unfetched();
  return rest ? std::optional(*rest + peeked_.size()) : std::nullopt;
}

void demand_bytes(const ByteStream& stream, std::size_t count) {
  if (const std::size_t held = stream.remaining().value_or(count); held < count)
    cut_short(held, count);
}

void read_all(ByteStream& stream, std::span<std::byte> target) {
  if (const std::size_t count = stream.read(target); count < target.size())
    cut_short(count, target.size());
}

std::unique_ptr<ByteStream> open_input(const std::filesystem::path& path, int threads) {
  auto file = std::make_unique<PlainFile>(path, threads);
  const std::string_view start = file->peek(64);  // enough for any format, which saves a call
  if (start.starts_with(Gzip::magic)) return std::make_unique<GzipFile>(path, std::move(file));
  if (start.starts_with(Bzip2::magic)) return std::make_unique<WrappedFile<Bzip2>>(std::move(file));
  return file;
}

std::string damage_at_end(ByteStream& stream) try {
  stream.check_end();
  return {};
} catch (const Error& error) {
  return error.what();
}

void start_text(ByteStream& stream) {
  if (stream.peek(3) == "\xEF\xBB\xBF") stream.skip(3);
  if (stream.peek(64).find('\0') != std::string_view::npos)
    fail("not a UTF-8 text file; if it is UTF-16, save it as UTF-8");
}

std::string read_text(const std::filesystem::path& path, std::size_t limit) {
  const std::unique_ptr<ByteStream> stream = open_input(path);
  start_text(*stream);
  std::string text;
  do {
    if (text.size() + stream->remaining().value_or(0) > limit)
      fail("the file is longer than the limit of {} MiB", limit >> 20);
  } while (append(*stream, text, 1 << 16) > 0);
  stream->check_end();
  return text;
}

std::size_t append(ByteStream& stream, std::string& text, std::size_t count) {
  const std::size_t before = text.size();
  text.resize(before + count);
  count = stream.read(std::as_writable_bytes(std::span(text)).subspan(before));
  text.resize(before + count);
  return count;
}

}  // namespace braggart
