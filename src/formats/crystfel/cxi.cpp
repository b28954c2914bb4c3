// A CXI file for CrystFEL: a row of peaks and an image for every frame. CrystFEL takes each frame
// by itself, so the peaks are those of the per-frame records, whether or not the run joins frames.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "formats/crystfel/cxi_frames.hpp"
#include "formats/crystfel/cxi_masks.hpp"
#include "formats/crystfel/geometry.hpp"
#include "formats/frame_columns.hpp"
#include "formats/settings_json.hpp"
#include "formats/spot_blocks.hpp"
#include "formats/writers.hpp"
#include "geometry/detector.hpp"
#include "io/hdf5/row_arrays.hpp"

namespace braggart {
namespace {

namespace fs = std::filesystem;

/// x, y and intensity.
using Peaks = hdf5::RowArrays<3>::Row;

/// `unit` is the file's values in one of the run's counts.
Peaks peaks_of(const FrameRecord& record, double unit) {
  Peaks peaks;
  if (record.kept_spots.empty()) return peaks;
  const SpotFigures figures(*record.header.detector);
  for (const Spot& spot : record.kept_spots) {
    // CrystFEL adds the half pixel back, and measures in the image's own counts.
    const Vec3 centre = figures.in_frame(spot, centroid(spot));
    peaks.push_back(
        {static_cast<float>(centre.x - 0.5), static_cast<float>(centre.y - 0.5),
         static_cast<float>(
             unit * figures.in_counts(spot, static_cast<double>(spot.sum) - spot.background))});
  }
  return peaks;
}

std::string in_results(std::string_view name) {
  return fmt::format("{}/{}", cxi::peaks_path, name);
}

bool may_replace(const fs::path& geometry) {
  std::ifstream file(geometry);
  std::string first;
  return !std::getline(file, first) || first + '\n' == cxi::geometry_heading;
}

hdf5::Output& with_groups(hdf5::Output& output) {
  constexpr std::int32_t cxi_version = 150;
  output.add_scalar("/cxi_version", cxi_version);
  for (const char* group : {"/entry_1", "/entry_1/data_1", cxi::peaks_path})
    output.add_group(group);
  return output;
}

/// The parts of the file that depend on the run's settings.
struct RunParts {
  RunParts(const hdf5::Output& output, const Settings& settings, bool copies_all)
      : packer(settings.raw_maps, copies_all),
        masks(output, settings),
        records(output, cxi::peaks_path, settings.indexing.has_value()) {}

  cxi::Packer packer;
  cxi::Masks masks;
  hdf5::FrameColumns records;
};

class Cxi final : public Sink {
 public:
  Cxi(const fs::path& path, const WriterOptions& options)
      : hits_only_(options.hits_only), copies_all_(options.copy_frames), output_(path) {}

  [[nodiscard]] Needs needs() const override { return {.kept_spots = true, .metrics = true}; }
  [[nodiscard]] bool wants_data(const FrameRecord& record) const override {
    return (record.hit || !hits_only_) &&
           (parts_->packer.needs_data(record) || record.header.has_own_mask);
  }
  void on_start(const RunStart& start) override {
    run_ = start;
    parts_ = std::make_unique<RunParts>(output_, start.settings, copies_all_);
  }

  void on_frame(const FrameRecord& record) override {
    if (!first_ && record.error.empty())
      first_ = {.header = record.header, .pixel_type = parts_->packer.type_of(record)};
    if (hits_only_ && !record.hit) return;
    jobs_.push([this, record = record]() mutable {
      const bool is_sound = record.error.empty();
      std::optional<cxi::PackedFrame> packed =
          is_sound ? parts_->packer.pack(record) : std::nullopt;
      cxi::Masks::Packed mask = is_sound ? parts_->masks.pack(record) : nullptr;
      Peaks peaks = peaks_of(
          record, record.pixel_type == PixelType::float32 ? run_.source.counts_per_photon : 1);
      return [this, record = std::move(record), packed = std::move(packed), mask = std::move(mask),
              peaks = std::move(peaks)]() mutable {
        frames_.add(record, record.error.empty() ? parts_->packer.type_of(record) : PixelType(),
                    packed);
        parts_->masks.add(std::move(mask));
        has_one_detector_ &= geometries_.add(record.header.detector);
        peak_counts_.add(static_cast<std::int32_t>(peaks.size()));
        peaks_.add(std::move(peaks));
        parts_->records.add(record);
      };
    });
  }

  [[nodiscard]] std::vector<fs::path> files() const override {
    if (!may_replace(geometry_path())) return {output_.path()};
    return {output_.path(), geometry_path()};
  }

  void on_cut_short(const std::string& message) override {
    jobs_.drain();
    output_.mark_as_part(message);
  }

  void finish() override {
    jobs_.drain();
    if (!frames_.close()) {
      run_.warn(fmt::format("no frame is a hit, so {} has no images", output_.path().string()));
      if (first_) {
        const Shape shape = first_->header.detector->shape;
        std::ignore = cxi::add_stack(output_, cxi::frames_path, shape, first_->pixel_type,
                                     {.chunk_rows = shape.height, .chunk_columns = shape.width});
      }
    }
    if (!has_one_detector_)
      run_.warn("the panels change from frame to frame, and the .geom file has those of the first");
    // A file without rows still describes the detector.
    if (first_ && !geometries_.first()) {
      geometries_.add(first_->header.detector);
      first_->header.has_own_mask = false;
      parts_->masks.add(parts_->masks.pack(*first_));
    }
    peaks_.close();
    peak_counts_.close();
    parts_->records.close();
    parts_->masks.close();
    geometries_.close();
    if (first_)
      output_.add_scalar(in_results("settings"),
                         settings_json(run_, *first_->header.detector, {.hits = true}).c_str());
    output_.commit();
    if (first_) write_geometry(first_->pixel_type);
  }

 private:
  [[nodiscard]] fs::path geometry_path() const {
    return fs::path(output_.path()).replace_extension(".geom");
  }

  void write_geometry(PixelType type) const {
    const fs::path path = geometry_path();
    if (!has_geometry(*geometries_.first())) {
      run_.warn(fmt::format("{} is not written, as it needs {}", path.string(),
                            missing_geometry(*geometries_.first())));
    } else if (!may_replace(path)) {
      run_.warn(
          fmt::format("{} is not braggart's, and is left as it is, so {} has no geometry; give "
                      "that another name",
                      path.string(), output_.path().string()));
    } else {
      ReplacingFile file(path);
      file.write(geometries_.text(run_, type));
      file.commit();
    }
  }

  bool hits_only_;
  bool copies_all_;
  hdf5::Output output_;
  cxi::Geometries geometries_{with_groups(output_)};
  cxi::Frames frames_{output_};
  hdf5::RowArrays<3> peaks_{
      output_,
      {in_results("peakXPosRaw"), in_results("peakYPosRaw"), in_results("peakTotalIntensity")}};
  hdf5::Column<std::int32_t> peak_counts_{output_, in_results("nPeaks")};
  RunStart run_;
  std::unique_ptr<RunParts> parts_ =
      std::make_unique<RunParts>(output_, run_.settings, copies_all_);
  std::optional<FrameRecord>
      first_;  ///< The first frame that could be used, with its type in the file.
  bool has_one_detector_ = true;
  OrderedJobs jobs_{std::clamp(std::thread::hardware_concurrency(), 2U, 16U)};  // packing is slow
};

}  // namespace

std::unique_ptr<Sink> open_cxi(const fs::path& path, const WriterOptions& options) {
  return std::make_unique<Cxi>(path, options);
}

}  // namespace braggart
