#include "base/fail.hpp"
#include "base/text.hpp"
#include "braggart/hit_files.hpp"
#include "formats/npy/header.hpp"
#include "io/output_file.hpp"

namespace braggart {
namespace {

class LabelWriter final : public ClusterSink {
 public:
  explicit LabelWriter(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] bool needs_hits() const override { return true; }

  void on_hits(std::span<const Hit> hits) override {
    std::vector<std::int32_t> labels;
    labels.reserve(hits.size());
    for (const Hit& hit : hits) {
      if (hit.label > INT32_MAX)
        fail("{}: 32 bits cannot number so many clusters; use {}", file_.path().string(),
             option("hits"));
      labels.push_back(static_cast<std::int32_t>(hit.label));
    }
    labels_.write({reinterpret_cast<const char*>(labels.data()), std::span(labels).size_bytes()});
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override {
    file_.write(npy_header("<i4", fmt::format("{},", labels_.size() / sizeof(std::int32_t))));
    labels_.move_to(file_);
    file_.commit();
  }

 private:
  ReplacingFile file_;
  ScratchFile labels_{file_};
};

}  // namespace

std::unique_ptr<ClusterSink> open_label_writer(const std::filesystem::path& path) {
  if (!lower_case(path.string()).ends_with(".npy"))
    fail<SettingError>("{} writes a NumPy array, so {} must end in .npy", option("labels"),
                       path.string());
  return std::make_unique<LabelWriter>(path);
}

}  // namespace braggart
