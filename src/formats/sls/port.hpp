/// The data files of one UDP port. Each holds records: a header, and the port's part of a frame.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "braggart/image.hpp"

namespace braggart::sls {

/// As it is stored.
struct RecordHeader {
  std::uint64_t frame_number;
  std::uint32_t exposure;
  std::uint32_t packets_caught;
  std::array<std::byte, 18> times_and_module;
  std::uint16_t row;
  std::uint16_t column;
  std::array<std::byte, 10> detector_specific;
  std::array<std::uint8_t, 64> packet_bits;

  [[nodiscard]] bool has_packet(int packet) const {
    return ((packet_bits.at(packet / 8) >> (packet % 8)) & 1) != 0;
  }
};
static_assert(sizeof(RecordHeader) == 112);

/// Frame numbers from `first` to before `end`.
struct Numbers {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

/// Of a port among the others.
struct Place {
  std::size_t row = 0;
  std::size_t column = 0;
};

class Port {
 public:
  /// Consecutive frames in consecutive records of a file.
  struct Run {
    Numbers numbers;
    std::size_t file = 0;
    std::size_t record = 0;
  };

  /// Reads two headers of each file, and a few more about each frame that it lacks.
  Port(std::vector<std::string> files, Shape shape);

  /// In the order of their numbers. If a number is there twice, one record stands.
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] bool repeats_numbers() const { return repeats_numbers_; }

  /// Where the detector says that it lies; none if no packet of it has been seen.
  [[nodiscard]] std::optional<Place> place() const { return place_; }

  /// Reads a frame's rows to `target`, `pitch` pixels apart. None if the port lacks the frame.
  std::optional<RecordHeader> read(std::uint64_t number, std::uint16_t* target,
                                   std::size_t pitch) const;

 private:
  [[nodiscard]] std::size_t record_bytes() const {
    return sizeof(RecordHeader) + shape_.pixels() * sizeof(std::uint16_t);
  }

  void find_runs(std::size_t file);
  std::uint64_t number_at(const Descriptor& data, std::size_t record);
  void remove_overlaps();

  std::vector<std::string> files_;
  Shape shape_;
  std::vector<Run> runs_;
  std::optional<Place> place_;
  bool repeats_numbers_ = false;
};

}  // namespace braggart::sls
