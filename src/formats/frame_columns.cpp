#include "formats/frame_columns.hpp"

#include "formats/frame_keys.hpp"

namespace braggart::hdf5 {
namespace {

/// Calls `visit(name, stored)` for each column, with the value in the type that the file has.
template <class Visit>
void for_each_column(const FrameRecord& record, bool is_indexed, bool has_events,
                     const Visit& visit) {
  for_each_frame_key(record, [&]<class Value>(FrameKey key, std::optional<Value> value) {
    if (!key.is_column || (key.is_of_indexing && !is_indexed) || (key.is_of_events && !has_events))
      return;
    if constexpr (std::same_as<Value, std::string>) {
      visit(key.name, std::move(value).value_or(""));
    } else {
      using Stored = std::conditional_t<std::is_integral_v<Value>, std::int64_t, double>;
      visit(key.name, std::optional<Stored>(value).value_or(-1));
    }
  });
}

}  // namespace

void FrameColumns::open(bool has_events) {
  has_events_ = has_events;
  for_each_column({}, is_indexed_, has_events, [&]<class Stored>(const char* name, const Stored&) {
    std::get<Columns<Stored>>(columns_).emplace_back(output_, group_ + '/' + name);
  });
}

void FrameColumns::add(const FrameRecord& record) {
  if (!has_events_) open(!record.name.event.empty());
  auto next = std::apply([](auto&... columns) { return std::tuple(columns.data()...); }, columns_);
  for_each_column(record, is_indexed_, has_events_ == true,
                  [&]<class Stored>(const char*, Stored value) {
                    (std::get<Column<Stored>*>(next)++)->add(std::move(value));
                  });
}

void FrameColumns::close() {
  if (!has_events_) open(false);
  const auto close_all = [](auto& columns) {
    for (auto& column : columns) column.close();
  };
  std::apply([&](auto&... columns) { (close_all(columns), ...); }, columns_);
}

}  // namespace braggart::hdf5
