// Our own file of results. docs/outputs.md describes it.

#include "analysis/spot_columns.hpp"
#include "formats/frame_columns.hpp"
#include "formats/frame_keys.hpp"
#include "formats/results/h5_indexing.hpp"
#include "formats/settings_json.hpp"
#include "formats/spot_blocks.hpp"
#include "formats/writers.hpp"
#include "io/hdf5/row_arrays.hpp"

namespace braggart {
namespace {

/// Goes up when a reader of the last version would misread the file. New columns do not change it.
constexpr std::int32_t spots_format_version = 1;

template <class Value>
class ColumnsOf {
 public:
  ColumnsOf(const hdf5::Output& output, bool is_indexed) {
    for_each_spot_column(
        [&]<class Own>(const SpotColumn& column, Own SpotRow::* member, auto) {
          static_assert(std::same_as<Own, double> || std::same_as<Own, std::int64_t> ||
                            std::same_as<Own, std::int32_t>,
                        "a column of spots is a double, an int64_t or an int32_t");
          if constexpr (std::same_as<Own, Value>) {
            columns_.push_back(
                {member, column.may_be_absent, {output, std::string("/spots/") + column.name}});
          }
        },
        is_indexed);
  }

  /// The values of these spots, column after column.
  [[nodiscard]] std::vector<Value> transposed(std::span<const SpotRow> spots) const {
    std::vector<Value> values(columns_.size() * spots.size());
    for (auto next = values.begin(); const Entry& column : columns_) {
      next = std::ranges::transform(spots, next, [&](const SpotRow& spot) {
               const Value value = spot.*column.member;
               return column.may_be_absent && std::isnan(value) ? -1 : value;
             }).out;
    }
    return values;
  }

  void add(std::span<const Value> transposed) {
    const std::size_t count = transposed.size() / columns_.size();
    for (std::size_t i = 0; i < columns_.size(); ++i)
      columns_[i].stored.add_all(transposed.subspan(i * count, count));
  }

  void close() {
    for (Entry& column : columns_) column.stored.close();
  }

 private:
  struct Entry {
    Value SpotRow::* member;
    bool may_be_absent;
    hdf5::Column<Value> stored;
  };
  std::vector<Entry> columns_;
};

struct SpotColumns {
  const hdf5::Output& output;
  bool is_indexed;
  ColumnsOf<double> reals{output, is_indexed};
  ColumnsOf<std::int64_t> longs{output, is_indexed};
  ColumnsOf<std::int32_t> ints{output, is_indexed};

  /// Any thread may make these, which leaves the one that writes only to copy them.
  struct Block {
    std::vector<double> reals;
    std::vector<std::int64_t> longs;
    std::vector<std::int32_t> ints;
  };

  [[nodiscard]] std::vector<Block> blocks_of(const SpotLists& lists) const {
    constexpr std::size_t in_cache = 1024;
    std::vector<SpotRow> spots;
    for (const auto& list : lists) add_rows(*list, spots);
    std::vector<Block> blocks;
    for (std::size_t first = 0; first < spots.size(); first += in_cache) {
      const auto part = std::span(spots).subspan(first, std::min(in_cache, spots.size() - first));
      Block& block = blocks.emplace_back();
      block.reals = reals.transposed(part);
      block.longs = longs.transposed(part);
      block.ints = ints.transposed(part);
    }
    return blocks;
  }

  void add(const Block& block) {
    reals.add(block.reals);
    longs.add(block.longs);
    ints.add(block.ints);
  }

  void close() {
    reals.close();
    longs.close();
    ints.close();
  }
};

/// A row for every frame, which is all zeros for one without a profile.
class ProfileArrays {
 public:
  explicit ProfileArrays(const hdf5::Output& output)
      : output_(output),
        arrays_(output, {"/profile/mean", "/profile/spread", "/profile/pixels"}),
        widths_(output, "/profile/ring_width") {}

  using Row = hdf5::RowArrays<3>::Row;

  static Row row_of(const FrameRecord& record) {
    Row row;
    if (!record.profile) return row;
    for (const ProfileRing& ring : record.profile->rings)
      row.push_back({static_cast<float>(ring.mean()), static_cast<float>(ring.spread()),
                     static_cast<float>(ring.pixels)});
    return row;
  }

  void add(const FrameRecord& record, Row row) {
    if (!has_group_ && !record.profile) return;
    if (!std::exchange(has_group_, true)) {
      output_.add_group("/profile");
      for (std::size_t earlier = 0; earlier < record.frame; ++earlier) add_row({}, 0);
      ring_width_ = record.profile->ring_width;
    }
    rings_ = std::max(rings_, row.size());
    add_row(std::move(row), record.profile ? record.profile->ring_width : 0);
  }

  void close() {
    if (!has_group_) return;
    arrays_.close();
    widths_.close();
    if (ring_width_ == 0) return;
    hdf5::Column<double> centres(output_, "/profile/q");
    for (std::size_t i = 0; i < rings_; ++i)
      centres.add((static_cast<double>(i) + 0.5) * ring_width_);
    centres.close();
  }

 private:
  void add_row(Row row, double ring_width) {
    arrays_.add(std::move(row));
    widths_.add(ring_width);
  }

  const hdf5::Output& output_;
  hdf5::RowArrays<3> arrays_;
  hdf5::Column<double> widths_;
  bool has_group_ = false;
  double ring_width_ = 0;
  std::size_t rings_ = 0;
};

/// The tables whose columns depend on whether the run indexes.
struct Tables {
  Tables(const hdf5::Output& output, bool is_indexed)
      : spots{.output = output, .is_indexed = is_indexed}, frames(output, "/frames", is_indexed) {
    if (is_indexed) lattices.emplace(output);
  }

  SpotColumns spots;
  hdf5::FrameColumns frames;
  std::optional<hdf5::LatticeTables> lattices;
};

class ResultsH5 final : public Sink {
 public:
  explicit ResultsH5(const std::filesystem::path& path) : output_(path) {
    output_.add_attribute("/", "format_version", spots_format_version);
    for (const char* group : {"/spots", "/frames"}) output_.add_group(group);
  }

  [[nodiscard]] Needs needs() const override { return needs_of_every_key; }
  void on_start(const RunStart& start) override {
    run_ = start;
    if (start.settings.indexing) tables_ = std::make_unique<Tables>(output_, true);
  }
  void on_warning(const std::string& message) override { warnings_.push_back(message); }

  void on_frame(const FrameRecord& record) override {
    constexpr std::size_t block_frames = 64;
    if (!detector_) detector_ = record.header.detector;
    records_.push_back(record);
    records_.back().data = nullptr;
    if (records_.size() == block_frames) send_block();
  }

  void on_spots(const std::shared_ptr<const SpotList>& list) override {
    if (blocks_.add(list)) send_block();
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override {
    return {output_.path()};
  }

  void on_cut_short(const std::string& message) override {
    jobs_.drain();
    output_.mark_as_part(message);
  }

  void finish() override {
    send_block();
    jobs_.drain();
    tables_->spots.close();
    tables_->frames.close();
    if (tables_->lattices) tables_->lattices->close();
    geometry_.close();
    profiles_.close();
    output_.add_record(settings_json(run_, detector_ ? *detector_ : Detector()), warnings_);
    output_.commit();
  }

 private:
  void send_block() {
    jobs_.push([this, lists = blocks_.take(), records = std::exchange(records_, {})]() mutable {
      std::vector<SpotColumns::Block> spots = tables_->spots.blocks_of(lists);
      if (!tables_->lattices) lists.clear();
      std::vector<ProfileArrays::Row> rows(records.size());
      std::ranges::transform(records, rows.begin(), ProfileArrays::row_of);
      return [this, lists = std::move(lists), records = std::move(records), rows = std::move(rows),
              spots = std::move(spots)]() mutable {
        for (std::size_t i = 0; i < records.size(); ++i) {
          tables_->frames.add(records[i]);
          geometry_.add(records[i]);
          profiles_.add(records[i], std::move(rows[i]));
        }
        for (const SpotColumns::Block& block : spots) tables_->spots.add(block);
        if (!tables_->lattices) return;
        for (const auto& list : lists) tables_->lattices->add(*list);
      };
    });
  }

  hdf5::Output output_;
  std::unique_ptr<Tables> tables_ = std::make_unique<Tables>(output_, false);
  hdf5::GeometryTables geometry_{output_};
  ProfileArrays profiles_{output_};
  RunStart run_;
  std::shared_ptr<const Detector> detector_;
  std::vector<std::string> warnings_;
  std::vector<FrameRecord> records_;
  SpotBlocks blocks_;
  OrderedJobs jobs_{6};
};

}  // namespace

std::unique_ptr<Sink> open_results_h5(const std::filesystem::path& path) {
  return std::make_unique<ResultsH5>(path);
}

}  // namespace braggart
