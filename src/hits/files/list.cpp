#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/sls/names.hpp"
#include "hits/files/reader.hpp"
#include "hits/files/table.hpp"
#include "io/file_list.hpp"

namespace braggart {
namespace {

const FileKinds& kinds_of_hit_file() {
  static const FileKinds kinds{{".tpx3"},     {".raw"},         {".t3pa"},
                               {"cells.csv"}, {".csv", ".tsv"}, {".h5", ".hdf5"}};
  return kinds;
}

HitFormat format_of(const std::string& name) {
  const auto [file, selector] = split_selector(name);
  if (!selector.empty()) return HitFormat::table;
  constexpr std::array<std::string_view, 2> packet_endings{".tpx3", ".raw"};
  std::unique_ptr<ByteStream> stream = open_input(file);
  if (stream->peek(4) == "TPX3" || has_ending(file, packet_endings)) return HitFormat::packets;
  return is_pixet_table(*stream) ? HitFormat::pixet : HitFormat::table;
}

/// The number in a name such as event000000012-cells.csv.
std::optional<std::uint64_t> acts_event_of(const std::string& path) {
  constexpr std::string_view prefix = "event";
  const std::string name = lower_case(std::filesystem::path(path).filename().string());
  if (!name.starts_with(prefix)) return std::nullopt;
  const std::string_view rest = std::string_view(name).substr(prefix.size());
  const std::size_t end = rest.find("-cells.");
  return end == npos ? std::nullopt : to_number<std::uint64_t>(rest.substr(0, end));
}

/// ACTS's files keep their own numbers, if all have one and no two the same. Others count from 0.
std::vector<std::uint64_t> events_of(std::span<const std::string> names,
                                     std::vector<std::string>& warnings) {
  std::vector<std::uint64_t> events;
  for (const std::string& name : names) {
    if (const std::optional<std::uint64_t> own = acts_event_of(name)) events.push_back(*own);
  }
  if (std::set(events.begin(), events.end()).size() == names.size()) return events;
  if (!events.empty())
    warnings.emplace_back(
        "the files' names do not give each an event number of its own, so the events are the "
        "files' places among the inputs");
  events.resize(names.size());
  std::iota(events.begin(), events.end(), 0);
  return events;
}

}  // namespace

bool is_hit_file(const std::string& name) {
  constexpr std::array<std::string_view, 5> endings{".tpx3", ".raw", ".t3pa", ".csv", ".tsv"};
  return has_ending(name, endings) && !sls::parse_data_name(name);
}

HitFiles::HitFiles(std::span<const std::string> inputs) {
  if (inputs.empty()) fail<SettingError>("there is no input");
  FileList list(inputs, {}, kinds_of_hit_file());
  // The files of a Timepix are parts of one stretch of time, whereas each table is an event.
  if (naming_file(list[0].file, [&] { return format_of(list[0].file); }) != HitFormat::table)
    list.put_in_order();
  warnings = list.warnings(0, INT64_MAX, "file");
  for (std::size_t i = 0; i < list.size(); ++i) {
    const std::string& name = names.emplace_back(list[i].file);
    const HitFormat found = naming_file(name, [&] { return format_of(name); });
    if (i > 0 && found != format)
      fail<SettingError>("{} and {} are of different formats, and cannot be one run", names[0],
                         name);
    format = found;
    bytes_before.push_back(bytes_before.back() +
                           std::filesystem::file_size(split_selector(name).first));
  }
  if (format == HitFormat::table) events = events_of(names, warnings);
}

double HitFiles::share(std::size_t file, std::size_t position) const {
  if (file >= names.size() || bytes_before.back() == 0) return 1;
  return static_cast<double>(std::min(bytes_before[file] + position, bytes_before[file + 1])) /
         static_cast<double>(bytes_before.back());
}

}  // namespace braggart
