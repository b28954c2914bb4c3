#include "formats/sls/port.hpp"

#include <sys/uio.h>

#include <algorithm>

#include "base/fail.hpp"

namespace braggart::sls {

Port::Port(std::vector<std::string> files, Shape shape) : files_(std::move(files)), shape_(shape) {
  for (std::size_t file = 0; file < files_.size(); ++file)
    naming_file(files_[file], [&] { find_runs(file); });
  remove_overlaps();
}

// The numbers of a file rise, so records are consecutive if their first and last number say so.
// Any other stretch is halved.
void Port::find_runs(std::size_t file) {
  constexpr std::uint64_t absurd = std::uint64_t{1} << 63;
  const Descriptor data = open_regular_file(files_[file]);
  std::vector<std::size_t> ends{data.size() / record_bytes()};
  for (std::size_t record = 0; record < ends.front();) {
    const std::size_t count = ends.back() - record;
    const std::uint64_t first = number_at(data, record);
    if (count > 1 && number_at(data, ends.back() - 1) != first + count - 1) {
      ends.push_back(record + count / 2);
      continue;
    }
    if (first < absurd)
      runs_.push_back({.numbers = {first, first + count}, .file = file, .record = record});
    record += count;
    if (ends.size() > 1) ends.pop_back();
  }
}

std::uint64_t Port::number_at(const Descriptor& data, std::size_t record) {
  RecordHeader header{};
  if (data.read_at(record * record_bytes(), std::as_writable_bytes(std::span(&header, 1))) <
      sizeof(header))
    fail("the file has shrunk while it was read");
  // The receiver makes up the header of a frame that has no packet, and some versions get it wrong.
  if (!place_ && header.packets_caught > 0) place_ = {.row = header.row, .column = header.column};
  return header.frame_number;
}

void Port::remove_overlaps() {
  std::ranges::stable_sort(runs_, {}, [](const Run& run) { return run.numbers.first; });
  for (std::uint64_t end = 0; Run& run : runs_) {
    if (run.numbers.first < end) {
      repeats_numbers_ = true;
      run.record += end - run.numbers.first;
      run.numbers = {.first = end, .end = std::max(end, run.numbers.end)};
    }
    end = run.numbers.end;
  }
  std::erase_if(runs_, [](const Run& run) { return run.numbers.first == run.numbers.end; });
}

std::optional<RecordHeader> Port::read(std::uint64_t number, std::uint16_t* target,
                                       std::size_t pitch) const {
  const auto run =
      std::ranges::upper_bound(runs_, number, {}, [](const Run& each) { return each.numbers.end; });
  if (run == runs_.end() || number < run->numbers.first) return std::nullopt;
  RecordHeader header{};
  std::vector<iovec> parts{{.iov_base = &header, .iov_len = sizeof(header)}};
  const int rows_a_part = std::cmp_equal(pitch, shape_.width) ? shape_.height : 1;
  for (int y = 0; y < shape_.height; y += rows_a_part) {
    parts.push_back({.iov_base = target + y * pitch,
                     .iov_len = rows_a_part * shape_.width * sizeof(std::uint16_t)});
  }
  const std::string& file = files_[run->file];
  const Descriptor data = naming_file(file, [&] { return open_regular_file(file); });
  const std::size_t offset = (run->record + number - run->numbers.first) * record_bytes();
  const ssize_t count = preadv(data.get(), parts.data(), parts.size(), offset);
  if (count < 0) fail("{}: cannot read the file: {}", file, system_cause());
  if (std::cmp_less(count, record_bytes()) || header.frame_number != number) return std::nullopt;
  return header;
}

}  // namespace braggart::sls
