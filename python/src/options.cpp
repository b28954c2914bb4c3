#include "options.hpp"

#include <nanobind/stl/string_view.h>

#include "commands/find.hpp"
#include "options/cluster.hpp"
#include "options/find.hpp"
#include "options/tools.hpp"

namespace braggart::python {
namespace {

using options::Option;
using MaskArray = nb::ndarray<const bool, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// Returns the options that ask for something.
std::vector<const Option*> read_keywords(const options::Table& table, const nb::dict& keywords) {
  std::vector<const Option*> given;
  for_each_option(table, [&](const Option& row) {
    const nb::object texts = keywords.attr("get")(row.keyword);
    if (!nb::isinstance<nb::list>(texts)) return;
    for (const std::string& text : paths_of(nb::cast<std::vector<nb::bytes>>(texts)))
      row.read(text);
    const bool is_off =
        row.value.kind == options::Kind::flag && !row.flag_says_false && row.value.json() == false;
    if (!is_off) given.push_back(&row);
  });
  return given;
}

nb::list describe(const options::Table& table) {
  constexpr std::array kinds{"flag", "number", "numbers", "text", "path", "other"};
  constexpr std::array scopes{"",           "Execution",      "LatticeOptions",
                              "Options",    "ReadOptions",    "OutputOptions",
                              "RunOptions", "ClusterOptions", "HitFileOptions"};
  nb::list rows;
  for (const options::Section& section : table) {
    for (const Option& row : section.options) {
      nb::dict entry;
      entry["heading"] = section.heading;
      entry["scope"] = scopes.at(static_cast<std::size_t>(section.scope));
      entry["keyword"] = row.keyword;
      entry["flags"] = row.flags();
      entry["flag_says_false"] = row.flag_says_false;
      entry["placeholder"] = row.placeholder;
      entry["kind"] = kinds.at(static_cast<std::size_t>(row.value.kind));
      entry["type"] = row.value.python_type;
      entry["repeats"] = row.value.repeats;
      entry["help"] = row.help;
      entry["default"] = row.default_text();
      entry["more"] = row.more;
      rows.append(entry);
    }
  }
  return rows;
}

}  // namespace

options::FindRequest bare_request(const nb::dict& keywords) {
  options::FindRequest request;
  read_keywords(find_options(request), keywords);
  return request;
}

options::FindRequest find_request(const nb::dict& keywords, const options::Products& products,
                                  std::vector<std::string> inputs, bool inputs_are_spots) {
  options::FindRequest request;
  request.inputs = std::move(inputs);
  request.inputs_are_spots = inputs_are_spots;
  if (MaskArray flags;
      nb::try_cast(keywords.attr("get")("mask"), flags, false) && flags.is_valid()) {
    request.settings.mask = std::make_shared<Mask>(
        Mask{.shape = {static_cast<int>(flags.shape(1)), static_cast<int>(flags.shape(0))},
             .masked = {flags.data(), flags.data() + flags.size()}});
  }
  const options::Table table = find_options(request);
  commands::check(request, read_keywords(table, keywords), products);
  commands::complete(request);
  return request;
}

options::ClusterRequest cluster_request(const nb::dict& keywords) {
  options::ClusterRequest request;
  read_keywords(cluster_options(request), keywords);
  validate(request.settings);
  return request;
}

std::string with_keywords(std::string_view message) {
  static const auto keyword_of = [] {
    options::FindRequest for_spots;
    options::ClusterRequest for_hits;
    std::map<std::string, std::string_view, std::less<>> keywords;
    for_each_option(find_options(for_spots) + cluster_options(for_hits),
                    [&](const Option& row) { keywords.emplace(row.flag(), row.keyword); });
    return keywords;
  }();
  std::string text;
  while (!message.empty()) {
    const std::string_view word =
        message.substr(0, std::max<std::size_t>(1, message.find_first_of(" (),;:.")));
    const auto found = keyword_of.find(word);
    text += found == keyword_of.end() ? word : found->second;
    message.remove_prefix(word.size());
  }
  return text;
}

nb::dict describe_options() {
  options::FindRequest for_spots;
  options::ClusterRequest for_hits;
  Simulation simulation;
  ReplayOptions replay;
  PictureOptions picture;
  nb::dict tables;
  tables["find"] = describe(find_options(for_spots));
  tables["index"] = describe(index_options(for_spots));
  tables["cluster"] = describe(cluster_options(for_hits));
  tables["show"] = describe({options::picture_options(picture)});
  tables["simulate"] = describe({options::simulation_options(simulation)});
  tables["replay"] = describe({options::replay_options(replay)});
  return tables;
}

}  // namespace braggart::python
