/// Which of the detector's frame numbers are the frames of an acquisition.
#pragma once

#include <span>
#include <vector>

#include "formats/sls/port.hpp"

namespace braggart::sls {

/// Every number that some port has is a frame. So are those between them, which keeps each frame
/// in its place in a sweep, unless more are lacking than are there.
class Numbering {
 public:
  explicit Numbering(std::span<const Port> ports);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool skips_numbers() const { return stretches_.size() > 1; }
  [[nodiscard]] std::uint64_t number_of(std::size_t index) const;

 private:
  struct Stretch {
    std::size_t first_index = 0;
    std::uint64_t first_number = 0;
  };

  std::vector<Stretch> stretches_;
  std::size_t size_ = 0;
};

}  // namespace braggart::sls
