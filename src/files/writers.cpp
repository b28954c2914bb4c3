#include "files/writers.hpp"

#include <fmt/ranges.h>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/writers.hpp"

namespace braggart {
namespace {

const std::vector<OutputFormat>& output_formats() {
  using Path = const std::filesystem::path&;
  using Options = const WriterOptions&;
  constexpr options::Products records{.hits = true, .ice_scores = true};
  constexpr options::Products profiles{.hits = true, .ice_scores = true, .profiles = true};
  static const std::vector<OutputFormat> formats{
      {{".csv"}, {}, [](Path path, Options) { return open_spot_csv(path); }},
      {{".jsonl"},
       records,
       [](Path path, Options own) { return open_frame_jsonl(path, own.growing_jsonl); }},
      {{".h5", ".hdf5"}, profiles, [](Path path, Options) { return open_results_h5(path); }},
      {{".refl"},
       {.refl_file = true},
       [](Path path, Options own) { return open_refl(path, own.shoeboxes); }},
      {.endings = {".cxi"},
       .products = {.hits = true, .cxi_file = true},
       .open = open_cxi,
       .holds_frames = true},
      {{".expt"}, {.lattices = true}, [](Path path, Options) { return open_indexed_expt(path); }},
      {.endings = {".sol"},
       .products = {.lattices = true},
       .open =
           [](Path path, Options own) {
             const auto beside = std::filesystem::path(path).replace_extension(".cxi");
             return open_crystfel_solutions(path, own.cxi_file.value_or(beside), own.hits_only);
           },
       .holds_frames = true},
      {.endings = {".lst"},
       .products = {.hits = true},
       .open = [](Path path, Options) { return open_hit_list(path); },
       .names_files = true},
      {{".xds"}, {}, [](Path path, Options) { return open_spot_xds(path); }},
      {.endings = {".html", ".htm"},
       .products = profiles,
       .open = [](Path path, Options own) { return open_report(path, own.grid); },
       .shows_grid = true},
  };
  return formats;
}

}  // namespace

const OutputFormat& output_format_of(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  std::vector<std::string_view> known;
  for (const OutputFormat& format : output_formats()) {
    if (std::ranges::any_of(format.endings,
                            [&](std::string_view ending) { return name.ends_with(ending); }))
      return format;
    known.push_back(format.endings.front());
  }
  fail<SettingError>("{}: an output's name must end in {} or {}", path.string(),
                     fmt::join(known.begin(), known.end() - 1, ", "), known.back());
}

std::unique_ptr<Sink> open_writer(const std::filesystem::path& path, const WriterOptions& options) {
  return output_format_of(path).open(path, options);
}

}  // namespace braggart
