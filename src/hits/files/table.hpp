/// One table of hits, in text or HDF5.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hits/files/reader.hpp"
#include "io/text_table.hpp"

namespace braggart {

/// Which column of a table holds what.
struct HitColumns {
  std::optional<std::size_t> x, y, charge, time, event;
  std::vector<std::size_t> module;                     ///< Its key may be made of several.
  std::optional<std::size_t> time_of_flight, trigger;  ///< Only a table of clusters has these.

  /// Whether plain names include those for x and y, or for strips.
  static bool are_among(const std::vector<std::string>& names, const HitInputOptions& options);

  /// Throws if two could be the same thing, or one that the options name is missing.
  static HitColumns among(const std::vector<std::string>& names, const HitInputOptions& options);

  /// The same for a table of corrections, which may have the hits' own names or the usual ones. Any
  /// column may be absent.
  static HitColumns of_pixels_among(const std::vector<std::string>& names,
                                    const HitInputOptions& options);

  /// Adds the next part to a module's key. Each of several parts takes its share of 18 decimal
  /// digits, so that the key can be read. Throws if the part has more.
  [[nodiscard]] std::uint64_t with_part(std::uint64_t key, std::uint64_t part) const;
};

/// What a table's reader goes by. It lasts from one file of a run to the next.
struct TableContext {
  const HitInputOptions& options;
  const timepix::Decoding& decoding;
  const ClusterSettings& settings;

  std::uint64_t event = 0;  ///< Of hits whose table gives none.
  bool has_float_charges = false;
  std::set<std::string> warnings;

  /// Throws if a setting needs a column that the table lacks.
  HitColumns columns_among(const std::vector<std::string>& names);

  /// A time that is to be scaled, or is not whole.
  std::int64_t ticks_of(double time);

  double charge_of(double charge);

  /// Whether each hit has a Place, so that its x and y need not be whole.
  [[nodiscard]] bool has_places() const { return links_by_distance(settings); }

  /// The pixel at a position, or the nearest if the hits have places.
  [[nodiscard]] std::int32_t pixel_at(double position) const;
};

class HitTable {
 public:
  HitTable() = default;
  HitTable(const HitTable&) = delete;
  HitTable& operator=(const HitTable&) = delete;
  virtual ~HitTable() = default;

  /// Adds hits until there are `total`, or the table ends.
  virtual void read(HitBlock& block, std::size_t total) = 0;

  [[nodiscard]] virtual TableFacts facts() const = 0;

  /// About how many of the file's bytes have been read.
  [[nodiscard]] virtual std::size_t file_position() const = 0;

  /// At the end, what was lost; else empty.
  [[nodiscard]] virtual std::string damage() const { return {}; }
};

/// That of the table's present row.
std::uint64_t module_key(const TextTable& table, const HitColumns& columns);

/// By its first lines, which are then still to be read.
bool is_pixet_table(ByteStream& stream);

std::unique_ptr<HitTable> open_text_hits(std::unique_ptr<ByteStream> stream, TableContext& context);
std::unique_ptr<HitTable> open_pixet_hits(std::unique_ptr<ByteStream> stream,
                                          TableContext& context);

/// A data set of records, or a group of columns. If `path` is empty, the file must hold just one.
std::unique_ptr<HitTable> open_hdf5_hits(const std::string& file, const std::string& path,
                                         TableContext& context);

}  // namespace braggart
