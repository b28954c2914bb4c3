#include "hits/files/pixel_table.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace braggart {
namespace {

constexpr std::string_view block_ends = "x0 x1 y0 y1";
constexpr std::string_view remarks =
    "share count counts hits index comment comments note notes remark remarks reason";

bool is_listed(std::string_view name, std::string_view list) {
  return std::ranges::count(split(list, " "), name) > 0;
}

bool has_any(const TextTable::Names& names, std::string_view list) {
  return std::ranges::any_of(names, [&](const std::string& name) { return is_listed(name, list); });
}

bool says_which_pixels(const TextTable::Names& names, const HitInputOptions& options) {
  const auto is_number = [](const std::string& name) {
    return to_number<double>(name).has_value();
  };
  if (std::ranges::any_of(names, is_number)) return false;
  const HitColumns columns = HitColumns::of_pixels_among(names, options);
  return columns.x || columns.y || !columns.module.empty() || has_any(names, block_ends);
}

}  // namespace

PixelTable::PixelTable(const std::string& path, const HitInputOptions& options,
                       std::string_view needed, std::string_view optional, std::string_view wanted)
    : table_(
          open_input(path),
          [&](const TextTable::Names& names) {
            return needed.empty() ? says_which_pixels(names, options) : has_any(names, needed);
          },
          wanted),
      columns_(HitColumns::of_pixels_among(table_.names(), options)),
      grid_{.has_modules = !columns_.module.empty()} {
  const std::string known = fmt::format("{} {} {} {}", needed, optional, block_ends, remarks);
  for (std::size_t i = 0; i < table_.names().size(); ++i) {
    const std::string& name = table_.names()[i];
    if (i == columns_.x || i == columns_.y || is_listed(name, block_ends)) {
      demand_pixels(table_, i);
    } else if (!name.empty() && !is_listed(name, known) &&
               std::ranges::count(columns_.module, i) == 0) {
      fail("the column {} has no meaning here; the table takes {}", name, wanted);
    }
    if (!name.empty() && table_.column(name) != i) fail("the column {} is there twice", name);
  }
}

std::int64_t PixelTable::block_along(std::optional<std::size_t> single, char name,
                                     BlockGrid::Axis& axis) const {
  const std::optional<std::size_t> first = table_.column(std::string{name, '0'});
  const std::optional<std::size_t> end = table_.column(std::string{name, '1'});
  if (first.has_value() != end.has_value() || (single && first))
    fail("the table must have either {0}, or both {0}0 and {0}1", name);
  const auto pixel_in = [&](std::size_t column) {
    return table_.integer(column, -max_coordinate, max_coordinate);
  };
  if (single) {
    axis.step = 1;
    return pixel_in(*single);
  }
  if (!first || !end) return 0;
  const std::int64_t width = pixel_in(*end) - pixel_in(*first);
  if (width <= 0) table_.refuse(*end, fmt::format("must be above {}0, since it is excluded", name));
  if (axis.step == 0) axis = {.start = pixel_in(*first), .step = width};
  if (width != axis.step || (pixel_in(*first) - axis.start) % axis.step != 0)
    table_.refuse(*end,
                  fmt::format("does not end one of the blocks of {} pixels that the first row sets",
                              axis.step));
  return axis.block_of(pixel_in(*first));
}

std::optional<PixelBlock> PixelTable::next_row() {
  if (table_.next_row())
    return PixelBlock{module_key(table_, columns_), block_along(columns_.x, 'x', grid_.x),
                      block_along(columns_.y, 'y', grid_.y)};
  if (!table_.damage().empty()) fail("{}", table_.damage());
  return std::nullopt;
}

}  // namespace braggart
