// Tables of hits in HDF5: a data set of records, or a group with a data set for each column.

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/hdf5/data_set.hpp"
#include "hits/files/table.hpp"
#include "io/hdf5/driver.hpp"
#include "io/hdf5/node.hpp"
#include "io/text_table.hpp"

namespace braggart {
namespace {

using hdf5::check;
using hdf5::Id;
using hdf5::Node;
using hdf5::own;

struct StoredColumn {
  std::shared_ptr<const hdf5::DataSet> data_set;
  std::string name;
  Id type;
  bool is_member = false;

  [[nodiscard]] hsize_t rows() const { return data_set->extent().at(0); }
  [[nodiscard]] bool is_float() const { return H5Tget_class(type) == H5T_FLOAT; }

  template <class Value>
  [[nodiscard]] std::vector<Value> read(hid_t value_type, hsize_t first, hsize_t count) const {
    Id wanted = own(H5Tcopy(value_type));
    if (is_member) {
      wanted = own(H5Tcreate(H5T_COMPOUND, sizeof(Value)));
      check(H5Tinsert(wanted, name.c_str(), 0, value_type));
    }
    std::vector<Value> values(count);
    data_set->read({.start = {first}, .count = {count}}, wanted,
                   std::as_writable_bytes(std::span(values)));
    return values;
  }

  [[nodiscard]] std::vector<double> numbers(hsize_t first, hsize_t count) const {
    return read<double>(H5T_NATIVE_DOUBLE, first, count);
  }

  /// An unsigned number keeps its bits.
  [[nodiscard]] std::vector<std::int64_t> integers(hsize_t first, hsize_t count) const {
    if (!is_float())
      return read<std::int64_t>(
          H5Tget_sign(type) == H5T_SGN_NONE ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64, first, count);
    std::vector<std::int64_t> values;
    for (const double value : numbers(first, count)) {
      if (value != std::floor(value) || std::abs(value) >= 0x1p53)
        fail("row {}: {} in column {} is not a whole number, or is too large for a float",
             first + values.size(), value, name);
      values.push_back(static_cast<std::int64_t>(value));
    }
    return values;
  }
};

struct StoredTable {
  Node group;
  std::vector<StoredColumn> columns;
  std::vector<std::string> names;

  explicit StoredTable(const Node& node) : group(node) {
    for (const std::string& name : node.names()) {
      if (const Node child = node.at(name); is_list(child))
        add({.data_set = std::make_shared<hdf5::DataSet>(child),
             .name = name,
             .type = own(H5Dget_type(child.id()))});
    }
    if (!is_list(node)) return;
    const auto records = std::make_shared<hdf5::DataSet>(node);
    const Id& type = records->type();
    for (int i = 0; H5Tget_class(type) == H5T_COMPOUND && i < H5Tget_nmembers(type); ++i) {
      const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, i),
                                                          H5free_memory);
      add({records, name ? name.get() : "", own(H5Tget_member_type(type, i)), true});
    }
  }

  static bool is_list(const Node& node) { return node.is_data_set() && node.extent().size() == 1; }

  void add(StoredColumn column) {
    if (!column.is_float() && H5Tget_class(column.type) != H5T_INTEGER) return;
    names.push_back(plain_name(column.name));
    columns.push_back(std::move(column));
  }
};

StoredTable find_table(const Node& start, const HitInputOptions& options) {
  std::set<std::array<unsigned long, 4>> seen;  // several links may lead to one object
  std::vector<Node> nodes{start};
  std::vector<StoredTable> tables;
  for (std::size_t i = 0; i < nodes.size() && tables.size() < 2; ++i) {
    const Node node = std::move(nodes[i]);
    H5G_stat_t object{};
    if (!node || H5Gget_objinfo(node.id(), ".", true, &object) < 0 ||
        !seen.insert({object.fileno[0], object.fileno[1], object.objno[0], object.objno[1]}).second)
      continue;
    if (StoredTable table(node); HitColumns::are_among(table.names, options)) {
      tables.push_back(std::move(table));
      continue;
    }
    for (const std::string& name : node.names()) nodes.push_back(node.at(name));
  }
  if (tables.empty())
    fail("no table in {} has the columns x and y; {} x=NAME,y=NAME gives other names", start.path(),
         option("columns"));
  if (tables.size() > 1)
    fail("both {} and {} could be the hits; name one, as in FILE::{}", tables[0].group.path(),
         tables[1].group.path(), tables[0].group.path());
  return std::move(tables[0]);
}

class Hdf5Hits final : public HitTable {
 public:
  Hdf5Hits(const Node& start, std::size_t file_size, TableContext& context)
      : table_(find_table(start, context.options)),
        columns_(context.columns_among(table_.names)),
        rows_(table_.columns[columns_.x.value_or(0)].rows()),
        file_(file_of(start)),
        file_size_(file_size),
        context_(context) {}

  void read(HitBlock& block, std::size_t total) override {
    // Few enough that the chunks of a table of records stay in the cache from column to column.
    constexpr hsize_t most_rows = 1 << 16;
    const hdf5::Visit visit(file_);
    std::vector<Hit>& hits = block.hits;
    while (hits.size() < total && next_ < rows_) {
      const auto count = std::min<hsize_t>({total - hits.size(), rows_ - next_, most_rows});
      hits.resize(hits.size() + count, {.event = context_.event});
      fill(std::span(hits).last(count));
      if (context_.has_places()) {
        block.places.resize(hits.size());
        fill(std::span(hits).last(count), std::span(block.places).last(count));
      } else {
        fill_pixels(std::span(hits).last(count));
      }
      next_ += count;
    }
  }

  /// Only braggart's own files state their units and their sensor.
  [[nodiscard]] TableFacts facts() const override {
    const hdf5::Visit visit(file_);
    const Node& group = table_.group;
    const auto unit_of = [&](std::optional<std::size_t> column) {
      return column ? group.at(table_.columns[*column].name).attribute("units").text() : "";
    };
    TableFacts facts{{}, columns_.time_of_flight.has_value()};
    if (group.is_data_set()) return facts;
    facts.has_ticks = nanoseconds_in(unit_of(columns_.time)) == timepix_tick_ns;
    facts.charge_unit = excerpt(unit_of(columns_.charge));
    if (const double period = group.attribute("trigger_period").number().value_or(0);
        std::isnormal(period))
      facts.trigger_period = std::abs(period);
    const double width = group.attribute("sensor_width").number().value_or(0);
    const double height = group.attribute("sensor_height").number().value_or(0);
    if (width >= 1 && height >= 1 && std::max(width, height) <= max_frame_side)
      facts.sensor = {static_cast<int>(width), static_cast<int>(height)};
    return facts;
  }

  [[nodiscard]] std::size_t file_position() const override {
    return static_cast<std::size_t>(static_cast<double>(file_size_) * next_ / (rows_ + 1.0));
  }

 private:
  [[nodiscard]] const StoredColumn& column_at(std::size_t index) const {
    const StoredColumn& column = table_.columns[index];
    if (column.rows() != rows_)
      fail("the column {} has {} rows, and x has {}", column.name, column.rows(), rows_);
    return column;
  }

  /// Sets one member of each row, if there is such a column.
  template <class Row, class Member, class Read, class Convert = std::identity>
  void fill(std::span<Row> rows, Member Row::* member, std::optional<std::size_t> index,
            Read values_of, Convert convert = {}) {
    if (!index) return;
    const auto values = (column_at(*index).*values_of)(next_, rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].*member = convert(values[i]);
  }

  void fill_pixels(std::span<Hit> hits) {
    const auto pixel_at = [&](double position) { return context_.pixel_at(position); };
    fill(hits, &Hit::x, columns_.x, &StoredColumn::numbers, pixel_at);
    fill(hits, &Hit::y, columns_.y, &StoredColumn::numbers, pixel_at);
  }

  void fill(std::span<Hit> hits, std::span<Place> places) {
    fill(places, &Place::x, columns_.x, &StoredColumn::numbers);
    fill(places, &Place::y, columns_.y, &StoredColumn::numbers);
    fill(places, &Place::time_of_flight, columns_.time_of_flight, &StoredColumn::numbers);
    fill(places, &Place::trigger, columns_.trigger, &StoredColumn::integers);
    for (std::size_t i = 0; i < hits.size(); ++i) {
      hits[i].x = context_.pixel_at(places[i].x);
      hits[i].y = context_.pixel_at(places[i].y);
    }
  }

  void fill(std::span<Hit> hits) {
    fill(hits, &Hit::event, columns_.event, &StoredColumn::integers);
    for (const std::size_t column : columns_.module) {
      const std::vector<std::int64_t> parts = column_at(column).integers(next_, hits.size());
      for (std::size_t i = 0; i < hits.size(); ++i)
        hits[i].module = columns_.with_part(hits[i].module, parts[i]);
    }
    fill(hits, &Hit::charge, columns_.charge, &StoredColumn::numbers,
         [&](double charge) { return context_.charge_of(charge); });
    if (context_.options.time_scale || table_.columns[columns_.time.value_or(0)].is_float()) {
      fill(hits, &Hit::time, columns_.time, &StoredColumn::numbers,
           [&](double time) { return context_.ticks_of(time); });
    } else {
      fill(hits, &Hit::time, columns_.time, &StoredColumn::integers);
    }
  }

  StoredTable table_;
  HitColumns columns_;
  hsize_t rows_;
  hsize_t next_ = 0;
  std::string file_;
  std::size_t file_size_;
  TableContext& context_;
};

}  // namespace

std::unique_ptr<HitTable> open_hdf5_hits(const std::string& file, const std::string& path,
                                         TableContext& context) {
  const hdf5::Visit visit(file);
  const Id opened = hdf5::open_file(file);
  if (const std::string shortfall = hdf5::describe_shortfall(opened); !shortfall.empty())
    fail("{}", shortfall);
  const Node root(opened, "/");
  const Node start = root.at(path.empty() ? "/" : path);
  if (!start) fail("the file has no {}", path);
  return std::make_unique<Hdf5Hits>(start, std::filesystem::file_size(file), context);
}

}  // namespace braggart
