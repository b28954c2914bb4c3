#include "hits/files/tracker_corrections.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "braggart/source.hpp"
#include "hits/files/corrections.hpp"
#include "io/file_list.hpp"

namespace braggart {
namespace {

template <class Function>
void reading(const std::string& path, std::string_view keyword, const Function& function) {
  naming_file(fmt::format("{} ({})", path, option(keyword)), function);
}

/// CMS works in float32, and keeps whole electrons in 16 bits. Its first barrel layer has a
/// conversion of its own.
double cms_electrons(const Hit& hit, float gain, float pedestal, bool is_run2) {
  constexpr std::uint64_t first_layer_modules = 96;
  float charge = static_cast<float>(hit.charge) * gain - pedestal * gain;
  if (is_run2) charge = hit.module < first_layer_modules ? charge * 50 - 670 : charge * 47 - 60;
  return std::isnan(charge) ? 100 : std::clamp(std::trunc(charge), 100.0F, 65535.0F);
}

/// A spreadsheet may have spelt it as a word.
bool flag_in(const TextTable& table, std::optional<std::size_t> column) {
  if (!column || table.is_blank(*column)) return false;
  const std::string word = lower_case(table.text(*column));
  if (word == "true" || word == "yes") return true;
  return word != "false" && word != "no" && table.integer(*column, 0, 1) == 1;
}

void check_gain_units(const TextTable& table) {
  const auto is_raw = [](std::string_view unit) {
    return std::ranges::count(split("adc adu count counts tot lsb dn", " "), unit) > 0 ||
           unit.starts_with("adc ");
  };
  if (const auto pedestal = table.column("pedestal");
      pedestal && !table.unit(*pedestal).empty() && !is_raw(table.unit(*pedestal)))
    table.refuse_unit(*pedestal, "ADC counts, as the hits' charges are");
  if (const auto gain = table.column("gain")) {
    const std::string_view unit = table.unit(*gain);
    if (unit.find('/') != npos && is_raw(trim(unit.substr(0, unit.find('/')))))
      table.refuse_unit(*gain, "charge per ADC count, since it multiplies the counts");
  }
}

/// The first of these columns that the table has, in mm.
std::optional<double> length_in(const TextTable& table, std::initializer_list<const char*> names) {
  static const std::map<std::string, double> units{{"", 1},      {"mm", 1},    {"um", 1e-3},
                                                   {"µm", 1e-3}, {"μm", 1e-3}, {"cm", 10}};
  for (const char* name : names) {
    const std::optional<std::size_t> column = table.column(name);
    if (!column) continue;
    const auto unit = units.find(table.unit(*column));
    if (unit == units.end()) table.refuse_unit(*column, "mm, um or cm");
    const double length = table.number(*column) * unit->second;
    if (name[0] == 'p' && length <= 0) table.refuse(*column, "is not above 0");
    return length;
  }
  return std::nullopt;
}

void read_modules(const HitInputOptions& options, TrackerGeometry& geometry) {
  constexpr std::string_view wanted =
      "the columns module, pitch_x and pitch_y or one pitch, and perhaps origin_x and origin_y";
  PixelTable table(options.modules.geometry, options, "pitch pitchx", "pitchy originx originy",
                   wanted);
  const TextTable& text = table.text();
  while (const std::optional<PixelBlock> block = table.next_row()) {
    if (!table.grid().has_modules || table.grid().x.step != 0 || table.grid().y.step != 0)
      fail("the table takes {}", wanted);
    const double pitch = length_in(text, {"pitchx", "pitch"}).value_or(0);
    const ModuleGeometry module{
        .pitch = {pitch, length_in(text, {"pitchy", "pitch"}).value_or(pitch)},
        .origin = {length_in(text, {"originx"}).value_or(0),
                   length_in(text, {"originy"}).value_or(0)}};
    if (!geometry.modules.emplace(block->module, module).second)
      fail("module {} is there twice", block->module);
  }
  if (geometry.modules.empty()) fail("the table has no rows");
}

}  // namespace

TrackerCorrections::TrackerCorrections(const HitInputOptions& options) : rule_(options.gain_rule) {
  if (const std::string& mask = options.timepix.mask; has_ending(mask, text_endings)) {
    reading(mask, "mask", [&] { read_masked_pixels(options); });
  } else if (!mask.empty()) {
    image_ = read_mask(mask);
  }
  if (!options.gains.empty()) reading(options.gains, "gains", [&] { read_gains(options); });
}

void TrackerCorrections::read_masked_pixels(const HitInputOptions& options) {
  PixelTable table(options.timepix.mask, options, "", "", "the columns x, y and perhaps module");
  while (const std::optional<PixelBlock> block = table.next_row()) masked_.insert(*block);
  mask_grid_ = table.grid();
}

void TrackerCorrections::read_gains(const HitInputOptions& options) {
  PixelTable table(options.gains, options, "gain pedestal", "dead noisy",
                   "the columns gain or pedestal, and perhaps module, x, y, dead and noisy");
  const TextTable& text = table.text();
  check_gain_units(text);
  const std::optional<std::size_t> gain = text.column("gain");
  const std::optional<std::size_t> pedestal = text.column("pedestal");
  while (const std::optional<PixelBlock> block = table.next_row()) {
    PixelGain row{.is_bad =
                      flag_in(text, text.column("dead")) || flag_in(text, text.column("noisy"))};
    if (gain && !row.is_bad) row.gain = text.number(*gain);
    if (pedestal && !row.is_bad) row.pedestal = text.number(*pedestal);
    if (std::abs(row.gain) > 1e30 || std::abs(row.pedestal) > 1e30)
      text.refuse(gain.value_or(pedestal.value_or(0)), "is in a row with a number beyond 1e30");
    if (!gains_.emplace(*block, row).second)
      text.refuse(gain.value_or(pedestal.value_or(0)), "is for the same pixels as an earlier row");
  }
  if (gains_.empty()) fail("the table has no rows");
  gain_grid_ = table.grid();
}

bool TrackerCorrections::is_masked(const Hit& hit) const {
  if (image_.masked.empty()) return !masked_.empty() && masked_.contains(mask_grid_.block_of(hit));
  const auto [width, height] = image_.shape;
  if (hit.x < 0 || hit.x >= width || hit.y < 0 || hit.y >= height)
    fail("{} ({}): the image is {} x {}, and a hit is at ({}, {})", image_.file, option("mask"),
         width, height, hit.x, hit.y);
  return image_.masked[static_cast<std::size_t>(hit.y) * width + hit.x] != 0;
}

void TrackerCorrections::calibrate(Hit& hit) const {
  const auto found = gains_.find(gain_grid_.block_of(hit));
  if (found == gains_.end())
    fail("the table of {} has no row for the hit at ({}, {}) on module {}", option("gains"), hit.x,
         hit.y, hit.module);
  const auto& [gain, pedestal, is_bad] = found->second;
  if (is_bad) {
    hit.label = Hit::no_cluster;
  } else if (rule_ == GainRule::plain) {
    hit.charge = (hit.charge - pedestal) * gain;
  } else {
    hit.charge = cms_electrons(hit, static_cast<float>(gain), static_cast<float>(pedestal),
                               rule_ == GainRule::cms_run2);
  }
}

void TrackerCorrections::apply(std::span<Hit> hits, const ClusterSettings& settings) const {
  if (image_.masked.empty() && masked_.empty() && gains_.empty()) return;
  for (Hit& hit : hits) {
    if (hit.module == settings.invalid_module) continue;
    if (is_masked(hit)) {
      hit.label = Hit::no_cluster;
    } else if (!gains_.empty()) {
      calibrate(hit);
    }
  }
}

std::shared_ptr<const TrackerGeometry> read_tracker_geometry(const HitInputOptions& options) {
  const auto& [pitch, origin, table] = options.modules;
  if (!pitch && table.empty()) return nullptr;
  auto geometry = std::make_shared<TrackerGeometry>();
  if (pitch) geometry->others = {.pitch = *pitch, .origin = origin.value_or(Vec2())};
  if (!table.empty()) reading(table, "geometry", [&] { read_modules(options, *geometry); });
  return geometry;
}

}  // namespace braggart
