/// The values of those options for hits that have a form of their own.
#pragma once

#include <map>

#include "braggart/hit_histograms.hpp"
#include "options/value.hpp"

namespace braggart::options {

/// Whole ticks, or a time such as 200ns, which is rounded down to a Timepix's ticks.
Value ticks(std::optional<std::int64_t>& field, Range range, bool* has_unit = nullptr);

/// Two times with units, such as 1ms:20ms.
Value flight_range(FlightBins& bins);

/// An x and a y, or one number for both.
Value reach(std::optional<Reach>& field);

Value sensor_size(std::optional<Shape>& field);

/// A key of 64 bits. A negative one stands for its bits.
Value module_key(std::optional<std::uint64_t>& field);

Value column_names(std::map<std::string, std::string>& columns);

/// "N" for all modules, or "A:B=N" for some.
template <class Number>
Value cut_limit(std::vector<ClusterCut>& cuts, Number ClusterCut::* limit) {
  const auto read = [&cuts, limit](std::string_view text) {
    ClusterCut cut;
    const std::size_t equals = text.find('=');
    if (equals != npos)
      read_range(text.substr(0, equals), cut.first_module, cut.last_module,
                 "10, or 0:95=10 for some modules");
    // A limit that is given twice makes a second cut, since a cluster must pass both.
    auto same = std::ranges::find_if(cuts, [&](const ClusterCut& other) {
      return other.first_module == cut.first_module && other.last_module == cut.last_module &&
             other.*limit == ClusterCut().*limit;
    });
    if (same == cuts.end()) same = cuts.insert(same, cut);
    (*same).*limit = read_number<Number>(text.substr(equals + 1));
  };
  return {
      .python_type = std::is_integral_v<Number> ? "int" : "float", .read = read, .repeats = true};
}

}  // namespace braggart::options
