#include <fmt/ranges.h>

#include "braggart/sink.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "write/npy.hpp"
#include "write/output_file.hpp"

namespace braggart {
namespace {

/// On fewer, a Bragg spot of a sweep is often strong on most.
constexpr std::size_t least_frames = 10;

class HotMask final : public Sink {
 public:
  explicit HotMask(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] Needs needs() const override { return {.strong_runs = true}; }
  void on_start(const RunStart& start) override { warn_ = start.warn; }

  void on_frame(const FrameRecord& record) override {
    if (!record.error.empty()) return;
    if (frames_++ == 0) {
      shape_ = record.header.detector->shape;
      counts_.resize(shape_.pixels());
    }
    if (record.header.detector->shape != shape_)
      fail("{}: a mask is for frames of one size, and that of {} differs", file_.path().string(),
           record.name.file);
    for (const Rect& run : record.strong_runs) {
      for (int x = run.x0; x < run.x1; ++x)
        ++counts_[static_cast<std::size_t>(run.y0) * shape_.width + x];
    }
  }

  void finish() override {
    constexpr std::size_t most_listed = 10;
    std::string masked(counts_.size(), '\0');
    std::vector<std::string> listed;
    std::size_t hot = 0;
    for (std::size_t i = 0; frames_ >= least_frames && i < counts_.size(); ++i) {
      if (counts_[i] <= frames_ / 2) continue;
      masked[i] = 1;
      if (++hot <= most_listed)
        listed.push_back(
            fmt::format("({}, {}) on {}", i % shape_.width, i / shape_.width, counts_[i]));
    }
    const std::string name = file_.path().string();
    if (frames_ < least_frames) {
      warn_(fmt::format(
          "{} masks nothing: it takes {} frames to tell hot pixels from spots, and there are {}",
          name, least_frames, frames_));
    } else if (hot > 0) {
      warn_(fmt::format(
          "{} pixels are strong on most of the {} frames: {}{}. --mask {} leaves them out", hot,
          frames_, fmt::join(listed, ", "), hot > most_listed ? " and more" : "", name));
    }
    file_.write(npy_header("|u1", fmt::format("{}, {}", shape_.height, shape_.width)));
    file_.write(masked);
    file_.commit();
  }

 private:
  ReplacingFile file_;
  std::function<void(const std::string&)> warn_;
  Shape shape_;
  std::size_t frames_ = 0;
  std::vector<std::uint32_t> counts_;
};

}  // namespace

std::unique_ptr<Sink> open_hot_mask_writer(const std::filesystem::path& path) {
  if (!lower_case(path.string()).ends_with(".npy"))
    fail<SettingError>("--write-hot-mask writes a NumPy array, so {} must end in .npy",
                       path.string());
  return std::make_unique<HotMask>(path);
}

}  // namespace braggart
