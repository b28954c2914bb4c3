// The hot pixels, as a table that serves as a mask.

#include "base/fail.hpp"
#include "base/text.hpp"
#include "braggart/hit_files.hpp"
#include "io/output_file.hpp"

namespace braggart {
namespace {

class HotPixelListWriter final : public ClusterSink {
 public:
  explicit HotPixelListWriter(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] bool needs_hot_pixels() const override { return true; }

  void on_start(const ClusterRunStart& start) override {
    warn_ = start.warn;
    if (start.input.timepix.layout == ChipLayout::separate)
      module_name_ = start.is_timepix ? "chip," : "module,";
  }

  void on_hot_pixels(std::span<const HotPixel> pixels) override {
    if (pixels.empty())
      warn_(
          fmt::format("{} is empty, since no pixel makes 30 times the clusters of those around "
                      "it. A short run may have too few hits to tell",
                      file_.path().string()));
    std::string text = module_name_ + "x,y,share\n";
    for (const HotPixel& pixel : pixels) {
      if (!module_name_.empty()) text += fmt::format("{},", pixel.module);
      text += fmt::format("{},{},{:.6f}\n", pixel.x, pixel.y, pixel.share);
    }
    file_.write(text);
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }
  void finish() override { file_.commit(); }

 private:
  ReplacingFile file_;
  std::function<void(const std::string&)> warn_;
  std::string module_name_;  ///< Empty for a quad, which is one module.
};

}  // namespace

std::unique_ptr<ClusterSink> open_hot_pixel_writer(const std::filesystem::path& path) {
  if (!lower_case(path.string()).ends_with(".csv"))
    fail<SettingError>("{} writes a table, so {} must end in .csv", option("write_hot_mask"),
                       path.string());
  return std::make_unique<HotPixelListWriter>(path);
}

}  // namespace braggart
