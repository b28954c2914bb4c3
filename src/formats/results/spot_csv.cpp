#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "analysis/spot_columns.hpp"
#include "formats/spot_blocks.hpp"
#include "formats/writers.hpp"
#include "io/output_file.hpp"

namespace braggart {
namespace {

/// One line, built in place.
class Row {
 public:
  void add(std::int64_t value) { end_field(std::to_chars(next_, text_.end(), value).ptr); }

  /// As printf's %f with up to 6 decimals, but several times as fast for values of a usual size.
  void add_fixed(double value, int decimals) {
    constexpr std::array<std::int64_t, 7> scales{1, 10, 100, 1000, 10'000, 100'000, 1'000'000};
    const std::int64_t scale = scales.at(decimals);
    if (value < 0 || value >= 1e9) {
      end_field(std::to_chars(next_, text_.end(), value, std::chars_format::fixed, decimals).ptr);
      return;
    }
    const std::int64_t units = std::llrint(value * static_cast<double>(scale));
    char* point = std::to_chars(next_, text_.end(), units / scale).ptr;
    // The leading 1 keeps the fraction's zeros, and then makes way for the point.
    end_field(std::to_chars(point, text_.end(), scale + units % scale).ptr);
    *point = '.';
  }

  /// A sum of floats is written as an integer if it is one, and with more decimals in small units.
  void add_in_steps(double value, double step, int decimals) {
    const int more = std::clamp(static_cast<int>(std::ceil(-std::log10(256 * step))), 0, 18);
    const int digits = value == std::floor(value) ? 0 : decimals + more;
    end_field(std::to_chars(next_, text_.end(), value, std::chars_format::fixed, digits).ptr);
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

  // No field is longer than 40 characters for each byte that its value takes.
  std::array<char, 40 * sizeof(SpotRow)> text_;  // NOLINT(*-member-init): written before it is read
  char* next_ = text_.data();
};

void add_lines(const SpotList& list, bool is_indexed, std::string& text) {
  std::vector<SpotRow> spots;
  add_rows(list, spots);
  for (std::size_t i = 0; const SpotRow& spot : spots) {
    Row row;
    const Spot& sums = list.spots[i++];
    const double step = list.detector->panels[sums.panel].step;
    const bool is_in_counts =
        !list.detector->gain && sums.background == 0 &&
        (!sums.stored || sums.stored->intensity == static_cast<double>(sums.sum));
    for_each_spot_column(
        [&]<class Value>(const SpotColumn& column, Value SpotRow::* member, auto) {
          if constexpr (std::is_integral_v<Value>) {
            row.add(spot.*member);
          } else if (member == &SpotRow::intensity && is_in_counts && step == 1) {
            row.add(sums.sum);
          } else if (member == &SpotRow::intensity && step != 1) {
            row.add_in_steps(spot.intensity, step, column.decimals);
          } else if (column.may_be_absent && std::isnan(spot.*member)) {
            row.add_blank();
          } else {
            row.add_fixed(spot.*member, column.decimals);
          }
        },
        is_indexed);
    text += row.finish();
  }
}

class SpotCsv final : public Sink {
 public:
  explicit SpotCsv(const std::filesystem::path& path) : file_(path) {}

  void on_start(const RunStart& start) override {
    is_indexed_ = start.settings.indexing.has_value();
    std::string header;
    for_each_spot_column([&](const SpotColumn& column, auto...) { (header += column.name) += ','; },
                         is_indexed_);
    header.back() = '\n';
    file_.write(header);
  }

  void on_spots(const std::shared_ptr<const SpotList>& list) override {
    if (blocks_.add(list)) send_block();
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override {
    send_block();
    jobs_.drain();
    file_.commit();
  }

 private:
  void send_block() {
    jobs_.push([this, lists = blocks_.take()] {
      std::string text;
      for (const auto& list : lists) add_lines(*list, is_indexed_, text);
      return [this, text = std::move(text)] { file_.write(text); };
    });
  }

  ReplacingFile file_;
  bool is_indexed_ = false;
  SpotBlocks blocks_;
  OrderedJobs jobs_;
};

}  // namespace

std::unique_ptr<Sink> open_spot_csv(const std::filesystem::path& path) {
  return std::make_unique<SpotCsv>(path);
}

}  // namespace braggart
