/// Tables whose rows say something about some pixels of a tracker: a mask, gains or a geometry.
///
/// A row names its module, its x and its y, and stands for all values of any that the table lacks.
/// In place of x, a table may have x0 and x1, for blocks of pixels of one width; likewise for y.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "hits/files/table.hpp"

namespace braggart {

struct PixelBlock {
  std::uint64_t module = 0;
  std::int64_t x = 0;
  std::int64_t y = 0;

  bool operator==(const PixelBlock&) const = default;

  struct Hash {
    std::size_t operator()(const PixelBlock& block) const {
      return block.module * 0x9E3779B97F4A7C15 + block.x * 0x10003 + block.y;
    }
  };
};

/// How a table divides the pixels into blocks.
struct BlockGrid {
  struct Axis {
    std::int64_t start = 0;
    std::int64_t step = 0;  ///< 0 if the axis is not divided.

    [[nodiscard]] std::int64_t block_of(std::int64_t pixel) const {
      if (step == 0) return 0;
      return (pixel - start) / step - ((pixel - start) % step < 0 ? 1 : 0);
    }
  };

  bool has_modules = false;
  Axis x;
  Axis y;

  [[nodiscard]] PixelBlock block_of(const Hit& hit) const {
    return {has_modules ? hit.module : 0, x.block_of(hit.x), y.block_of(hit.y)};
  }
};

class PixelTable {
 public:
  /// The header is the first line with a column that is `needed`, or with one for the module, x or
  /// y if none is. `optional` are the other columns that the caller reads. Both are plain names
  /// with spaces between them. Throws for any further column, which may be one that is misspelt.
  PixelTable(const std::string& path, const HitInputOptions& options, std::string_view needed,
             std::string_view optional, std::string_view wanted);

  /// The pixels of the next row, or nothing at the end. Throws if the table is cut short.
  std::optional<PixelBlock> next_row();

  /// It is known once a row has been read.
  [[nodiscard]] const BlockGrid& grid() const { return grid_; }

  [[nodiscard]] const TextTable& text() const { return table_; }

 private:
  std::int64_t block_along(std::optional<std::size_t> single, char name,
                           BlockGrid::Axis& axis) const;

  TextTable table_;
  HitColumns columns_;
  BlockGrid grid_;
};

}  // namespace braggart
