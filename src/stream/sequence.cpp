#include "stream/sequence.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "read/stack.hpp"

namespace braggart::stream {
namespace {

constexpr double longest_stall = 0.25;  // seconds
constexpr std::size_t longest_jump = 65536;
constexpr std::size_t most_gaps = 4096;

}  // namespace

Sequence::Sequence(FrameName name, int version, dectris::Setup setup, const SourceOptions& options)
    : name_(std::move(name)),
      format_(fmt::format("Stream V{}", version)),
      setup_(std::move(setup)),
      counts_per_photon_(options.counts_per_photon),
      frames_(options),
      first_(std::max(options.first_image, name_.image) - name_.image),
      end_(options.last_image < name_.image
               ? 0
               : static_cast<std::size_t>(options.last_image - name_.image) + 1),
      next_(first_) {}

SeriesAccount Sequence::finish() {
  close();
  return ended_.get();
}

FrameName Sequence::name_of(std::size_t index) const {
  FrameName name = name_;
  name.image += static_cast<std::int64_t>(index);
  return name;
}

LiveFrames::Entry Sequence::entry_for(const dectris::Image& image,
                                      std::shared_ptr<const void> message) {
  const dectris::Array& array = image.array;
  const bool is_like_sample = array.shape == sample_.shape && array.element == sample_.element &&
                              array.packing == sample_.packing;
  if (image.error.empty() && !is_like_sample) {
    header_ = std::make_shared<FrameHeader>(setup_.header(format_, array));
    sample_ = array;
  }
  const auto read = [image, message = std::move(message), header = header_,
                     scale = counts_per_photon_](FrameBuffer& buffer) {
    if (!image.error.empty()) fail("{}", image.error);
    return Frame{.header = dectris::advanced(*header, image.index),
                 .data = image.array.read(scale, buffer)};
  };
  return {.name = name_of(image.index), .bytes = array.bytes.size(), .read = read};
}

void Sequence::add(const dectris::Image& image, std::shared_ptr<const void> message,
                   bool may_drop) {
  place(image.index, {.entry = entry_for(image, std::move(message)), .may_drop = may_drop});
}

void Sequence::drop(const dectris::Image& image) { place(image.index, {}); }

void Sequence::place(std::size_t index, Early image) {
  if (index < first_ || index >= end_) return;
  // One wrong number would otherwise stand for millions of missing frames.
  if (index >= std::max(std::min(setup_.frames, max_stack_frames), next_ + longest_jump))
    fail("image {} is far beyond the {} that were announced", index, setup_.frames);
  if (index < next_ || early_.contains(index)) {
    count_late(index);
    return;
  }
  if (early_.empty()) stalled_.lap();
  early_bytes_ += image.entry ? image.entry->bytes : 0;
  early_.emplace(index, std::move(image));
  pass_on_in_order();
  while (early_.size() > LiveFrames::most_frames || early_bytes_ > LiveFrames::most_bytes)
    skip_gap();
}

void Sequence::count_late(std::size_t index) {
  const auto gap = gaps_.upper_bound(index);
  if (gap == gaps_.end() || gap->second > index) {
    ++account_.repeats;
    return;
  }
  --account_.never_sent;
  ++account_.dropped;
  gaps_.emplace(index, std::exchange(gap->second, index + 1));
}

void Sequence::pass_on_in_order() {
  while (!early_.empty() && early_.begin()->first == next_) {
    auto [entry, may_drop] = std::move(early_.extract(next_).mapped());
    early_bytes_ -= entry ? entry->bytes : 0;
    if (entry && !(may_drop && frames_.is_full()) && frames_.push(*std::move(entry))) {
      ++account_.received;
    } else {
      frames_.skip(name_of(next_), 1, frame_dropped);
      ++account_.dropped;
    }
    ++next_;
    stalled_.lap();
  }
}

void Sequence::skip_gap() {
  const std::size_t end = early_.begin()->first;
  frames_.skip(name_of(next_), end - next_, frame_never_sent);
  account_.never_sent += end - next_;
  gaps_.emplace(end, std::exchange(next_, end));
  while (gaps_.size() > most_gaps) gaps_.erase(gaps_.begin());
  pass_on_in_order();
}

void Sequence::stop_waiting_if_due() {
  if (!early_.empty() && stalled_.seconds() >= longest_stall) skip_gap();
}

void Sequence::end(bool has_end_message) {
  while (!early_.empty()) skip_gap();
  account_.never_sent += std::max(std::min(setup_.frames, end_), next_) - next_;
  account_.has_end = has_end_message;
  close();
  ending_.set_value(account_);
}

}  // namespace braggart::stream
