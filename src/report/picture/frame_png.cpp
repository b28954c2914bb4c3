#include "base/fail.hpp"
#include "base/text.hpp"
#include "braggart/writers.hpp"
#include "io/output_file.hpp"
#include "report/picture/assembly.hpp"
#include "report/picture/frame_picture.hpp"

namespace braggart {
namespace {

/// A box that stands clear of the spot, and still shows when the whole frame is on a screen.
void mark(const Rect& spot, Picture& picture) {
  const int line = 1 + picture.shape.width / 1400;
  const int margin = 2 + 2 * line;
  const int x0 = spot.x0 - margin;
  const int y0 = spot.y0 - margin;
  const int x1 = spot.x1 + margin;
  const int y1 = spot.y1 + margin;
  for (const Rect side : {Rect{x0, y0, x1, y0 + line}, Rect{x0, y1 - line, x1, y1},
                          Rect{x0, y0, x0 + line, y1}, Rect{x1 - line, y0, x1, y1}})
    picture.fill(side, marker_ink);
}

class FramePng final : public Sink {
 public:
  explicit FramePng(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] bool wants_data(const FrameRecord& record) const override {
    return record.frame == 0;
  }
  void on_start(const RunStart& start) override { settings_ = start.settings; }

  void on_frame(const FrameRecord& record) override {
    if (record.frame > 0) return;
    if (!record.data) fail("{}: {}", record.name.file, record.error);
    Picture picture = draw_frame(record, settings_).picture;
    const Assembly assembly(*record.header.detector);
    for (const Spot& spot : record.kept_spots)
      mark(assembly.bounds(spot.panel, {spot.begin.x, spot.begin.y, spot.end.x, spot.end.y}),
           picture);
    file_.write(picture.png());
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override { file_.commit(); }

 private:
  ReplacingFile file_;
  Settings settings_;
};

}  // namespace

std::unique_ptr<Sink> open_picture_writer(const std::filesystem::path& path) {
  if (!lower_case(path.string()).ends_with(".png"))
    fail<SettingError>("{}: a picture's name must end in .png", path.string());
  return std::make_unique<FramePng>(path);
}

}  // namespace braggart
