// Tables of clusters or of hits, in CSV or HDF5.

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>

#include "base/fail.hpp"
#include "braggart/hit_files.hpp"
#include "formats/settings_json.hpp"
#include "hits/outputs/names.hpp"
#include "io/hdf5/output.hpp"
#include "io/ordered_jobs.hpp"

namespace braggart {
namespace {

constexpr int format_version = 1;
constexpr std::size_t block_rows = 1 << 15;

/// Hands a writer its kind of rows, in blocks of one size whatever the batches were.
template <class Row>
class TableWriter : public ClusterSink {
 public:
  static constexpr bool is_of_hits = std::same_as<Row, Hit>;
  static constexpr OutputKind kind = is_of_hits ? OutputKind::hits : OutputKind::results;

  [[nodiscard]] bool needs_hits() const final { return is_of_hits; }

  void on_start(const ClusterRunStart& start) final {
    run_ = start;
    open();
  }

  void on_clusters(std::span<const Cluster> clusters) final {
    if constexpr (!is_of_hits) add(clusters);
  }
  void on_hits(std::span<const Hit> hits) final {
    if constexpr (is_of_hits) add(hits);
  }

  void finish() final {
    send(std::move(held_));
    close();
  }

 protected:
  [[nodiscard]] const ClusterRunStart& run() const { return run_; }

  /// Calls `function(name, value_of)`, where `value_of` can be invoked with a row.
  void for_each_column(const auto& function) const {
    if constexpr (is_of_hits) {
      for_each_hit_column(function);
    } else {
      for_each_cluster_column(function);
      const TrackerGeometry* geometry = run_.geometry.get();
      if (geometry == nullptr) return;
      for_each_local_column([&](const char* name, double LocalPosition::* member) {
        function(name,
                 [&](const Cluster& cluster) { return geometry->position_of(cluster).*member; });
      });
    }
  }

 private:
  virtual void open() = 0;
  virtual void send(std::vector<Row> rows) = 0;
  virtual void close() = 0;

  void add(std::span<const Row> rows) {
    while (!rows.empty()) {
      const std::size_t count = std::min(rows.size(), block_rows - held_.size());
      held_.reserve(block_rows);
      held_.insert(held_.end(), rows.begin(), rows.begin() + count);
      rows = rows.subspan(count);
      if (held_.size() == block_rows) send(std::exchange(held_, {}));
    }
  }

  ClusterRunStart run_;
  std::vector<Row> held_;
};

/// The fewest digits that read back as the same number. NaN is an empty field.
template <class Number>
void add_field(std::string& text, Number value) {
  std::array<char, 32> digits;  // NOLINT(*-member-init): written before it is read
  if constexpr (std::floating_point<Number>) {
    if (std::abs(value) < 1e15 && value == std::floor(value)) {
      add_field(text, static_cast<std::int64_t>(value));
      return;
    }
  }
  if (!std::isnan(value))
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  text += ',';
}

template <class Row>
class CsvWriter final : public TableWriter<Row> {
 public:
  explicit CsvWriter(const std::filesystem::path& path) : file_(path, TableWriter<Row>::kind) {}

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

 private:
  void open() override {
    std::string header;
    this->for_each_column([&](const std::string& name, auto) { header += name + ','; });
    header.back() = '\n';
    file_.write(header);
  }

  void send(std::vector<Row> rows) override {
    jobs_.push([this, rows = std::move(rows)] {
      std::string text;
      for (const Row& row : rows) {
        this->for_each_column(
            [&](const char*, auto value_of) { add_field(text, std::invoke(value_of, row)); });
        text.back() = '\n';
      }
      return [this, text = std::move(text)] { file_.write(text); };
    });
  }

  void close() override {
    jobs_.drain();
    file_.commit();
  }

  ReplacingFile file_;
  OrderedJobs jobs_;
};

/// Empty if it is not known.
std::string unit_of(std::string_view column, const HitFacts& facts) {
  const std::string squared = column.ends_with("variance") ? "^2" : "";
  if (column == "time_of_flight") return "ns";
  if (column.starts_with("local")) return "mm" + squared;
  if (column.starts_with('x') || column.starts_with('y')) return "pixel" + squared;
  if (facts.has_ticks && column.ends_with("time")) return "1.5625 ns";
  return column.ends_with("charge") ? facts.charge_unit : "";
}

/// The triggers wait in a scratch file and are written last, so that the file's bytes do not depend
/// on how they came between the clusters.
void write_triggers(const hdf5::Output& output, ScratchFile& scratch) {
  output.add_group("/triggers");
  std::vector<std::function<void(std::span<const Trigger>)>> adders;
  std::vector<std::function<void()>> closers;
  for_each_trigger_column([&]<class Value>(const std::string& name, Value Trigger::* member) {
    const auto column = std::make_shared<hdf5::Column<Value>>(output, "/triggers/" + name);
    adders.emplace_back([column, member](std::span<const Trigger> rows) {
      for (const Trigger& row : rows) column->add(row.*member);
    });
    closers.emplace_back([column] { column->close(); });
  });
  static_assert((1 << 20) % sizeof(Trigger) == 0, "each piece must hold whole triggers");
  scratch.read_back([&](std::string_view piece) {
    std::vector<Trigger> rows(piece.size() / sizeof(Trigger));
    std::memcpy(rows.data(), piece.data(), piece.size());
    for (const auto& add : adders) add(rows);
  });
  for (const auto& close : closers) close();
  output.add_attribute("/triggers/time", "units", "1.5625 ns");
}

template <class Row>
class Hdf5Writer final : public TableWriter<Row> {
 public:
  explicit Hdf5Writer(const std::filesystem::path& path) : output_(path, TableWriter<Row>::kind) {
    output_.add_attribute("/", "format_version", format_version);
    output_.add_group(group);
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override {
    return {output_.path()};
  }

  void on_cut_short(const std::string& message) override {
    jobs_.drain();
    output_.mark_as_part(message);
  }

  [[nodiscard]] bool needs_triggers() const override { return true; }

  void on_triggers(std::span<const Trigger> triggers) override {
    triggers_.write({reinterpret_cast<const char*>(triggers.data()), triggers.size_bytes()});
  }

  void on_summary(const ClusterSummary& summary) override { summary_ = summary; }
  void on_warning(const std::string& message) override { warnings_.push_back(message); }
  void on_damage(const std::string& message) override { warnings_.push_back(message); }

 private:
  static constexpr const char* group = TableWriter<Row>::is_of_hits ? "/hits" : "/clusters";

  static std::string path_of(const char* column) { return fmt::format("{}/{}", group, column); }

  void open() override {}

  void send(std::vector<Row> rows) override {
    jobs_.push([this, rows = std::move(rows)]() mutable {
      return [this, rows = std::move(rows)] {
        this->for_each_column(
            [&](const char* name, auto value_of) { write(name, value_of, rows); });
        rows_ += rows.size();
      };
    });
  }

  template <class ValueOf>
  void write(const char* name, const ValueOf& value_of, const std::vector<Row>& rows) {
    using Value = std::remove_cvref_t<std::invoke_result_t<ValueOf, const Row&>>;
    hdf5::Id& column = columns_[name];
    if (!column)
      column = output_.add_data_set(
          path_of(name), hdf5::type_of<Value>(), {rows.size()},
          hdf5::creation_list(rows.size() < block_rows ? hdf5::Extent()
                                                       : hdf5::Extent{block_rows}));
    std::vector<Value> values(rows.size());
    std::ranges::transform(rows, values.begin(), value_of);
    output_.write(column, {rows_}, {rows.size()}, values.data());
  }

  /// With these, the table can be the input of a run that makes images and spectra.
  void add_facts() {
    if (const std::optional<Shape> sensor = this->run().facts.sensor) {
      output_.add_attribute(group, "sensor_width", sensor->width);
      output_.add_attribute(group, "sensor_height", sensor->height);
    }
    if (const auto edge = summary_.trigger_edge)
      output_.add_attribute(group, "trigger_edge", std::string(name_of(*edge)).c_str());
    if (const auto period = summary_.trigger_period)
      output_.add_attribute(group, "trigger_period", *period);
  }

  void close() override {
    jobs_.drain();
    columns_.clear();
    this->for_each_column([&](const char* name, auto) {
      if (const std::string unit = unit_of(name, this->run().facts); !unit.empty())
        output_.add_attribute(path_of(name), "units", unit.c_str());
    });
    add_facts();
    if (this->run().facts.has_triggers) write_triggers(output_, triggers_);
    output_.add_record(settings_json(this->run()), warnings_);
    output_.commit();
  }

  hdf5::Output output_;
  std::map<std::string, hdf5::Id> columns_;
  hsize_t rows_ = 0;
  ScratchFile triggers_ = output_.scratch_file();
  ClusterSummary summary_;
  std::vector<std::string> warnings_;
  OrderedJobs jobs_{1};
};

template <class Row>
std::unique_ptr<ClusterSink> open_table_writer(const std::filesystem::path& path) {
  if (ends_in(path, {".csv"})) return std::make_unique<CsvWriter<Row>>(path);
  if (ends_in(path, {".h5", ".hdf5"})) return std::make_unique<Hdf5Writer<Row>>(path);
  fail<SettingError>("{}: a table's name must end in .csv or .h5", path.string());
}

}  // namespace

std::unique_ptr<ClusterSink> open_cluster_writer(const std::filesystem::path& path) {
  return open_table_writer<Cluster>(path);
}

std::unique_ptr<ClusterSink> open_hit_writer(const std::filesystem::path& path) {
  return open_table_writer<Hit>(path);
}

}  // namespace braggart
