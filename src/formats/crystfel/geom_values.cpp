#include "formats/crystfel/geom_values.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "geometry/vector.hpp"

namespace braggart::crystfel {
namespace {

/// Takes a number from the start of the text, if there is one.
std::optional<double> take_number(std::string_view& text) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  text = {end, digits.end()};
  return number;
}

struct Unit {
  std::string_view name;
  double size = 0;
};

struct QuantityKey {
  std::string_view key;
  GeomQuantity::Kind kind;
  std::array<Unit, 2> units;
  double for_number = 0;  ///< The size of the unit where none is written; 0 if one must be.
  double for_path = 0;
};

constexpr std::array<Unit, 2> lengths{{{"m", 1e3}, {"mm", 1}}};
constexpr auto quantity_keys = std::to_array<QuantityKey>({
    {"photon_energy", GeomQuantity::Kind::photon_energy, {{{"eV", 1}, {"keV", 1e3}}}, 1, 1},
    {"wavelength", GeomQuantity::Kind::wavelength, {{{"A", 1}, {"m", 1e10}}}},
    {"electron_voltage", GeomQuantity::Kind::electron_voltage, {{{"V", 1}, {"kV", 1e3}}}},
    {"clen", GeomQuantity::Kind::length, lengths, 1e3, 1},
    {"detector_shift_x", GeomQuantity::Kind::length, lengths, 1e3, 1e3},
    {"detector_shift_y", GeomQuantity::Kind::length, lengths, 1e3, 1e3},
});

}  // namespace

double read_real(std::string_view text, double largest) {
  const std::string word = lower_case(trim(trim(text.substr(0, text.find_first_of("(#"))), ","));
  if (std::isinf(largest) && trim(word, "+-") == "inf") return word[0] == '-' ? -largest : largest;
  const std::optional<double> number = to_number<double>(word);
  if (!number) fail("'{}' is not a number", excerpt(text));
  if (std::abs(*number) > largest) fail("{:g} is past the limit of {:g}", *number, largest);
  return *number;
}

int read_index(std::string_view text) {
  const double index = read_real(text, max_frame_side);
  if (index < 0) fail("an index or a count of pixels cannot be {:g}", index);
  return static_cast<int>(index);
}

std::uint32_t read_bits(std::string_view text) {
  if (!lower_case(text).starts_with("0x")) return static_cast<std::int64_t>(read_real(text));
  std::uint64_t bits = 0;
  const auto [end, error] = std::from_chars(text.begin() + 2, text.end(), bits, 16);
  if (error != std::errc() || end != text.end()) fail("'{}' is not a number", excerpt(text));
  return static_cast<std::uint32_t>(bits);
}

bool read_truth(std::string_view text) {
  const std::string word = lower_case(text);
  return word == "true" || (word != "false" && read_real(text) != 0);
}

Vec3 read_direction(std::string_view text) {
  std::string letters = lower_case(text);
  std::erase_if(letters, [](char letter) { return white_space.find(letter) != npos; });
  Vec3 direction;
  for (std::string_view rest = letters; !rest.empty(); rest.remove_prefix(1)) {
    const double sign = rest.starts_with('-') ? -1 : 1;
    if (rest.starts_with('-') || rest.starts_with('+')) rest.remove_prefix(1);
    const double part = sign * take_number(rest).value_or(1);
    if (rest.find_first_of("xyz") != 0)
      fail("'{}' is not a direction such as -0.002x +0.999y", excerpt(text));
    direction.*std::array{&Vec3::x, &Vec3::y, &Vec3::z}.at(rest[0] - 'x') += part;
  }
  if (const bool is_sound = length(direction) > 1e-3 && length(direction) < 1e3; !is_sound)
    fail("'{}' cannot be the step from one pixel to the next", excerpt(text));
  return direction;
}

std::int64_t read_axis(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "%") return GeomPlane::event_axis;
  if (word == "ss") return GeomPlane::slow_axis;
  if (word == "fs") return GeomPlane::fast_axis;
  const std::optional<std::uint32_t> index = to_number<std::uint32_t>(word);
  if (!index) fail("an axis is ss, fs, % or an index, not '{}'", excerpt(text));
  return *index;
}

std::optional<GeomQuantity> read_quantity(std::string_view key, std::string_view text) {
  const auto* const known = std::ranges::find(quantity_keys, key, &QuantityKey::key);
  if (known == quantity_keys.end()) return std::nullopt;
  GeomQuantity quantity{.kind = known->kind};
  std::string_view rest = text;
  if (const std::optional<double> number = take_number(rest)) {
    quantity.number = *number;
  } else {
    quantity.path = text.substr(0, text.find_first_of(white_space));
    rest.remove_prefix(quantity.path.size());
    if (quantity.path.find('/') == npos)
      fail("'{}' is neither a number nor an HDF5 path, which starts with /", excerpt(text));
  }
  const std::string name = lower_case(trim(rest));
  quantity.unit = quantity.path.empty() ? known->for_number : known->for_path;
  if (!name.empty()) quantity.unit = 0;
  for (const Unit& unit : known->units) {
    if (lower_case(unit.name) == name) quantity.unit = unit.size;
  }
  if (quantity.unit == 0)
    fail("{} takes a number or a path with the unit {} or {}, not '{}'", key, known->units[0].name,
         known->units[1].name, excerpt(text));
  const double value = quantity.value_of(quantity.number);
  const bool is_sound =
      std::abs(value) < 1e9 && (quantity.number > 0 || known->kind == GeomQuantity::Kind::length);
  if (quantity.path.empty() && !is_sound) fail("{} cannot be {}", key, excerpt(text));
  constexpr double longest_hutch = 5e4;  // in mm
  if (key == "clen" && name.empty() && std::abs(value) > longest_hutch)
    fail("clen is in metres unless it says mm, and cannot be {}", excerpt(text));
  return quantity;
}

}  // namespace braggart::crystfel
