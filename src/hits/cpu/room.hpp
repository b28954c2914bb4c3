/// Work space that is kept from one batch to the next.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace braggart::cpu {

/// The first `count` elements of a vector that only grows, and so is seldom cleared.
template <class Element>
std::span<Element> room_in(std::vector<Element>& vector, std::size_t count) {
  if (vector.size() < count) vector.resize(count);
  return {vector.data(), count};
}

}  // namespace braggart::cpu
