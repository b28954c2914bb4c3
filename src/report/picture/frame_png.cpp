#include "base/fail.hpp"
#include "base/text.hpp"
#include "braggart/writers.hpp"
#include "geometry/detector.hpp"
#include "io/output_file.hpp"
#include "report/picture/assembly.hpp"
#include "report/picture/frame_picture.hpp"
#include "report/picture/pen.hpp"
#include "report/picture/rings.hpp"

namespace braggart {
namespace {

/// By Rejection.
constexpr std::array<std::string_view, 5> rejection_letters{"S", "L", "C", "W", "I"};

/// The part of a frame's picture that is asked for, with marks that are drawn after the zoom.
class Canvas {
 public:
  Canvas(const Picture& whole, const Detector& detector, const PictureOptions& options)
      : detector_(detector),
        assembly_(detector),
        part_(part_of(whole.shape, options)),
        zoom_(options.zoom),
        picture_(whole.cropped(part_, zoom_)),
        line_(1 + picture_.shape.width / 1400) {}

  /// A box that stands clear of the spot, and still shows when the whole picture is on a screen.
  void mark(int panel, const Rect& spot, Ink ink, std::string_view label = "") {
    const Rect bounds = assembly_.bounds(panel, spot);
    const int margin = 2 + 2 * line_;
    const Rect box{(bounds.x0 - part_.x0) * zoom_ - margin, (bounds.y0 - part_.y0) * zoom_ - margin,
                   (bounds.x1 - part_.x0) * zoom_ + margin,
                   (bounds.y1 - part_.y0) * zoom_ + margin};
    const Pen pen{picture_, ink, line_};
    pen.outline(box);
    pen.write(label, box.x1 + line_, box.y0);
  }

  /// The label goes at the ring's highest point that has room for it.
  void draw_ring(double d) {
    const Pen pen{picture_, ring_ink, line_};
    const std::string label = fmt::format("{:.3g} A", d);
    const Shape size = pen.size_of_text(label);
    std::optional<Vec2> highest;
    for (std::vector<Vec2>& line : trace_ring(detector_, d)) {
      for (Vec2& point : line) {
        point = {(point.x - part_.x0) * zoom_, (point.y - part_.y0) * zoom_};
        if (&point != line.data()) pen.line(*(&point - 1), point);
        const bool has_room = point.x >= 0 && point.x + size.width < picture_.shape.width &&
                              point.y >= 0 && point.y + 2 * size.height < picture_.shape.height;
        if (has_room && (!highest || point.y < highest->y)) highest = point;
      }
    }
    if (highest)
      pen.write(label, static_cast<int>(highest->x),
                static_cast<int>(highest->y) + size.height / 2);
  }

  [[nodiscard]] std::string png() const { return picture_.png(); }

 private:
  /// A crop may reach beyond the picture.
  static Rect part_of(Shape whole, const PictureOptions& options) {
    const Rect crop = options.crop.value_or(Rect{0, 0, whole.width, whole.height});
    const Rect part{std::max(crop.x0, 0), std::max(crop.y0, 0), std::min(crop.x1, whole.width),
                    std::min(crop.y1, whole.height)};
    if (part.x0 >= part.x1 || part.y0 >= part.y1)
      fail<SettingError>("{} lies outside the picture, which is {} x {}", option("crop"),
                         whole.width, whole.height);
    const double pixels = static_cast<double>(part.shape().pixels()) * options.zoom * options.zoom;
    if (options.zoom < 1 || (options.zoom > 1 && pixels > max_frame_pixels))
      fail<SettingError>(
          "{} {} would give a picture of {:.0f} pixels, and the limit is 2^28; see {}",
          option("zoom"), options.zoom, pixels, option("crop"));
    return part;
  }

  const Detector& detector_;
  Assembly assembly_;
  Rect part_;
  int zoom_;
  Picture picture_;
  int line_;
};

class FramePng final : public Sink {
 public:
  FramePng(const std::filesystem::path& path, PictureOptions options)
      : file_(path), options_(std::move(options)) {}

  [[nodiscard]] Needs needs() const override { return {.rejected_spots = options_.marks_rejected}; }
  [[nodiscard]] bool wants_data(const FrameRecord& record) const override {
    return record.frame == 0;
  }
  void on_start(const RunStart& start) override { settings_ = start.settings; }

  void on_frame(const FrameRecord& record) override {
    if (record.frame > 0) return;
    if (!record.data) fail("{}: {}", record.name.file, record.error);
    const Detector& detector = *record.header.detector;
    if ((options_.has_rings || !options_.rings.empty()) && !has_geometry(detector))
      fail<SettingError>("rings of resolution need {}", missing_geometry(detector));
    Canvas canvas(draw_frame(record, settings_).picture, detector, options_);
    if (options_.has_rings) {
      for (const double d : round_resolutions(detector)) canvas.draw_ring(d);
    }
    for (const double d : options_.rings) {
      if (trace_ring(detector, d).empty())
        fail<SettingError>("no part of the ring at {} Angstrom lies on the detector", d);
      canvas.draw_ring(d);
    }
    for (const auto& [box, panel, reason] : record.rejected_spots)
      canvas.mark(panel, box, rejected_ink, rejection_letters.at(static_cast<std::size_t>(reason)));
    for (const Spot& spot : record.kept_spots)
      canvas.mark(spot.panel, {spot.begin.x, spot.begin.y, spot.end.x, spot.end.y}, marker_ink);
    file_.write(canvas.png());
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override { file_.commit(); }

 private:
  ReplacingFile file_;
  PictureOptions options_;
  Settings settings_;
};

}  // namespace

std::unique_ptr<Sink> open_picture_writer(const std::filesystem::path& path,
                                          const PictureOptions& options) {
  if (!lower_case(path.string()).ends_with(".png"))
    fail<SettingError>("{}: a picture's name must end in .png", path.string());
  return std::make_unique<FramePng>(path, options);
}

}  // namespace braggart
