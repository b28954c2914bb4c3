// Tables of hits in text: any with known or named columns, and Pixet's `.t3pa`.

#include <algorithm>

#include "base/fail.hpp"
#include "hits/files/table.hpp"
#include "io/text_table.hpp"

namespace braggart {
namespace {

class TextRows : public HitTable {
 public:
  [[nodiscard]] std::size_t file_position() const final { return table.file_position(); }
  [[nodiscard]] std::string damage() const final { return table.damage(); }

  TextTable table;

 protected:
  template <class IsHeader>
  TextRows(std::unique_ptr<ByteStream> stream, const IsHeader& is_header, std::string_view wanted)
      : table(std::move(stream), is_header, wanted) {}
};

class TextHits final : public TextRows {
 public:
  TextHits(std::unique_ptr<ByteStream> stream, TableContext& context)
      : TextRows(
            std::move(stream),
            [&](const TextTable::Names& names) {
              return HitColumns::are_among(names, context.options);
            },
            fmt::format(
                "the columns x and y ({} x=NAME,y=NAME gives other names, and y= is for strips)",
                option("columns"))),
        context_(context),
        columns_(context.columns_among(table.names())) {
    for (const std::optional<std::size_t> column : {columns_.x, columns_.y}) {
      if (column) demand_pixels(table, *column);
    }
  }

  void read(HitBlock& block, std::size_t total) override {
    while (block.hits.size() < total && table.next_row()) {
      block.hits.push_back(
          {.event = columns_.event ? table.key(*columns_.event) : context_.event,
           .module = module_key(table, columns_),
           .time = columns_.time ? time(*columns_.time) : 0,
           .charge = columns_.charge ? context_.charge_of(table.number(*columns_.charge)) : 1,
           .x = pixel(columns_.x),
           .y = pixel(columns_.y)});
      if (context_.has_places()) block.places.push_back(place());
    }
  }

  [[nodiscard]] TableFacts facts() const override {
    return {{}, columns_.time_of_flight.has_value()};
  }

 private:
  [[nodiscard]] std::int32_t pixel(std::optional<std::size_t> column) const {
    if (!column) return 0;
    const std::optional<std::int64_t> whole = table.whole(*column);
    if (whole && HitRule::is_coordinate(*whole)) return static_cast<std::int32_t>(*whole);
    if (!HitRule::is_position(table.number(*column)))
      table.refuse(*column, fmt::format("is not from {} to {}", -max_coordinate, max_coordinate));
    if (!context_.has_places())
      table.refuse(*column,
                   fmt::format("is not a whole number; {} links positions that lie between pixels",
                               option("radius")));
    return context_.pixel_at(table.number(*column));
  }

  [[nodiscard]] Place place() const {
    Place place{.x = table.number(columns_.x.value_or(0)),
                .y = columns_.y ? table.number(*columns_.y) : 0};
    if (!columns_.time_of_flight || table.is_blank(*columns_.time_of_flight)) return place;
    place.time_of_flight = table.number(*columns_.time_of_flight);
    if (columns_.trigger) place.trigger = table.integer(*columns_.trigger);
    return place;
  }

  std::int64_t time(std::size_t column) {
    const auto whole = context_.options.time_scale ? std::nullopt : table.whole(column);
    return whole ? *whole : context_.ticks_of(table.number(column));
  }

  TableContext& context_;
  HitColumns columns_;
};

class PixetHits final : public TextRows {
 public:
  PixetHits(std::unique_ptr<ByteStream> stream, TableContext& context)
      : TextRows(std::move(stream), is_header, "Matrix Index, ToA, ToT and FToA"),
        context_(context) {
    constexpr double step_ns = timepix_tick_ns * timepix::ticks_per_step;
    for (const auto& [column, unit] :
         {std::pair(toa_, step_ns), {tot_, step_ns}, {ftoa_, timepix_tick_ns}}) {
      if (nanoseconds_in(table.unit(column)).value_or(unit) != unit)
        table.refuse_unit(column, fmt::format("steps of {} ns, as Pixet writes it", unit));
    }
  }

  [[nodiscard]] TableFacts facts() const override { return {}; }

  void read(HitBlock& block, std::size_t total) override {
    using timepix::chip_pixels;
    while (block.hits.size() < total && table.next_row()) {
      // A measurement that was appended has a clock of its own.
      if (std::exchange(has_started_, true) && index_ && table.integer(*index_) == 0)
        ++context_.event;
      const auto pixel =
          static_cast<int>(table.integer(pixel_, 0, timepix::max_chips * chip_pixels - 1));
      const int chip = pixel / chip_pixels;
      if (overflow_ && table.integer(*overflow_) != chip) {
        const bool marks_loss = pixel == 0x74 || pixel == 0x75;
        context_.warnings.insert(marks_loss ? "some rows mark data that the detector lost"
                                            : "some rows are left out, since their Overflow column "
                                              "says that they are not hits");
        continue;
      }
      if (context_.decoding.layout == ChipLayout::quad && chip >= timepix::quad_chips)
        table.refuse(pixel_, fmt::format("is past the four chips of {} quad", option("layout")));
      context_.decoding.demand_energy(chip);
      block.hits.push_back(context_.decoding.corrected(
          {.event = context_.event,
           .module = static_cast<std::uint64_t>(chip),
           .time = timepix::ticks_per_step * table.integer(toa_, 0, INT64_MAX / 256) -
                   table.integer(ftoa_, 0, UINT8_MAX),
           .charge = context_.charge_of(table.number(tot_)),
           .x = pixel % timepix::chip_side,
           .y = pixel % chip_pixels / timepix::chip_side}));
    }
  }

 private:
  static bool is_header(const TextTable::Names& names) {
    return std::ranges::all_of(
        std::array{"matrixindex", "toa", "tot", "ftoa"},
        [&](const char* name) { return std::ranges::count(names, name) == 1; });
  }

  TableContext& context_;
  std::size_t pixel_ = table.column("matrixindex").value_or(0);
  std::size_t toa_ = table.column("toa").value_or(0);
  std::size_t tot_ = table.column("tot").value_or(0);
  std::size_t ftoa_ = table.column("ftoa").value_or(0);
  std::optional<std::size_t> index_ = table.column("index");
  std::optional<std::size_t> overflow_ = table.column("overflow");
  bool has_started_ = false;
};

}  // namespace

std::uint64_t module_key(const TextTable& table, const HitColumns& columns) {
  std::uint64_t key = 0;
  for (const std::size_t column : columns.module) key = columns.with_part(key, table.key(column));
  return key;
}

bool is_pixet_table(ByteStream& stream) {
  std::string start(stream.peek(4096));
  std::erase_if(start, [](char c) { return c == '(' || c == '[' || c == '\0'; });
  return plain_name(start).find("matrixindex") != std::string::npos;
}

std::unique_ptr<HitTable> open_text_hits(std::unique_ptr<ByteStream> stream,
                                         TableContext& context) {
  return std::make_unique<TextHits>(std::move(stream), context);
}

std::unique_ptr<HitTable> open_pixet_hits(std::unique_ptr<ByteStream> stream,
                                          TableContext& context) {
  return std::make_unique<PixetHits>(std::move(stream), context);
}

}  // namespace braggart
