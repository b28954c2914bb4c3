#include "write/writers.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"

namespace braggart {

std::unique_ptr<Sink> open_writer(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  if (name.ends_with(".csv")) return open_spot_csv(path);
  if (name.ends_with(".jsonl")) return open_frame_jsonl(path);
  fail<SettingError>("{}: an output's name must end in .csv (spots) or .jsonl (frames)",
                     path.string());
}

}  // namespace braggart
