#include "read/nxmx_frames.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "core/portable.hpp"
#include "core/text.hpp"
#include "read/nexus.hpp"
#include "read/nxmx_geometry.hpp"
#include "read/stack.hpp"

namespace braggart::nexus {
namespace {

using hdf5::Location;

std::size_t checked_count(double frames) {
  if (frames > max_stack_frames)
    fail("the file's {} frames are past the limit of {}", frames, max_stack_frames);
  return static_cast<std::size_t>(std::max(frames, 0.0));
}

std::size_t frames_in(const hdf5::Planes& planes) {
  return planes.extent().empty() ? 1 : checked_count(static_cast<double>(planes.extent().front()));
}

/// DECTRIS's data_000001 and so on.
std::vector<Location> numbered_links(const Node& data) {
  std::vector<std::string> names = data.names();
  std::erase_if(names, [](std::string_view name) {
    return !name.starts_with("data_") || !to_number<unsigned>(name.substr(5));
  });
  std::ranges::sort(names, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  std::vector<Location> links;
  links.reserve(names.size());
  for (const std::string& name : names) links.push_back(target_of(data, name));
  return links;
}

/// A file that is missing or short keeps its place, so that later frames keep their numbers.
std::vector<DataPart> join_links(const std::vector<Location>& links, std::size_t planned,
                                 const hdf5::Reader& reader) {
  struct File {
    std::optional<std::size_t> frames;
    std::optional<double> first_image;
  };
  std::vector<File> files(links.size());
  std::size_t usual = 0;
  std::size_t found = 0;  // up to the last file that is there
  for (std::size_t i = 0; i < links.size(); ++i) {
    try {
      const auto planes = reader.open(links[i]);
      files[i] = {.frames = frames_in(*planes),
                  .first_image = planes->node().attribute("image_nr_low").number()};
      usual = std::max(usual, frames_in(*planes));
      found = i + 1;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): each of its frames will report it
    }
  }
  if (usual == 0) usual = std::max<std::size_t>(ceil_div(planned, links.size()), 1);

  std::vector<DataPart> parts;
  for (std::size_t i = 0, first = 0; i < links.size(); first += parts[i++].count) {
    const std::size_t unfilled = planned - std::min(planned, first);
    const bool is_last = i + 1 == links.size();
    std::size_t count =
        files[i].frames.value_or(planned > 0 && i >= found ? std::min(usual, unfilled) : usual);
    if (is_last && !files[i].frames) count = std::max(count, unfilled);
    if (const std::optional<double> next = is_last ? std::nullopt : files[i + 1].first_image)
      count = std::max(files[i].frames.value_or(0),
                       checked_count(*next - 1 - static_cast<double>(first)));
    checked_count(static_cast<double>(first + count));
    parts.push_back({.location = links[i], .first = first, .count = count});
  }
  return parts;
}

/// The paths of the data sets that could be frames.
// NOLINTNEXTLINE(misc-no-recursion): a few levels, and a few thousand groups
void list_arrays(const Node& group, int depth, int& budget, std::vector<std::string>& paths) {
  for (const std::string& name : group.names()) {
    if (--budget < 0) return;
    const Node node = group.at(name);
    if (node.extent().size() >= 2) paths.push_back(node.path());
    if (depth > 0) list_arrays(node, depth - 1, budget, paths);
  }
}

std::string only_array(const Node& root) {
  constexpr std::size_t most_shown = 5;
  std::vector<std::string> paths;
  int budget = 5000;
  list_arrays(root, 5, budget, paths);
  if (paths.empty()) fail("the file holds no data set of frames");
  if (paths.size() == 1) return paths.front();
  fail("the file has several data sets that could be frames; name one as FILE::PATH, from {}{}",
       fmt::join(std::span(paths).first(std::min(paths.size(), most_shown)), ", "),
       paths.size() > most_shown ? " and more" : "");
}

}  // namespace

Groups::Groups(Node file)
    : root(std::move(file)),
      entry(child(root, "entry", "NXentry")),
      data(child(entry, "data", "NXdata")),
      instrument(child(entry, "instrument", "NXinstrument")),
      detector(child(instrument, "detector", "NXdetector")),
      sample(child(entry, "sample", "NXsample")) {}

std::size_t planned_frames(const Groups& groups) {
  const Node specific = groups.detector.at("detectorSpecific");
  const double frames =
      specific.at("nimages").number().value_or(0) * specific.at("ntrigger").number().value_or(1);
  if (frames >= 1) return static_cast<std::size_t>(std::min<double>(frames, max_stack_frames));
  const std::size_t angles = scan_length(groups.sample);
  return angles > 1 ? angles : 0;
}

std::vector<DataPart> find_frames(const Groups& groups, const std::string& path,
                                  const hdf5::Reader& reader) {
  const auto all_of = [&](const Location& location) {
    return std::vector<DataPart>{
        {.location = location, .count = frames_in(*reader.open(location))}};
  };
  if (!path.empty()) return all_of(target_of(groups.root, path));

  const std::vector<std::string> names = groups.data.names();
  const std::vector<Location> links = numbered_links(groups.data);
  for (const std::string& name : {groups.data.attribute("signal").text(), std::string("data")}) {
    // A signal that names the first of the links means them all.
    if (std::ranges::count(names, name) == 0 ||
        std::ranges::count(links, target_of(groups.data, name)) > 0)
      continue;
    return all_of(target_of(groups.data, name));
  }
  if (!links.empty()) return join_links(links, planned_frames(groups), reader);
  for (const Node& node : {groups.detector.at("data"), groups.root.at("/entry_1/data_1/data"),
                           groups.root.at("/data")}) {
    if (node.is_data_set()) return all_of(target_of(groups.root, node.path()));
  }
  return all_of(target_of(groups.root, only_array(groups.root)));
}

}  // namespace braggart::nexus
