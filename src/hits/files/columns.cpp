#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "hits/files/table.hpp"
#include "hits/settings.hpp"
#include "io/text_table.hpp"
#include "options/cluster.hpp"

namespace braggart {
namespace {

using Names = std::vector<std::string>;
using Found = std::vector<std::size_t>;

struct Role {
  std::string_view name;
  std::string_view other_names;
};

constexpr Role x_role{"x", "col column channel0 pixelx xpixel xpix"};
constexpr Role y_role{"y", "row channel1 pixely ypixel ypix"};
constexpr Role module_role{
    "module", "moduleid geometryid detid rawid detector chip chipid sensor sensorid plane"};
constexpr Role charge_role{"charge", "q adc tot value energy signal"};
constexpr Role time_role{"time", "t toa timestamp frame"};
constexpr Role event_role{"event", "eventnumber eventid eventno evt evtid"};
constexpr std::array roles{x_role, y_role, module_role, charge_role, time_role, event_role};

/// These stand for x in a table that has neither x nor y.
constexpr std::string_view strip_names = "strip stripid stripnumber";

/// Columns that say nothing about a hit's cluster, such as those of our own tables.
constexpr std::string_view harmless_names =
    "measurementid hitid index label size peakcharge peaktime timeofflight xvariance yvariance "
    "x0 x1 y0 y1 trigger meantime xycovariance localx localy localxvariance localyvariance "
    "localxycovariance";

constexpr std::size_t most_key_parts = 6;
constexpr std::size_t key_digits = 18;

Found columns_called(const std::vector<std::string_view>& wanted, const Names& names) {
  Found columns;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && std::ranges::count(wanted, names[i]) > 0) columns.push_back(i);
  }
  return columns;
}

/// The columns of a name like layer+ladder, in that order. None unless all are there.
Found parts_of(std::string_view given, const Names& names) {
  Found parts;
  for (const std::string_view part : split(given, "+")) {
    const Found found = columns_called({plain_name(part)}, names);
    if (found.size() != 1) return {};
    parts.push_back(found[0]);
  }
  return parts;
}

const std::string* given_name(const Role& role, const HitInputOptions& options) {
  const auto given = options.columns.find(std::string(role.name));
  return given == options.columns.end() ? nullptr : &given->second;
}

/// The columns that could have a role by their names, and that the options give to no other. The
/// role's own name comes before any other.
Found usual_columns(const Role& role, const Names& names, const HitInputOptions& options) {
  const auto free_among = [&](std::string_view wanted) {
    Found columns = columns_called(split(wanted, " "), names);
    for (const auto& [other, given] : options.columns) {
      for (const std::size_t taken : parts_of(given, names)) std::erase(columns, taken);
      std::erase_if(columns,
                    [&, &name = given](std::size_t i) { return names[i] == plain_name(name); });
    }
    return columns;
  };
  const Found own = free_among(role.name);
  return own.empty() ? free_among(role.other_names) : own;
}

Found candidates(const Role& role, const Names& names, const HitInputOptions& options) {
  const std::string* given = given_name(role, options);
  return given != nullptr ? columns_called({plain_name(*given)}, names)
                          : usual_columns(role, names, options);
}

/// None if the table has an x or a y.
Found strip_columns(const Names& names, const HitInputOptions& options) {
  if (!candidates(y_role, names, options).empty()) return {};
  const Found strips = columns_called(split(strip_names, " "), names);
  const Found x = candidates(x_role, names, options);
  return x.empty() || x == strips ? strips : Found();
}

std::optional<std::size_t> only_one(const Found& found, const Role& role, const Names& names) {
  if (found.size() > 1)
    fail("the columns {} and {} could both be the {}; choose with {} {}=NAME", names[found[0]],
         names[found[1]], role.name, option("columns"), role.name);
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::optional<std::size_t> column_of(const Role& role, const Names& names,
                                     const HitInputOptions& options) {
  const Found found = candidates(role, names, options);
  const std::string* given = given_name(role, options);
  if (found.empty() && given != nullptr && !given->empty())
    fail("{} names '{}', and the table has only {}", option("columns"), *given,
         excerpt(fmt::format("{}", fmt::join(names, ", "))));
  return only_one(found, role, names);
}

/// None unless the options make the key of several columns, which the table has.
Found key_parts(const Names& names, const HitInputOptions& options) {
  const std::string* given = given_name(module_role, options);
  const bool is_one = given == nullptr || !candidates(module_role, names, options).empty();
  return is_one ? Found() : parts_of(*given, names);
}

/// An option that goes by a column would do nothing, or the wrong thing, without it.
void demand_columns(const HitColumns& columns, const ClusterSettings& settings,
                    const HitInputOptions& options) {
  const auto missing = [](std::string_view role) {
    return fmt::format("no column is known as the {0}; name it with {1} {0}=NAME", role,
                       option("columns"));
  };
  if (!columns.time && settings.window)
    fail("{} needs times, and {}", option("window"), missing("time"));
  if (!columns.time && options.time_scale)
    fail<SettingError>("{} needs times, and {}", option("time_scale"), missing("time"));
  if (!columns.charge && cuts_by_charge(settings))
    fail<SettingError>("a cut on the charge needs charges, and {}", missing("charge"));
  if (!columns.charge && !options.gains.empty())
    fail<SettingError>("{} needs charges, and {}", option("gains"), missing("charge"));
  if (columns.module.empty()) check_modules(settings, 0, missing("module"));
}

}  // namespace

bool HitColumns::are_among(const Names& names, const HitInputOptions& options) {
  const std::string* y_name = given_name(y_role, options);
  const bool needs_no_y = y_name != nullptr && y_name->empty();
  return !strip_columns(names, options).empty() ||
         (!candidates(x_role, names, options).empty() &&
          (needs_no_y || !candidates(y_role, names, options).empty()));
}

HitColumns HitColumns::among(const Names& names, const HitInputOptions& options) {
  HitColumns columns;
  for (const auto& [role, column] : {std::pair(x_role, &columns.x),
                                     {y_role, &columns.y},
                                     {charge_role, &columns.charge},
                                     {time_role, &columns.time},
                                     {event_role, &columns.event}})
    *column = column_of(role, names, options);
  if (!columns.x) columns.x = only_one(strip_columns(names, options), x_role, names);
  columns.module = key_parts(names, options);
  if (columns.module.empty()) {
    if (const auto only = column_of(module_role, names, options)) columns.module = {*only};
  }
  for (const auto& [name, column] :
       {std::pair("timeofflight", &columns.time_of_flight), {"trigger", &columns.trigger}}) {
    if (const Found found = columns_called({name}, names); !found.empty()) *column = found[0];
  }
  if (!columns.time_of_flight) columns.trigger.reset();
  return columns;
}

HitColumns HitColumns::of_pixels_among(const Names& names, const HitInputOptions& options) {
  const auto column = [&](const Role& role) {
    const Found own = candidates(role, names, options);
    return only_one(own.empty() ? usual_columns(role, names, {}) : own, role, names);
  };
  HitColumns columns{.x = column(x_role), .y = column(y_role), .module = key_parts(names, options)};
  if (!columns.x) columns.x = only_one(strip_columns(names, {}), x_role, names);
  if (columns.module.empty()) {
    if (const auto only = column(module_role)) columns.module = {*only};
  }
  return columns;
}

std::uint64_t HitColumns::with_part(std::uint64_t key, std::uint64_t part) const {
  if (module.size() == 1) return part;
  std::uint64_t limit = 1;
  for (std::size_t digit = 0; digit < key_digits / module.size(); ++digit) limit *= 10;
  if (part >= limit)
    fail("a module's key of {} columns takes numbers from 0 to {}, not {}", module.size(),
         limit - 1, static_cast<std::int64_t>(part));
  return key * limit + part;
}

HitColumns TableContext::columns_among(const Names& names) {
  const HitColumns columns = HitColumns::among(names, options);
  demand_columns(columns, settings, options);
  Found used = columns_called(split(harmless_names, " "), names);
  used.insert(used.end(), columns.module.begin(), columns.module.end());
  for (const auto& column : {columns.x, columns.y, columns.charge, columns.time, columns.event}) {
    if (column) used.push_back(*column);
  }
  Names unused;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && std::ranges::count(used, i) == 0) unused.push_back(names[i]);
  }
  if (!unused.empty())
    warnings.insert(fmt::format("no use is made of {}; {} can name the module, the event or others",
                                excerpt(fmt::format("{}", fmt::join(unused, ", "))),
                                option("columns")));
  return columns;
}

std::int64_t TableContext::ticks_of(double time) {
  const double ticks = time * options.time_scale.value_or(1);
  if (!(std::abs(ticks) < 0x1p62)) fail("the time {} is out of range", time);
  if (!options.time_scale && ticks != std::floor(ticks)) {
    if (settings.window)
      fail("the time {} is not whole; {} 1000, say, makes ticks of such times", time,
           option("time_scale"));
    warnings.insert(
        fmt::format("times are rounded to whole numbers; see {}", option("time_scale")));
  }
  return std::llround(ticks);
}

double TableContext::charge_of(double charge) {
  if (!std::isfinite(charge)) fail("a charge is {}", charge);
  has_float_charges =
      has_float_charges || charge != std::floor(charge) || std::abs(charge) > 0x1p32;
  return charge;
}

std::int32_t TableContext::pixel_at(double position) const {
  if (!HitRule::is_position(position)) fail("the coordinate {} is out of range", position);
  const double pixel = std::floor(position + 0.5);
  if (pixel != position && !has_places())
    fail("the coordinate {} is not a whole number; {} links positions that lie between pixels",
         position, option("radius"));
  return static_cast<std::int32_t>(pixel);
}

void validate(const HitInputOptions& options) {
  for (const auto& [role, name] : options.columns) {
    if (std::ranges::count(roles, role, &Role::name) == 0)
      fail<SettingError>("{} names module, x, y, charge, time or event, not '{}'",
                         option("columns"), role);
    if (split(name, "+").size() > most_key_parts)
      fail<SettingError>("{} makes a key of up to {} columns", option("columns"), most_key_parts);
  }
  HitInputOptions bound = options;
  options::check_values({options::table_options(bound), options::timepix_options(bound.timepix),
                         options::module_options(bound.modules)});
  if (options.timepix.gap != 0 && options.timepix.layout != ChipLayout::quad)
    fail<SettingError>("{} is for {} quad", option("gap"), option("layout"));
  if (options.gain_rule != GainRule::plain && options.gains.empty())
    fail<SettingError>("{} is for {}", option("gain_rule"), option("gains"));
  if (options.modules.origin && !options.modules.pitch)
    fail<SettingError>("{} is for {}", option("origin"), option("pitch"));
}

}  // namespace braggart
