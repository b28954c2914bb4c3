#include "formats/sls/numbering.hpp"

#include <algorithm>

namespace braggart::sls {

Numbering::Numbering(std::span<const Port> ports) {
  std::vector<Numbers> held;
  for (const Port& port : ports) {
    for (const Port::Run& run : port.runs()) held.push_back(run.numbers);
  }
  std::ranges::sort(held, {}, &Numbers::first);
  std::uint64_t end = 0;
  for (const Numbers& numbers : held) {
    if (stretches_.empty() || numbers.first > end) {
      stretches_.push_back({.first_index = size_, .first_number = numbers.first});
      end = numbers.first;
    }
    size_ += std::max(end, numbers.end) - end;
    end = std::max(end, numbers.end);
  }
  if (skips_numbers() && end - held.front().first <= 2 * size_) {
    stretches_.resize(1);
    size_ = end - held.front().first;
  }
}

std::uint64_t Numbering::number_of(std::size_t index) const {
  const Stretch& stretch =
      *std::prev(std::ranges::upper_bound(stretches_, index, {}, &Stretch::first_index));
  return stretch.first_number + index - stretch.first_index;
}

}  // namespace braggart::sls
