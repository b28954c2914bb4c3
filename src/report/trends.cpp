#include "report/trends.hpp"

#include <algorithm>
#include <utility>

namespace braggart::report {
namespace {

constexpr std::size_t most_stretches = 2000;

}  // namespace

void Tally::merge(const Tally& other) {
  count += other.count;
  sum += other.sum;
  least = std::min(least, other.least);
  most = std::max(most, other.most);
}

void Figures::merge(const Figures& other) {
  spots.merge(other.spots);
  hits.merge(other.hits);
  indexed.merge(other.indexed);
  resolution.merge(other.resolution);
  ice.merge(other.ice);
  iced.merge(other.iced);
}

void Trends::double_stretch() {
  std::vector<Figures> pairs((stretches_.size() + 1) / 2);
  for (std::size_t i = 0; i < stretches_.size(); ++i) pairs[i / 2].merge(stretches_[i]);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    images_[i] = images_[2 * i];
    angles_[i] = angles_[2 * i];
  }
  stretches_ = std::move(pairs);
  images_.resize(stretches_.size());
  angles_.resize(stretches_.size());
  stretch_ *= 2;
}

void Trends::note_rotation(const FrameRecord& record) {
  constexpr std::size_t most_boundaries = 50;
  if (record.header.oscillation.width == 0) return;
  if (record.frame % stretch_ == 0) angles_.back() = record.header.oscillation.start;
  ++turning_frames_;
  if (std::exchange(sweep_, record.sweep) == record.sweep) return;
  if (++sweeps_ > 1 && boundaries_.size() < most_boundaries) boundaries_.push_back(record.frame);
}

bool Trends::is_rotation() const {
  return 2 * static_cast<double>(turning_frames_) > total().spots.count &&
         turning_frames_ > sweeps_;
}

void Trends::add(const FrameRecord& record) {
  while (record.frame / stretch_ >= most_stretches) double_stretch();
  stretches_.resize(record.frame / stretch_ + 1);
  images_.resize(stretches_.size(), record.name.image);
  angles_.resize(stretches_.size());
  if (!record.error.empty()) return;
  note_rotation(record);
  Figures& figures = stretches_.back();
  figures.spots.add(static_cast<double>(record.spots.kept));
  figures.hits.add(record.hit ? 1 : 0);
  if (record.hit && record.indexed_spots) figures.indexed.add(record.lattices.empty() ? 0 : 1);
  if (record.hit && record.metrics && record.metrics->estimated_d_min > 0)
    figures.resolution.add(record.metrics->estimated_d_min);
  if (record.ice_score) {
    figures.ice.add(*record.ice_score);
    figures.iced.add(record.iced ? 1 : 0);
  }
  ++frames_by_spots_[record.spots.kept];
}

Figures Trends::total() const {
  Figures total;
  for (const Figures& figures : stretches_) total.merge(figures);
  return total;
}

std::int64_t Trends::median_spots() const {
  const auto half = static_cast<std::size_t>(total().spots.count) / 2;
  for (std::size_t seen = 0; const auto& [spots, frames] : frames_by_spots_) {
    seen += frames;
    if (seen > half) return spots;
  }
  return 0;
}

Json Trends::json() const {
  const auto series = [&](Tally Figures::* figure) {
    Json entries = Json::array();
    for (const Figures& figures : stretches_) {
      const Tally& tally = figures.*figure;
      entries.push_back(tally.count > 0
                            ? Json{rounded(tally.least), rounded(tally.mean()), rounded(tally.most)}
                            : Json());
    }
    return entries;
  };
  return {{"stretch", stretch_},
          {"images", images_},
          {"angles", angles_},
          {"boundaries", boundaries_},
          {"spots", series(&Figures::spots)},
          {"hits", series(&Figures::hits)},
          {"indexed", series(&Figures::indexed)},
          {"resolution", series(&Figures::resolution)},
          {"ice", series(&Figures::ice)}};
}

}  // namespace braggart::report
