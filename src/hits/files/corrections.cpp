#include "hits/files/corrections.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "braggart/source.hpp"
#include "hits/files/chip_images.hpp"
#include "hits/files/energy.hpp"
#include "io/file_list.hpp"
#include "io/text_table.hpp"

namespace braggart::timepix {
namespace {

constexpr double step_ns = timepix_tick_ns * ticks_per_step;

// The names by which a column is known, with spaces between them.
constexpr std::string_view x_names = "x column col pixelx xpixel xpix";
constexpr std::string_view y_names = "y row pixely ypixel ypix";
constexpr std::string_view chip_names =
    "chip chipid chipindex chipnumber chipnr chipno module moduleid sensor sensorid asic";
constexpr std::string_view tot_names = "tot";
constexpr std::string_view time_names = "ticks ns delay offset timewalk walk";

/// Columns that would say which rows count, so that a table with one cannot be read without it.
constexpr std::string_view selecting_names = "pixel mask masked hot enabled good bad";

std::vector<std::size_t> columns_named(std::string_view aliases, const TextTable::Names& names) {
  const std::vector<std::string_view> wanted = split(aliases, " ");
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(wanted, names[i]) > 0) columns.push_back(i);
  }
  return columns;
}

/// A table with two columns, each known by one of several names, and perhaps one for the chip.
struct Correction {
  Correction(const std::string& path, std::string_view key_names, std::string_view value_names,
             std::string_view wanted)
      : table(
            open_input(path),
            [&](const TextTable::Names& names) {
              return !columns_named(key_names, names).empty() &&
                     !columns_named(value_names, names).empty();
            },
            wanted),
        key(only_column(key_names).value_or(0)),
        value(only_column(value_names).value_or(0)),
        chip_column(only_column(chip_names)) {
    for (const std::string_view names : {x_names, y_names, selecting_names}) {
      for (const std::size_t column : columns_named(names, table.names())) {
        if (column != key && column != value)
          fail(
              "the table has a column {}, which this correction cannot go by; it takes {}, and "
              "perhaps chip",
              table.names()[column], wanted);
        demand_pixels(table, column);
      }
    }
  }

  [[nodiscard]] std::optional<std::size_t> only_column(std::string_view aliases) const {
    const std::vector<std::size_t> columns = columns_named(aliases, table.names());
    if (columns.size() > 1)
      fail("the columns {} and {} mean the same; keep one of them", table.names()[columns[0]],
           table.names()[columns[1]]);
    return columns.empty() ? std::nullopt : std::optional(columns[0]);
  }

  bool next_row() {
    const bool has_row = table.next_row();
    if (!has_row && !table.damage().empty()) fail("{}", table.damage());
    return has_row;
  }

  [[nodiscard]] std::optional<int> chip() const {
    if (!chip_column) return std::nullopt;
    return table.integer(*chip_column, 0, max_chips - 1);
  }

  /// The row's time. The unit is the column's name, or stands in brackets after it.
  [[nodiscard]] double ticks() const {
    const std::string& unit = table.unit(value).empty() ? table.names()[value] : table.unit(value);
    const std::optional<double> unit_ns = unit == "ticks" ? timepix_tick_ns : nanoseconds_in(unit);
    if (!unit_ns)
      fail("the column {0} has no known unit; call it ticks, ns, or {0} [ns]",
           table.names()[value]);
    const double ticks = table.number(value) * *unit_ns / timepix_tick_ns;
    if (std::abs(ticks) > 1e6) table.refuse(value, "is more than a million ticks");
    return ticks;
  }

  TextTable table;
  std::size_t key;
  std::size_t value;
  std::optional<std::size_t> chip_column;
};

std::vector<std::uint8_t> mask_by_chip(Mask mask) {
  if (!has_shape_of_chips(mask.shape))
    fail("{} ({}): a Timepix's mask is {}, not {} x {}", mask.file, option("mask"), shapes_of_chips,
         mask.shape.width, mask.shape.height);
  return by_chip(std::move(mask.masked), mask.shape);
}

/// Without a column for the chip, a quad's pixels are in its own coordinates.
Mask read_pixel_list(const std::string& path, ChipLayout layout) {
  Correction list(path, x_names, y_names, "the columns x and y");
  const bool is_quad = layout == ChipLayout::quad && !list.chip_column;
  const int side = is_quad ? 2 * chip_side : chip_side;
  Mask mask{.shape = {side, side}, .masked = std::vector<std::uint8_t>(side * side), .file = path};
  while (list.next_row()) {
    const int top = list.chip().value_or(0) * side;
    mask.shape.height = std::max(mask.shape.height, top + side);
    mask.masked.resize(mask.shape.pixels());
    mask.masked[(top + list.table.integer(list.value, 0, side - 1)) * side +
                list.table.integer(list.key, 0, side - 1)] = 1;
  }
  return mask;
}

std::vector<std::uint8_t> read_masked(const TimepixOptions& options) {
  const std::string& path = options.mask;
  if (!has_ending(path, text_endings)) return mask_by_chip(read_mask(path));
  return mask_by_chip(naming_file(fmt::format("{} ({})", path, option("mask")),
                                  [&] { return read_pixel_list(path, options.layout); }));
}

std::vector<std::int32_t> read_column_offsets(const std::string& path) {
  std::vector<std::int32_t> offsets(max_chips * chip_side);
  if (lower_case(path) == "clock-phase") {
    for (int i = 0; i < std::ssize(offsets); ++i) offsets[i] = (i / 2 + 15) % 16 + 1;
    return offsets;
  }
  Correction list(path, x_names, time_names, "the columns x and ticks, or ns");
  std::set<std::pair<std::optional<int>, std::int64_t>> listed;
  while (list.next_row()) {
    const std::int64_t x = list.table.integer(list.key, 0, chip_side - 1);
    const auto offset = static_cast<std::int32_t>(std::lround(list.ticks()));
    const std::optional<int> only = list.chip();
    if (!listed.emplace(only, x).second) list.table.refuse(list.key, "is there twice");
    for (int chip = only.value_or(0); chip <= only.value_or(max_chips - 1); ++chip)
      offsets[chip * chip_side + x] = offset;
  }
  if (listed.empty()) fail("the table has no rows");
  return offsets;
}

/// Ticks of delay, by time over threshold in steps.
using WalkCurve = std::map<double, double>;

/// Straight between the curve's points, and level beyond them.
void sample_curve(const WalkCurve& curve, std::span<std::int32_t> walk) {
  for (int tot = 0; tot < tot_values; ++tot) {
    const auto above = curve.upper_bound(tot);
    const auto below = above == curve.begin() ? above : std::prev(above);
    double delay = below->second;
    if (above != below && above != curve.end())
      delay = std::lerp(delay, above->second, (tot - below->first) / (above->first - below->first));
    walk[tot] = static_cast<std::int32_t>(std::lround(delay));
  }
}

double tot_in_steps(const Correction& list) {
  const TextTable& table = list.table;
  const std::string& unit = table.unit(list.key);
  if (unit.empty() || std::ranges::count(split("steps counts raw", " "), unit) > 0)
    return static_cast<double>(table.integer(list.key, 0, tot_values - 1));
  const std::optional<double> unit_ns = nanoseconds_in(unit);
  if (!unit_ns) table.refuse_unit(list.key, "steps of 25 ns, or a unit of time such as ns");
  if (table.number(list.key) < 0) table.refuse(list.key, "is negative");
  return table.number(list.key) * *unit_ns / step_ns;
}

/// Without a column for the chip, all chips have the same curve.
std::vector<std::int32_t> read_time_walk(const std::string& path) {
  Correction list(path, tot_names, time_names, "the columns tot and ticks, or ns");
  std::map<int, WalkCurve> curves;
  while (list.next_row()) {
    if (!curves[list.chip().value_or(0)].emplace(tot_in_steps(list), list.ticks()).second)
      list.table.refuse(list.key, "is there twice");
  }
  if (curves.empty()) fail("the table has no rows");
  std::vector<std::int32_t> walk(std::size_t{max_chips} * tot_values);
  const auto of_chip = [&](std::size_t chip) {
    return std::span(walk).subspan(chip * tot_values, tot_values);
  };
  for (const auto& [chip, curve] : curves) sample_curve(curve, of_chip(chip));
  for (int chip = 1; chip < max_chips && !list.chip_column; ++chip)
    std::ranges::copy(of_chip(0), of_chip(chip).begin());
  return walk;
}

}  // namespace

Tables<Owned> read_tables(const TimepixOptions& options) {
  Tables<Owned> tables;
  if (!options.mask.empty()) tables.masked = read_masked(options);
  if (const std::string& path = options.column_offsets; !path.empty())
    tables.column_offsets = naming_file(fmt::format("{} ({})", path, option("column_offsets")),
                                        [&] { return read_column_offsets(path); });
  if (const std::string& path = options.time_walk; !path.empty())
    tables.time_walk = naming_file(fmt::format("{} ({})", path, option("time_walk")),
                                   [&] { return read_time_walk(path); });
  if (!options.energy.empty()) tables.energy = read_energy_curves(options.energy, options.layout);
  return tables;
}

void Decoding::demand_energy(std::uint32_t chip) const {
  const std::uint32_t chips = tables.energy.size / chip_pixels;
  if (chips > 0 && chip >= chips)
    fail("the data have chip {}, and the calibration of {} ends with chip {}", chip,
         option("energy"), chips - 1);
}

}  // namespace braggart::timepix
