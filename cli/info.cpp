#include <fmt/format.h>

#include "base/fail.hpp"
#include "braggart/system.hpp"
#include "command.hpp"
#include "commands/cluster.hpp"
#include "commands/describe.hpp"
#include "commands/find.hpp"
#include "options/find.hpp"
#include "terminal.hpp"

namespace braggart::cli {
namespace {

struct InfoOptions : options::FindRequest {
  bool json = false;
};

Json describe_system() {
  const GpuSupport support = gpu_support();
  Json json{{"version", version()},
            {"back_ends", {"cpu"}},
            {"simd", simd_targets()},
            {"gpus", Json::array()}};
  if (support.built) json["back_ends"].push_back("cuda");
  for (const Gpu& gpu : support.gpus) {
    json["gpus"].push_back({{"device", fmt::format("cuda:{}", gpu.index)},
                            {"name", gpu.name},
                            {"memory_mib", gpu.memory >> 20}});
  }
  if (!support.problem.empty()) json["gpu_problem"] = support.problem;
  return json;
}

/// A run often starts with a few events that cannot be used.
commands::Description describe_first_sound(const Source& source, const Settings& settings) {
  constexpr std::size_t most_tried = 100;
  std::string fault;
  for (std::size_t i = 0; i < std::min(source.size(), most_tried); ++i) {
    try {
      commands::Description description = commands::describe(source, i, settings);
      if (i > 0) description.warnings.push_back("the first frame is passed over: " + fault);
      return description;
    } catch (const SettingError&) {
      throw;
    } catch (const Error& error) {
      if (i == 0) fault = fmt::format("{}: {}", source.name(0).file, error.what());
    }
  }
  fail("{}", fault);
}

Json describe_input(InfoOptions& request, Given given) {
  if (commands::are_hit_files(request.inputs)) {
    for (const options::Option* row : given) {
      if (row->keyword != "json")
        fail<SettingError>("{} is for frames, and the input holds hits", row->flag());
    }
    HitConsole console;
    return commands::describe_hits(request.inputs, console);
  }
  commands::read_files(request);
  request.source = commands::source_options_of(request);
  const std::unique_ptr<Source> source = open_source(request.inputs, request.source);
  for (const std::string& warning : source->warnings()) complain("warning: " + warning);
  const auto [facts, warnings] = describe_first_sound(*source, request.settings);
  for (const std::string& warning : warnings) complain("warning: " + warning);
  return facts;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the few levels above
std::string plain_text(const Json& value) {
  if (value.is_null()) return "unknown";
  if (value.is_string()) return value;
  if (value.is_number_float()) return fmt::format("{:.8g}", value.get<double>() + 0.0);  // no -0
  if (value.is_primitive()) return value.dump();
  std::string text;
  for (const auto& item : value.items()) {
    if (!text.empty()) text += value.is_object() || item.value().is_object() ? "; " : " ";
    text += (value.is_object() ? item.key() + ' ' : "") + plain_text(item.value());
  }
  return text.empty() ? "none" : text;
}

Status info(InfoOptions& options, Given given) {
  for (const options::Option* row : given) row->check();
  const Json json = options.inputs.empty() ? describe_system() : describe_input(options, given);
  if (options.json) {
    print(json_text(json) + '\n');
  } else {
    for (const auto& item : json.items())
      print(fmt::format("{:<20} {}\n", item.key(), plain_text(item.value())));
  }
  return Status::done;
}

}  // namespace

Command info_command() {
  const auto request = std::make_shared<InfoOptions>();
  return {.name = "info",
          .description = "Describe frames or a file of hits, or this machine if there is no input",
          .operands = {.words = &request->inputs, .are_required = false},
          .table = {{"Output",
                     options::Scope::none,
                     {{"json", "", options::flag(request->json), "Print one line of JSON"}}},
                    options::reading_options(request->source),
                    options::geometry_options(*request)},
          .run = [request](Given given) { return info(*request, given); }};
}

}  // namespace braggart::cli
