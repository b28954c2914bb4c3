#include "files/frame_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "files/any_file.hpp"
#include "formats/sls/names.hpp"

namespace braggart {
namespace {

constexpr std::string_view master_ending = "_master.h5";
constexpr std::array<std::string_view, 3> collection_endings{"master.h5", ".nxs",
                                                             sls::master_ending};

bool is_xds_table(std::string_view name) {
  constexpr auto tables = std::to_array<std::string_view>(
      {"X-CORRECTIONS", "Y-CORRECTIONS", "DX-CORRECTIONS", "DY-CORRECTIONS", "GX-CORRECTIONS",
       "GY-CORRECTIONS", "BKGINIT", "BKGPIX", "BLANK", "GAIN", "ABS", "ABSORP", "DECAY", "MODPIX",
       "FRAME", "SHOW_BKG", "SHOW_HKL", "SHOW_SPOT"});
  return std::ranges::count(tables, name.substr(0, name.find(".cbf"))) > 0;
}

/// "x" for x_data_000001.h5, x_000001.h5, x_meta.h5 and x_header.h5; empty for other names.
std::string_view collection_of_part(std::string_view name) {
  constexpr std::size_t digits_of_data_file = 6;
  const std::size_t cut = name.rfind('_');
  if (cut == std::string_view::npos || !name.ends_with(".h5")) return {};
  const std::string_view word = name.substr(cut + 1, name.size() - cut - 4);
  const std::string_view stem = name.substr(0, cut);
  if (word == "meta" || word == "header") return stem;
  if (word.size() != digits_of_data_file || !to_number<unsigned>(word)) return {};
  return stem.ends_with("_data") ? stem.substr(0, stem.rfind('_')) : stem;
}

/// The master files among some files. They hold the frames of the files that are named after them.
class Masters {
 public:
  void add(const std::string& name) {
    if (has_ending(name, collection_endings)) names_.insert(name);
  }

  /// The master that holds a file's frames; empty if there is none.
  [[nodiscard]] std::string of(const std::string& name) const {
    if (names_.empty()) return {};
    if (const auto data = sls::parse_data_name(name); data && names_.contains(data->master))
      return data->master;
    const bool is_nexus = name.ends_with(".nxs");
    const std::string stem(is_nexus ? std::string_view(name).substr(0, name.rfind('.'))
                                    : collection_of_part(name));
    for (const std::string& master : {stem + std::string(master_ending), stem + ".nxs"}) {
      if (master != name && names_.contains(master)) return master;
    }
    return {};
  }

 private:
  std::set<std::string> names_;
};

/// A shell's x_* gives a master file together with its data files.
void remove_parts_of_masters(FileList& files, std::vector<std::string>& warnings) {
  Masters masters;
  for (std::size_t i = 0; i < files.size(); ++i) masters.add(files[i].file);
  std::set<std::string> told;
  files.remove_if([&](std::size_t index) {
    const std::string file = files[index].file;
    const std::string master = masters.of(file);
    if (!master.empty() && told.insert(master).second)
      warnings.push_back(fmt::format(
          "{} and the files like it belong to {}, so their frames are read once, through that",
          file, master));
    return !master.empty();
  });
}

/// A few files are named twice where inputs overlap, and those count once. A list that is mostly
/// repeats has been put together on purpose, so it stays as it is.
FileList in_order(const FileList& given, std::vector<std::string>& warnings) {
  FileList files = given;
  files.put_in_order();
  std::string repeated;
  files.remove_if([&](std::size_t index) {
    if (repeated.empty() && files.repeats_last(index)) repeated = files[index].file;
    return files.repeats_last(index);
  });
  const bool is_on_purpose = 2 * files.size() <= given.size();
  // Nobody names a lone file several times by mistake.
  if (!repeated.empty() && files.size() > 1)
    warnings.push_back(fmt::format("{} is among the inputs more than once, and is read {}",
                                   repeated, is_on_purpose ? "each time" : "once"));
  return is_on_purpose ? given : files;
}

}  // namespace

FileContent content_of(const std::string& file, const Stack* stack) {
  if (stack == nullptr || !stack->first_image()) return FileContent::lone_frame;
  return has_ending(file, collection_endings) || stack->planned() ? FileContent::collection
                                                                  : FileContent::part_of_collection;
}

FolderContents::FolderContents(std::string folder, std::span<const std::string> not_frames)
    : folder_(std::move(folder)),
      left_out_(not_frames.begin(), not_frames.end()),
      kinds_(kinds_of_frame_file().size()) {
  std::vector<std::pair<std::string, std::size_t>> hdf5_files;
  Masters masters;
  const auto count = [&](const std::string& name, std::size_t index) {
    Kind& kind = kinds_[index];
    if (kind.files++ == 0 || name < kind.first) kind.first = name;
    if (has_image_number(name)) ++kind.numbered;
    if (name.find("_data_") != std::string::npos && !collection_of_part(name).empty())
      ++kind.data_files;
  };
  for_each_candidate_in(folder_, not_frames, [&](const std::string& name) {
    const FileKinds& all = kinds_of_frame_file();
    const auto kind =
        std::ranges::find_if(all, [&](const auto& endings) { return has_ending(name, endings); });
    if (kind == all.end()) return;
    if (is_xds_table(name)) {
      left_out_.push_back(folder_ + name);
    } else if (has_ending(name, hdf5_endings)) {
      masters.add(name);
      hdf5_files.emplace_back(name, kind - all.begin());
    } else {
      count(name, kind - all.begin());
    }
  });
  for (const auto& [name, kind] : hdf5_files) {
    if (masters.of(name).empty()) count(name, kind);
  }
}

bool FolderContents::is_run(std::size_t kind) const {
  return kinds_[kind].numbered > 1 || has_ending(kinds_[kind].first, collection_endings);
}

std::size_t FolderContents::best_kind() const {
  std::optional<std::size_t> first;
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    if (kinds_[kind].files == 0) continue;
    if (!first) first = kind;
    // A single numbered file of a later kind is too little to displace an earlier kind.
    if (is_run(kind) || (kind == first && kinds_[kind].numbered > 0)) return kind;
  }
  if (first) return *first;
  std::vector<std::string_view> sought;
  for (const auto& endings : kinds_of_frame_file()) sought.push_back(endings.front());
  std::ranges::stable_partition(sought, [](std::string_view end) { return end.starts_with('.'); });
  fail("{}: the folder holds no {} file", folder_, fmt::join(sought, ", "));
}

bool FolderContents::is_doubtful(std::size_t kind) const {
  const Kind& held = kinds_[kind];
  return has_ending(held.first, hdf5_endings) ? held.data_files > 0 : held.numbered == 0;
}

void FolderContents::add_to(FileList& files, std::size_t kind,
                            std::vector<std::string>& warnings) const {
  files.add_folder(folder_, left_out_, {kinds_of_frame_file()[kind]});
  for (std::size_t other = 0; other < kinds_.size(); ++other) {
    const Kind& held = kinds_[other];
    if (other == kind || held.files == 0) continue;
    if (other > kind && !is_run(other) && !holds_one_frame(held.first)) continue;
    warnings.push_back(fmt::format(
        "the folder is read for files like {}, so {}{} is left out; name it as an input to read it",
        kinds_[kind].first, folder_ + held.first,
        held.files > 1 ? fmt::format(", with {} more of its kind,", held.files - 1) : ""));
  }
}

FileList list_frame_files(std::span<const std::string> inputs,
                          std::span<const std::string> not_frames,
                          std::vector<std::string>& warnings) {
  FileList files;
  for (const std::string& input : inputs) {
    if (const std::string folder = folder_named(input); !folder.empty()) {
      const FolderContents contents(folder, not_frames);
      contents.add_to(files, contents.best_kind(), warnings);
    } else {
      files.add_input(input);
    }
  }
  if (inputs.size() > 1) {
    files = in_order(files, warnings);
    remove_parts_of_masters(files, warnings);
  }
  return files;
}

}  // namespace braggart
