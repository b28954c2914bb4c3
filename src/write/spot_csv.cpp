#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <deque>
#include <future>
#include <utility>

#include "core/scattering.hpp"
#include "write/output_file.hpp"
#include "write/writers.hpp"

namespace braggart {
namespace {

using Lists = std::vector<std::shared_ptr<const SpotList>>;

/// One line, built in place: a GPU finds millions of spots a second.
class Row {
 public:
  void add(std::int64_t value) { end_field(std::to_chars(next_, text_.end(), value).ptr); }
  void add(double value, int decimals) {
    end_field(std::to_chars(next_, text_.end(), value, std::chars_format::fixed, decimals).ptr);
  }
  void add_blank() { end_field(next_); }

  std::string_view finish() {
    next_[-1] = '\n';
    return {text_.data(), next_};
  }

 private:
  void end_field(char* end) {
    *end = ',';
    next_ = end + 1;
  }

  // Five doubles of up to 317 characters, and eleven integers of up to 20.
  std::array<char, 2048> text_;  // NOLINT(*-member-init): written before it is read
  char* next_ = text_.data();
};

void add_rows(const SpotList& list, std::string& text) {
  const Detector& detector = *list.detector;
  std::vector<Scattering> panels;
  if (has_geometry(detector)) {
    for (std::size_t i = 0; i < detector.panels.size(); ++i) panels.emplace_back(detector, i);
  }
  for (const Spot& spot : list.spots) {
    const Vec3 centre = centroid(spot);
    Row row;
    for (const double value : {centre.x, centre.y, centre.z}) row.add(value, 6);
    if (detector.gain) {
      row.add(static_cast<double>(spot.sum) / *detector.gain, 4);
    } else {
      row.add(spot.sum);
    }
    row.add(spot.pixels);
    for (const int edge : {spot.begin.x, spot.end.x, spot.begin.y, spot.end.y}) row.add(edge);
    row.add(spot.begin.z);
    row.add(spot.end.z);
    row.add(static_cast<std::int64_t>(list.sweep));
    row.add(static_cast<std::int64_t>(frame_of(spot, list)));
    row.add(spot.panel);
    const double d =
        panels.empty() ? NAN : panels[spot.panel].resolution({.x = centre.x, .y = centre.y});
    if (std::isfinite(d)) {
      row.add(d, 4);
    } else {
      row.add_blank();
    }
    row.add(spot.saturated ? 1 : 0);
    text += row.finish();
  }
}

std::string rows_of(const Lists& lists) {
  std::string text;
  for (const auto& list : lists) add_rows(*list, text);
  return text;
}

/// Blocks of spots become text on other threads, and are written in order.
class SpotCsv final : public Sink {
 public:
  explicit SpotCsv(const std::filesystem::path& path) : file_(path) {
    file_.write("x,y,z,intensity,pixels,x0,x1,y0,y1,z0,z1,sweep,frame,panel,d,flags\n");
  }

  void on_spots(const std::shared_ptr<const SpotList>& list) override {
    constexpr std::size_t block_spots = 4096;
    constexpr std::size_t list_weight = 16;  // bounds the lists that a block keeps alive
    constexpr std::size_t most_blocks = 6;
    waiting_.push_back(list);
    waiting_spots_ += list->spots.size() + list_weight;
    if (waiting_spots_ < block_spots) return;
    blocks_.push_back(std::async(std::launch::async,
                                 [lists = std::exchange(waiting_, {})] { return rows_of(lists); }));
    waiting_spots_ = 0;
    while (!blocks_.empty() && (blocks_.size() >= most_blocks || oldest_is_ready())) write_oldest();
  }

  void finish() override {
    while (!blocks_.empty()) write_oldest();
    file_.write(rows_of(waiting_));
    file_.commit();
  }

 private:
  [[nodiscard]] bool oldest_is_ready() const {
    return blocks_.front().wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  void write_oldest() {
    file_.write(blocks_.front().get());
    blocks_.pop_front();
  }

  ReplacingFile file_;
  Lists waiting_;
  std::size_t waiting_spots_ = 0;
  std::deque<std::future<std::string>> blocks_;
};

}  // namespace

std::unique_ptr<Sink> open_spot_csv(const std::filesystem::path& path) {
  return std::make_unique<SpotCsv>(path);
}

}  // namespace braggart
