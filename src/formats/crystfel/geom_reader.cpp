#include "formats/crystfel/geom_reader.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.hpp"
#include "formats/crystfel/geom_values.hpp"
#include "geometry/vector.hpp"

namespace braggart::crystfel {
namespace {

constexpr std::size_t most_panels = 4000;
constexpr std::size_t most_regions_in_laboratory = 1000;
constexpr std::size_t most_axes = 16;
constexpr std::size_t most_flags = 16;
constexpr std::size_t most_warnings = 10;
constexpr std::int64_t unstated_axis = -4;

constexpr std::array<std::string_view, 4> index_keys{"min_fs", "min_ss", "max_fs", "max_ss"};
constexpr std::array<std::string_view, 4> laboratory_keys{"min_x", "min_y", "max_x", "max_y"};

template <class Value>
using FourLimits = std::array<std::optional<Value>, 4>;

/// The limit that a key names among these four, or null.
template <class Value>
std::optional<Value>* limit_named(std::string_view key, const std::array<std::string_view, 4>& keys,
                                  FourLimits<Value>& limits) {
  const auto* const found = std::ranges::find(keys, key);
  return found == keys.end() ? nullptr : &limits.at(found - keys.begin());
}

/// A panel while its lines come in, or the defaults for those that are still to come.
struct PanelDraft {
  GeomPanel panel;
  GeomPlane plane{.path = "/data/data", .axes = {GeomPlane::slow_axis, GeomPlane::fast_axis}};
  FourLimits<int> indices;
  std::optional<double> corner_x;
  std::optional<double> corner_y;
  std::optional<GeomQuantity> clen;
  std::array<GeomMask, 8> masks;

  /// False for a key that is not known.
  bool set(std::string_view key, std::string_view value) {
    return set_place(key, value) || set_values(key, value) || set_array(key, value) ||
           set_mask(key, value);
  }

 private:
  bool set_place(std::string_view key, std::string_view value) {
    if (key == "corner_x" || key == "corner_y") {
      (key == "corner_x" ? corner_x : corner_y) = read_real(value, 1e7);
    } else if (key == "fs" || key == "ss") {
      (key == "fs" ? panel.fs : panel.ss) = read_direction(value);
    } else if (key == "res") {
      panel.res = read_real(value, 1e9);
      if (panel.res < 1) fail("res is the pixels in a metre, and cannot be {:g}", panel.res);
    } else if (key == "coffset") {
      panel.coffset =
          read_real(value.substr(0, value.ends_with(" m") ? value.size() - 2 : npos), 1e6);
    } else if (key == "clen") {
      clen = read_quantity(key, value);
    } else {
      return false;
    }
    return true;
  }

  bool set_values(std::string_view key, std::string_view value) {
    GeomFlags& flags = panel.flags;
    if (key == "adu_per_photon" || key == "adu_per_ev") {
      panel.gain = {.counts = read_real(value), .is_per_electronvolt = key == "adu_per_ev"};
      if (panel.gain.counts < 1e-12) fail("a gain cannot be {:g}", panel.gain.counts);
    } else if (key == "flag_lessthan") {
      flags.less_than = std::max(flags.less_than, read_real(value, HUGE_VAL));
    } else if (key == "flag_morethan") {
      flags.more_than = std::min(flags.more_than, read_real(value, HUGE_VAL));
    } else if (key == "flag_equal") {
      const double flag = std::trunc(read_real(value, 0x1p39));
      if (std::ranges::count(flags.equal, flag) == 0) flags.equal.push_back(flag);
      if (flags.equal.size() > most_flags)
        fail("a panel can have only {} of flag_equal", most_flags);
    } else if (key == "max_adu") {
      panel.max_adu = excerpt(value);
    } else {
      return key.starts_with("saturation_map") || key == "badrow_direction" || key == "rigid_group";
    }
    return true;
  }

  bool set_array(std::string_view key, std::string_view value) {
    if (std::optional<int>* index = limit_named(key, index_keys, indices)) {
      *index = read_index(value);
    } else if (key == "data") {
      plane.path = checked_path(value);
    } else if (const auto axis =
                   key.starts_with("dim") ? to_number<std::size_t>(key.substr(3)) : std::nullopt) {
      if (*axis >= most_axes) fail("an array can have only {} axes", most_axes);
      plane.axes.resize(std::max(plane.axes.size(), *axis + 1), unstated_axis);
      plane.axes[*axis] = read_axis(value);
    } else {
      return false;
    }
    return true;
  }

  bool set_mask(std::string_view key, std::string_view value) {
    const bool is_numbered =
        key.size() > 5 && key.starts_with("mask") && key[4] >= '0' && key[4] <= '7';
    GeomMask& mask = masks.at(is_numbered ? key[4] - '0' : 0);
    const auto is = [&](std::string_view ending, std::string_view old_key) {
      return is_numbered ? key.substr(5) == ending : key == old_key;
    };
    if (is("_data", "mask")) {
      mask.path = checked_path(value);
    } else if (is("_file", "mask_file")) {
      mask.file = checked_path(value);
    } else if (is("_goodbits", "mask_good")) {
      mask.good_bits = read_bits(value);
    } else if (is("_badbits", "mask_bad")) {
      mask.bad_bits = read_bits(value);
    } else if (key == "mask_edge_pixels") {
      panel.edge_pixels = read_index(value);
    } else if (key == "no_index") {
      panel.is_left_out = read_truth(value);
    } else {
      return false;
    }
    return true;
  }

  static std::string_view checked_path(std::string_view value) {
    constexpr std::size_t longest = 4096;
    if (value.empty() || value.size() > longest)
      fail("a path has from 1 to {} characters", longest);
    return value;
  }
};

struct RegionDraft {
  int line = 0;
  FourLimits<int> indices;
  FourLimits<double> in_laboratory;
  std::string panel;

  bool set(std::string_view key, std::string_view value) {
    if (std::optional<int>* index = limit_named(key, index_keys, indices)) {
      *index = read_index(value);
    } else if (std::optional<double>* limit = limit_named(key, laboratory_keys, in_laboratory)) {
      *limit = read_real(value);
    } else if (key == "panel") {
      panel = value;
    } else {
      return false;
    }
    return true;
  }
};

/// Takes the lines one by one, and then checks the whole.
class GeomParser {
 public:
  explicit GeomParser(Geom& geom) : geom_(geom) { geom.quantities.resize(Geom::clen + 1); }

  void add(std::string_view text, int line) try {
    line_ = line;
    text = trim(text);
    if (text.starts_with(own_key_mark)) text.remove_prefix(own_key_mark.size());
    text = trim(text.substr(0, text.find(';')));
    if (text.empty() || text.starts_with('#')) return;
    const std::size_t sign = text.find('=');
    if (sign == npos) fail("'{}' is not of the form key = value", excerpt(text));
    const std::string_view name = trim(text.substr(0, sign));
    const std::string_view value = trim(text.substr(sign + 1));
    const std::size_t slash = name.find('/');
    const std::string key = lower_case(trim(name.substr(slash + 1)));
    const bool is_known = slash == npos ? set_for_all(key, value, text)
                                        : set_for(trim(name.substr(0, slash)), key, value);
    if (!is_known && unknown_keys_.insert(key).second)
      warn(line, fmt::format("the key {} is not known, and is ignored", excerpt(key)));
  } catch (const Error& error) {
    geom_.refuse(line, "{}", error.what());
  }

  void finish(const Geometry& known) {
    if (drafts_.empty()) fail<GeomError>("{} has no panel", geom_.file);
    if (idle_default_ != 0) warn(idle_default_, "a default after the last panel has no effect");
    for (const PanelDraft& draft : drafts_) geom_.panels.push_back(checked(draft));
    list_planes();
    refuse_overlaps();
    for (const auto& [name, region] : regions_) add_region(name, region);
    settle_quantities(known);
  }

 private:
  void warn(int line, std::string_view message) {
    if (geom_.warnings.size() < most_warnings)
      geom_.warnings.push_back(fmt::format("{}, line {}: {}", geom_.file, line, message));
  }

  bool set_for_all(const std::string& key, std::string_view value, std::string_view text) {
    if (std::optional<GeomQuantity> quantity = read_quantity(key, value)) {
      std::size_t place = key == "clen" ? Geom::clen : Geom::wavelength;
      if (key.starts_with("detector_shift"))
        place = key.ends_with('x') ? Geom::shift_x : Geom::shift_y;
      quantity->line = line_;
      geom_.quantities[place] = *std::move(quantity);
    } else if (key.starts_with("group_") || key.starts_with("rigid_group") || key == "bandwidth") {
      geom_.kept_lines.emplace_back(text);
    } else if (key == "saturated_up_to") {
      geom_.saturated_up_to = read_real(value, HUGE_VAL);
    } else if (defaults_.set(key, value)) {
      if (idle_default_ == 0) idle_default_ = line_;
    } else {
      return key.starts_with("peak_list");
    }
    return true;
  }

  bool set_for(std::string_view name, const std::string& key, std::string_view value) {
    if (lower_case(name).starts_with("bad"))
      return regions_.try_emplace(std::string(name), RegionDraft{.line = line_})
          .first->second.set(key, value);
    const auto [place, is_new] = places_.try_emplace(std::string(name), drafts_.size());
    if (is_new) {
      if (drafts_.size() == most_panels) fail("a detector can have only {} panels", most_panels);
      if (name.empty() || excerpt(name) != name)
        fail("'{}' cannot be the name of a panel", excerpt(name));
      drafts_.push_back(defaults_);
      drafts_.back().panel.name = name;
      drafts_.back().panel.line = line_;
      idle_default_ = 0;
    }
    PanelDraft& draft = drafts_[place->second];
    const bool is_known = draft.set(key, value);
    if (key == "clen" && draft.clen) draft.clen->line = line_;
    return is_known;
  }

  /// Both ends are included in the limits, and the rectangle leaves out its upper ones.
  [[nodiscard]] Rect rectangle(const FourLimits<int>& limits, int line,
                               const std::string& owner) const {
    for (std::size_t i = 0; i < limits.size(); ++i) {
      if (!limits.at(i)) geom_.refuse(line, "{} has no {}", owner, index_keys.at(i));
    }
    const Rect area{limits[0].value_or(0), limits[1].value_or(0), limits[2].value_or(0) + 1,
                    limits[3].value_or(0) + 1};
    if (area.x0 >= area.x1 || area.y0 >= area.y1)
      geom_.refuse(line, "{} ends before it starts", owner);
    return area;
  }

  [[nodiscard]] GeomPanel checked(const PanelDraft& draft) const {
    GeomPanel panel = draft.panel;
    const auto demand = [&](bool is_so, std::string_view fault) {
      if (!is_so) geom_.refuse(panel.line, "panel {} {}", panel.name, fault);
    };
    panel.area = rectangle(draft.indices, panel.line, "panel " + panel.name);
    demand(!!draft.corner_x, "has no corner_x");
    demand(!!draft.corner_y, "has no corner_y");
    panel.corner = {.x = draft.corner_x.value_or(0), .y = draft.corner_y.value_or(0)};
    demand(panel.fs != Vec3(), "has no fs");
    demand(panel.ss != Vec3(), "has no ss");
    demand(panel.res != 0, "has no res");
    demand(std::abs(dot(unit(panel.fs), unit(panel.ss))) < most_skew,
           "has an fs and an ss that are far from a right angle");
    const std::vector<std::int64_t>& axes = draft.plane.axes;
    demand(std::ranges::count(axes, unstated_axis) == 0, "lacks one of dim0, dim1 and so on");
    demand(std::ranges::count(axes, GeomPlane::slow_axis) == 1 &&
               std::ranges::count(axes, GeomPlane::fast_axis) == 1 &&
               std::ranges::find(axes, GeomPlane::slow_axis) <
                   std::ranges::find(axes, GeomPlane::fast_axis),
           "needs one dim that is ss, and a later one that is fs");
    const auto placeholders = [](const GeomPlane& plane) {
      return std::pair(std::ranges::count(plane.path, '%'),
                       std::ranges::count(plane.axes, GeomPlane::event_axis));
    };
    demand(placeholders(draft.plane) == placeholders(drafts_.front().plane),
           "and the first panel differ in the % of their data or dims");
    for (const GeomMask& mask : draft.masks) {
      const bool has_bits = (mask.good_bits | mask.bad_bits) != 0;
      demand(!mask.path.empty() || (mask.file.empty() && !has_bits),
             "has a mask's file or bits, but not its path");
      if (has_bits) panel.masks.push_back(mask);
    }
    return panel;
  }

  /// Data sets go by their paths, the shorter first so that module2 comes before module10. The
  /// modules of one go by their indices. So the order of the panels does not change the frame.
  void list_planes() {
    const auto key_of = [](const PanelDraft& draft) {
      return std::pair(draft.plane.path.size(), draft.plane);
    };
    std::map<std::pair<std::size_t, GeomPlane>, std::size_t> places;
    for (const PanelDraft& draft : drafts_) places.try_emplace(key_of(draft));
    for (auto& [key, place] : places) {
      place = geom_.planes.size();
      geom_.planes.push_back(key.second);
    }
    for (std::size_t i = 0; i < drafts_.size(); ++i)
      geom_.panels[i].plane = places[key_of(drafts_[i])];
  }

  void refuse_overlaps() const {
    for (const GeomPanel& later : geom_.panels) {
      for (const GeomPanel& earlier :
           std::span(geom_.panels.data(), &later - geom_.panels.data())) {
        const Rect& a = earlier.area;
        const Rect& b = later.area;
        if (earlier.plane == later.plane && a.x0 < b.x1 && b.x0 < a.x1 && a.y0 < b.y1 &&
            b.y0 < a.y1)
          geom_.refuse(later.line, "panel {} shares pixels with panel {}", later.name,
                       earlier.name);
      }
    }
  }

  void add_region(const std::string& name, const RegionDraft& region) {
    const std::string owner = "the region " + excerpt(name);
    if (region.in_laboratory != FourLimits<double>()) {
      const auto& [min_x, min_y, max_x, max_y] = region.in_laboratory;
      if (region.indices != FourLimits<int>())
        geom_.refuse(region.line, "{} mixes x and y with fs and ss", owner);
      if (!min_x || !min_y || !max_x || !max_y)
        geom_.refuse(region.line, "{} needs all of min_x, max_x, min_y and max_y", owner);
      if (geom_.regions.size() == most_regions_in_laboratory)
        geom_.refuse(region.line, "only {} regions can be given by x and y",
                     most_regions_in_laboratory);
      geom_.regions.push_back({.low = {*min_x, *min_y}, .high = {*max_x, *max_y}});
      return;
    }
    const Rect part = rectangle(region.indices, region.line, owner);
    const auto place =
        region.panel.empty() && places_.size() == 1 ? places_.begin() : places_.find(region.panel);
    if (region.panel.empty() && place == places_.end())
      geom_.refuse(region.line, "{} names no panel", owner);
    if (place == places_.end())
      geom_.refuse(region.line, "{} is on {}, which is no panel", owner, excerpt(region.panel));
    GeomPanel& panel = geom_.panels[place->second];
    const auto [x0, y0, x1, y1] = panel.area;
    if (part.x0 < x0 || part.y0 < y0 || part.x1 > x1 || part.y1 > y1)
      geom_.refuse(region.line,
                   "{} reaches outside panel {}, which has fs {} to {} and ss {} to {}", owner,
                   panel.name, x0, x1 - 1, y0, y1 - 1);
    panel.regions.push_back({part.x0 - x0, part.y0 - y0, part.x1 - x0, part.y1 - y0});
  }

  void settle_quantities(const Geometry& known) {
    std::vector<GeomQuantity>& all = geom_.quantities;
    if (known.wavelength) {
      all[Geom::wavelength] = {.kind = GeomQuantity::Kind::wavelength, .number = *known.wavelength};
    } else if (all[Geom::wavelength].line == 0) {
      fail<GeomError>(
          "{} has no photon_energy, wavelength or electron_voltage; add one, or give {}",
          geom_.file, option("wavelength"));
    }
    const GeomQuantity common = all.back();
    const GeomQuantity first = drafts_.front().clen.value_or(common);
    all.pop_back();
    for (std::size_t i = 0; i < drafts_.size(); ++i) {
      GeomQuantity clen = drafts_[i].clen.value_or(common);
      if (clen.line == 0 && !known.distance)
        fail<GeomError>("{} has no clen; add one, or give {}", geom_.file, option("distance"));
      // A known distance is that of the first panel, and the others keep their offsets from it.
      if (known.distance)
        clen = {.number = *known.distance - 1e3 * geom_.panels.front().coffset +
                          (clen.number * clen.unit - first.number * first.unit)};
      const auto is_same = [&](const GeomQuantity& other) {
        return std::tie(other.number, other.path, other.unit) ==
               std::tie(clen.number, clen.path, clen.unit);
      };
      geom_.panels[i].clen =
          std::find_if(all.begin() + Geom::clen, all.end(), is_same) - all.begin();
      if (geom_.panels[i].clen == all.size()) all.push_back(std::move(clen));
    }
  }

  /// The cosine between a panel's axes. Refinement leaves them a little askew.
  static constexpr double most_skew = 0.1;

  Geom& geom_;
  int line_ = 0;
  int idle_default_ = 0;  ///< The first line of a default that no new panel has followed.
  PanelDraft defaults_;
  std::vector<PanelDraft> drafts_;
  std::map<std::string, std::size_t> places_;
  std::map<std::string, RegionDraft> regions_;
  std::set<std::string> unknown_keys_;
};

}  // namespace

bool is_geom(std::string_view text, std::string_view file) {
  return lower_case(file).ends_with(".geom") || text.find("corner_x") != npos;
}

std::unique_ptr<Geom> parse_geom(std::string_view text, const std::string& file,
                                 const Geometry& known) {
  auto geom = std::make_unique<Geom>();
  geom->file = file;
  GeomParser parser(*geom);
  for_each_line(text, [&](std::string_view line, int number) { parser.add(line, number); });
  parser.finish(known);
  return geom;
}

}  // namespace braggart::crystfel
