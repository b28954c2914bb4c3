#include "hits/files/energy.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <map>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "hits/files/chip_images.hpp"
#include "hits/files/corrections.hpp"
#include "io/file_list.hpp"
#include "io/input_file.hpp"

namespace braggart::timepix {
namespace {

constexpr std::size_t longest_calibration = std::size_t{128} << 20;

struct Parameter {
  char letter;
  double EnergyCurve::* member;
  double low;  ///< The median of a real calibration lies far within these two.
  double high;
  std::string_view unit;
};

constexpr std::array<Parameter, 4> parameters{{
    {'a', &EnergyCurve::a, 0.02, 15, "steps of 25 ns per keV"},
    {'b', &EnergyCurve::b, -500, 500, "steps of 25 ns"},
    {'c', &EnergyCurve::c, -100, 20'000, "steps of 25 ns times keV"},
    {'t', &EnergyCurve::t, -100, 30, "keV"},
}};

bool is_xml(const std::string& path) {
  return has_ending(path, std::array<std::string_view, 1>{".xml"});
}

/// The letter in a name such as a.txt, caliba.txt or W0044_A.txt, and the rest of the name.
std::optional<std::pair<char, std::string>> letter_in(const std::string& name) {
  std::string stem = lower_case(std::filesystem::path(name).stem().string());
  if (!has_ending(name, text_endings) || stem.empty()) return std::nullopt;
  const char letter = stem.back();
  stem.pop_back();
  const bool stands_apart = stem.empty() || stem.ends_with("cal") || stem.ends_with("calib") ||
                            stem.find_last_of("_-. ") == stem.size() - 1;
  if (!stands_apart || std::ranges::count(parameters, letter, &Parameter::letter) == 0)
    return std::nullopt;
  return std::pair(letter, stem);
}

/// Pixet separates by spaces, and follows the computer's decimal mark. Spreadsheets may use commas
/// or semicolons. Nothing if the line is no row of numbers, as a title is not.
std::optional<std::vector<double>> numbers_in(std::string_view line) {
  const bool has_commas_between = split(line, " \t;|").size() < chip_side / 2;
  std::vector<double> numbers;
  for (const std::string_view field : split(line, has_commas_between ? ", \t\"" : " \t;|\"")) {
    const std::optional<double> number =
        to_any_number<double>(replaced(trim(field, ","), ",", "."));
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

void check_unit(const Parameter& parameter, std::span<const EnergyCurve> curves) {
  std::vector<double> values;
  for (const EnergyCurve& curve : curves) {
    if (curve.a != 0) values.push_back(curve.*parameter.member);
  }
  if (values.empty()) fail("no pixel has a calibration, since every a is 0 or less");
  const auto median = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, median);
  if (*median < parameter.low || *median > parameter.high)
    fail(
        "{} is typically {:.4g}, which cannot be {}; it is in another unit, or the files of a, b, "
        "c and t are mixed up",
        parameter.letter, *median, parameter.unit);
}

std::vector<EnergyCurve> curves_in(const std::vector<std::string>& files, ChipLayout layout) {
  const std::string xml = files.size() == 1 ? read_text(files[0], longest_calibration) : "";
  std::vector<EnergyCurve> curves;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const std::vector<double> values =
        files.size() == 1
            ? parse_calibration_xml(xml, parameters[k].letter)
            : naming_file(files[k], [&] {
                return parse_calibration_matrix(read_text(files[k], longest_calibration), layout);
              });
    if (k > 0 && values.size() != curves.size())
      fail("a is for {} chips, and {} for {}", curves.size() / chip_pixels, parameters[k].letter,
           values.size() / chip_pixels);
    curves.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) curves[i].*parameters[k].member = values[i];
  }
  for (EnergyCurve& curve : curves) {
    constexpr double far = 1e9;  // so that no product can overflow
    const auto& [a, b, c, t] = curve;
    const bool is_sound = a > 1 / far && a + std::abs(b) + std::abs(c) + std::abs(t) < far;
    if (!is_sound) curve = {};
  }
  for (const Parameter& parameter : parameters) check_unit(parameter, curves);
  return curves;
}

}  // namespace

std::vector<std::string> energy_files(const std::string& path) {
  namespace fs = std::filesystem;
  if (!fs::exists(path)) fail("there is no such file or folder");
  const bool is_folder = fs::is_directory(path);
  if (!is_folder && is_xml(path)) return {path};
  const auto given = letter_in(path);
  if (!is_folder && !given)
    fail("this is neither Pixet's .xml file nor one of four files with names like calib_a.txt");
  const fs::path folder = is_folder ? fs::path(path) : fs::path(path).parent_path();
  std::multimap<char, std::string> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder)) {
    const fs::path name = entry.path().filename();
    const auto own = letter_in(name);
    if (own && (is_folder || (given && own->second == given->second)))
      found.emplace(own->first, folder / name);
  }
  std::vector<std::string> files;
  for (const Parameter& parameter : parameters) {
    const std::size_t count = found.count(parameter.letter);
    if (count == 0)
      fail("there is no file for {0}, with a name like calib_{0}.txt", parameter.letter);
    if (count > 1)
      fail("{} files could be the one for {}; name the one that is meant", count, parameter.letter);
    files.push_back(found.find(parameter.letter)->second);
  }
  return files;
}

std::vector<double> parse_calibration_matrix(std::string_view text, ChipLayout layout) {
  std::vector<double> values;
  Shape shape;
  for_each_line(text, [&](std::string_view line, int number) {
    if (trim(line, " \t,;|\"").empty() || trim(line).starts_with('#')) return;
    const std::optional<std::vector<double>> row = numbers_in(line);
    if (!row && values.empty()) return;
    if (!row) fail("line {} has a field that is not a number: '{}'", number, excerpt(line));
    if (values.empty()) shape.width = static_cast<int>(row->size());
    if (std::ssize(*row) != shape.width)
      fail("line {} has {} numbers, and the first row has {}", number, row->size(), shape.width);
    values.insert(values.end(), row->begin(), row->end());
    ++shape.height;
  });
  if (!has_shape_of_chips(shape))
    fail("a calibration is {}, not {} x {}", shapes_of_chips, shape.width, shape.height);
  if (shape == quad_shape && layout != ChipLayout::quad)
    fail("a calibration of 512 x 512 is for {} quad", option("layout"));
  return by_chip(std::move(values), shape);
}

std::vector<double> parse_calibration_xml(std::string_view text, char letter) {
  const std::string tag = fmt::format("<calib{}", letter);
  std::vector<double> values;
  for (std::size_t at = 0; (at = text.find(tag)) != npos;) {
    text.remove_prefix(at + tag.size());
    if (text.find_first_of("> \t\r\n/") != 0) continue;  // the name of another element
    text.remove_prefix(std::min(text.find('>'), text.size() - 1) + 1);
    const std::optional<std::string> bytes =
        from_base64(std::string(text.substr(0, text.find('<'))));
    if (!bytes || bytes->size() != chip_pixels * sizeof(double))
      fail("{}> does not hold 256 x 256 doubles in Base64", tag);
    values.resize(values.size() + chip_pixels);
    std::memcpy(&values[values.size() - chip_pixels], bytes->data(), bytes->size());
  }
  if (values.empty()) fail("the file has no {}>, so it holds no energy calibration", tag);
  return values;
}

std::vector<EnergyCurve> read_energy_curves(const std::string& path, ChipLayout layout) {
  return naming_file(fmt::format("{} ({})", path, option("energy")),
                     [&] { return curves_in(energy_files(path), layout); });
}

}  // namespace braggart::timepix
