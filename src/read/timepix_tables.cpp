#include "read/timepix_tables.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "braggart/source.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "read/file_list.hpp"
#include "read/text_table.hpp"

namespace braggart::timepix {
namespace {

constexpr int chip_pixels = chip_side * chip_side;

/// A table with two columns, each known by one of several names, and perhaps one for the chip.
struct Correction {
  using Aliases = std::vector<std::string_view>;

  Correction(const std::string& path, const Aliases& key_names, const Aliases& value_names,
             std::string_view wanted)
      : table(
            open_input(path),
            [&](const TextTable::Names& names) {
              return place_of(key_names, names) < names.size() &&
                     place_of(value_names, names) < names.size();
            },
            wanted),
        key(place_of(key_names, table.names())),
        value(place_of(value_names, table.names())) {}

  static std::size_t place_of(const Aliases& aliases, const TextTable::Names& names) {
    return std::ranges::find_first_of(names, aliases) - names.begin();
  }

  bool next_row() {
    const bool has_row = table.next_row();
    if (!has_row && !table.damage().empty()) fail("{}", table.damage());
    return has_row;
  }

  [[nodiscard]] std::optional<std::size_t> chip_column() const {
    const std::size_t place = place_of({"chip", "chipid", "module"}, table.names());
    return place < table.names().size() ? std::optional(place) : std::nullopt;
  }

  [[nodiscard]] std::optional<int> chip() const {
    const std::optional<std::size_t> column = chip_column();
    return column ? std::optional<int>(table.integer(*column, 0, max_chips - 1)) : std::nullopt;
  }

  [[nodiscard]] double ticks() const {
    const double ticks = table.number(value) / (table.names()[value] == "ns" ? timepix_tick_ns : 1);
    if (std::abs(ticks) > 1e6) table.refuse(value, "is more than a million ticks");
    return ticks;
  }

  TextTable table;
  std::size_t key;
  std::size_t value;
};

/// An image of one chip, of several one below the other, or of a quad.
std::vector<std::uint8_t> by_chip(Mask mask) {
  const auto [width, height] = mask.shape;
  if (width == chip_side && height % chip_side == 0) return std::move(mask.masked);
  if (width != 2 * chip_side || height != width)
    fail(
        "{} (--mask): a Timepix's mask is 256 x 256, 512 x 512, or 256 wide and 256 high for each "
        "chip, not {} x {}",
        mask.file, width, height);
  std::vector<std::uint8_t> masked(mask.masked.size());
  for (int i = 0; i < quad_chips * chip_pixels; ++i) {
    Hit hit{.module = static_cast<std::uint64_t>(i / chip_pixels),
            .x = i % chip_side,
            .y = i % chip_pixels / chip_side};
    place_in_quad(hit);
    masked[i] = mask.masked[hit.y * width + hit.x];
  }
  return masked;
}

/// Without a column for the chip, a quad's pixels are in its own coordinates.
Mask read_pixel_list(const std::string& path, ChipLayout layout) {
  Correction list(path, {"x", "column", "col"}, {"y", "row"}, "the columns x and y");
  const bool is_quad = layout == ChipLayout::quad && !list.chip_column();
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
  constexpr std::array<std::string_view, 3> text_endings{".csv", ".tsv", ".txt"};
  const std::string& path = options.mask;
  if (!has_ending(path, text_endings)) return by_chip(read_mask(path));
  return by_chip(
      naming_file(path + " (--mask)", [&] { return read_pixel_list(path, options.layout); }));
}

std::vector<std::int32_t> read_column_offsets(const std::string& path) {
  std::vector<std::int32_t> offsets(max_chips * chip_side);
  if (lower_case(path) == "clock-phase") {
    for (int i = 0; i < std::ssize(offsets); ++i) offsets[i] = (i / 2 + 15) % 16 + 1;
    return offsets;
  }
  Correction list(path, {"x", "column", "col"}, {"ticks", "ns"}, "the columns x and ticks, or ns");
  while (list.next_row()) {
    const std::int64_t x = list.table.integer(list.key, 0, chip_side - 1);
    const auto offset = static_cast<std::int32_t>(std::lround(list.ticks()));
    const std::optional<int> only = list.chip();
    for (int chip = only.value_or(0); chip <= only.value_or(max_chips - 1); ++chip)
      offsets[chip * chip_side + x] = offset;
  }
  return offsets;
}

/// Straight between the rows, and level beyond them.
std::vector<std::int32_t> read_time_walk(const std::string& path) {
  Correction list(path, {"tot"}, {"ticks", "ns"}, "the columns tot and ticks, or ns");
  std::map<std::int64_t, double> delays;
  while (list.next_row()) {
    if (!delays.emplace(list.table.integer(list.key, 0, tot_values - 1), list.ticks()).second)
      list.table.refuse(list.key, "is there twice");
  }
  if (delays.empty()) fail("the table has no rows");
  delays.emplace(-1, delays.begin()->second);
  delays.emplace(tot_values, delays.rbegin()->second);
  std::vector<std::int32_t> walk;
  for (int tot = 0; tot < tot_values; ++tot) {
    const auto above = delays.upper_bound(tot);
    const auto below = std::prev(above);
    const double share = static_cast<double>(tot - below->first) / (above->first - below->first);
    walk.push_back(std::lround(std::lerp(below->second, above->second, share)));
  }
  return walk;
}

}  // namespace

Tables<Owned> read_tables(const TimepixOptions& options) {
  Tables<Owned> tables;
  if (!options.mask.empty()) tables.masked = read_masked(options);
  if (const std::string& path = options.column_offsets; !path.empty())
    tables.column_offsets =
        naming_file(path + " (--column-offsets)", [&] { return read_column_offsets(path); });
  if (const std::string& path = options.time_walk; !path.empty())
    tables.time_walk = naming_file(path + " (--time-walk)", [&] { return read_time_walk(path); });
  return tables;
}

}  // namespace braggart::timepix
