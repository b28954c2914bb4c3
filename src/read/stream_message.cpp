#include "read/stream_message.hpp"

#include "core/fail.hpp"

namespace braggart::dectris {

Message parse(std::span<const Bytes> parts, const std::string& channel) {
  if (parts.empty() || parts.front().empty()) fail("it is empty");
  // A map or a tag of CBOR starts with a byte that is not ASCII.
  return parts.front().front() < std::byte{0x80} ? parse_v1(parts)
                                                 : parse_v2(parts.front(), channel);
}

Image image_from(std::int64_t index, const std::function<Array()>& read_array) try {
  return {.index = index, .array = read_array()};
} catch (const Error& error) {
  return {.index = index, .error = error.what()};
}

}  // namespace braggart::dectris
