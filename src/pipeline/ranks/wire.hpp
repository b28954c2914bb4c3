/// Values as bytes, between processes of the same build. Nothing here is a stored format.
#pragma once

#include <algorithm>
#include <concepts>
#include <tuple>

#include "base/fail.hpp"
#include "pipeline/frame_queue.hpp"

namespace braggart::wire {

// The members of each type that is more than its bytes. With a structured binding, a member that is
// left out does not compile.

inline auto members(Mask& value) {
  auto& [a, b, c, d] = value;
  return std::tie(a, b, c, d);
}
inline auto members(Detector& value) {
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u] = value;
  return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u);
}
inline auto members(Experiment& value) {
  auto& [a, b, c, d] = value;
  return std::tie(a, b, c, d);
}
inline auto members(Hdf5Place& value) {
  auto& [a, b, c, d] = value;
  return std::tie(a, b, c, d);
}
inline auto members(MotorPosition& value) {
  auto& [a, b] = value;
  return std::tie(a, b);
}
inline auto members(FrameHeader& value) {
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = value;
  return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o);
}
inline auto members(Lattice& value) {
  auto& [a, b, c, d, e, f, g, h, i] = value;
  return std::tie(a, b, c, d, e, f, g, h, i);
}
inline auto members(FrameName& value) {
  auto& [a, b, c, d, e] = value;
  return std::tie(a, b, c, d, e);
}
inline auto members(Profile& value) {
  auto& [a, b] = value;
  return std::tie(a, b);
}
inline auto members(Spot& value) {
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, stored] = value;
  return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n);  // ranks read frames, and no tables
}
inline auto members(FrameRecord& value) {
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, data, s] = value;
  // Rank 0 reads the data itself.
  return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s);
}
inline auto members(FrameLinks& value) {
  auto& [a, b] = value;
  return std::tie(a, b);
}
inline auto members(ProcessedFrame& value) {
  auto& [a, b, c, d, e, f] = value;
  return std::tie(a, b, c, d, e, f);
}
inline auto members(Summary& value) {
  auto& [a, b, c, d, e, f, g, h] = value;
  return std::tie(a, b, c, d, e, f, g, h);
}

/// Takes a value through a Packer or an Unpacker, which leaves it as it is or fills it in.
template <class Archive, class Value>
void pass(Archive& archive, Value& value) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    archive.bytes(std::as_writable_bytes(std::span(&value, 1)));
  } else if constexpr (std::ranges::contiguous_range<Value>) {
    std::size_t size = value.size();
    pass(archive, size);
    value.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
      archive.bytes(std::as_writable_bytes(std::span(value)));
    } else {
      for (auto& element : value) pass(archive, element);
    }
  } else if constexpr (requires { value.has_value(); }) {
    bool is_there = value.has_value();
    pass(archive, is_there);
    if (is_there) pass(archive, value ? *value : value.emplace());
  } else if constexpr (requires { value.use_count(); }) {
    archive.shared(value);
  } else {
    std::apply([&](auto&... member) { (pass(archive, member), ...); }, members(value));
  }
}

/// What frames share is sent only when it changes. Both ends remember the last of each kind.
using Remembered = std::tuple<std::shared_ptr<const Mask>, std::shared_ptr<const Detector>,
                              std::shared_ptr<const Experiment>, std::shared_ptr<const Profile>>;

enum class Shared : std::uint8_t { none, as_before, follows };

/// One serves all messages to one rank.
class Packer {
 public:
  template <class... Values>
  std::span<const std::byte> pack(Values... values) {
    message_.clear();
    (pass(*this, values), ...);
    return message_;
  }

  void bytes(std::span<const std::byte> part) {
    message_.insert(message_.end(), part.begin(), part.end());
  }

  template <class Value>
  void shared(const std::shared_ptr<const Value>& pointer) {
    auto& last = std::get<std::shared_ptr<const Value>>(last_);
    Shared kind = pointer == last ? Shared::as_before : Shared::follows;
    if (!pointer) kind = Shared::none;
    pass(*this, kind);
    if (kind != Shared::follows) return;
    last = pointer;
    Value copy = *pointer;
    pass(*this, copy);
  }

 private:
  std::vector<std::byte> message_;
  Remembered last_;
};

/// One serves all messages from one rank.
class Unpacker {
 public:
  /// The unpackers of all ranks share the `latest` mask, so that equal masks are held once.
  explicit Unpacker(std::shared_ptr<const Mask>& latest) : latest_mask_(&latest) {}

  void open(std::vector<std::byte> message) {
    message_ = std::move(message);
    rest_ = message_;
  }

  template <class Value>
  Value next() {
    Value value{};
    pass(*this, value);
    return value;
  }

  void bytes(std::span<std::byte> part) {
    if (part.size() > rest_.size()) fail("the ranks do not all run the same build of braggart");
    std::ranges::copy(rest_.first(part.size()), part.begin());
    rest_ = rest_.subspan(part.size());
  }

  template <class Value>
  void shared(std::shared_ptr<const Value>& pointer) {
    auto& last = std::get<std::shared_ptr<const Value>>(last_);
    const auto kind = next<Shared>();
    if (kind == Shared::follows) last = share(next<Value>());
    if (kind != Shared::none) pointer = last;
  }

 private:
  template <class Value>
  std::shared_ptr<const Value> share(Value value) {
    if constexpr (std::same_as<Value, Mask>) {
      if (!*latest_mask_ || **latest_mask_ != value)
        *latest_mask_ = std::make_shared<Mask>(std::move(value));
      return *latest_mask_;
    } else {
      return std::make_shared<Value>(std::move(value));
    }
  }

  std::vector<std::byte> message_;
  std::span<const std::byte> rest_;
  Remembered last_;
  std::shared_ptr<const Mask>* latest_mask_;
};

}  // namespace braggart::wire
