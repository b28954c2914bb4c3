// Our own file of results. docs/outputs.md describes it.

#include "write/frame_columns.hpp"
#include "write/settings_json.hpp"
#include "write/spot_table.hpp"
#include "write/writers.hpp"

namespace braggart {
namespace {

/// Goes up when a reader of the last version would misread the file. New columns do not change it.
constexpr std::int32_t format_version = 1;

/// The figures of a spot that take time.
struct Derived {
  Vec3 centre;
  double intensity = 0;
  double resolution = 0;
  std::size_t frame = 0;
};

class SpotColumns {
 public:
  explicit SpotColumns(const hdf5::Output& output) {
    for (const char* name : {"x", "y", "z", "intensity", "d"})
      reals_.emplace_back(output, std::string("/spots/") + name);
    for (const char* name : {"z0", "z1", "sweep", "frame"})
      longs_.emplace_back(output, std::string("/spots/") + name);
    for (const char* name : {"x0", "x1", "y0", "y1", "panel", "flags"})
      ints_.emplace_back(output, std::string("/spots/") + name);
    longs_.emplace_back(output, "/spots/pixels");
  }

  void add(const Spot& spot, const Derived& derived, std::size_t sweep) {
    add_to(reals_, {derived.centre.x, derived.centre.y, derived.centre.z, derived.intensity,
                    derived.resolution});
    add_to(longs_, {spot.begin.z, spot.end.z, static_cast<std::int64_t>(sweep),
                    static_cast<std::int64_t>(derived.frame), spot.pixels});
    add_to(ints_, {spot.begin.x, spot.end.x, spot.begin.y, spot.end.y, spot.panel, flags_of(spot)});
  }

  void close() {
    for (auto& column : reals_) column.close();
    for (auto& column : longs_) column.close();
    for (auto& column : ints_) column.close();
  }

 private:
  template <class Value>
  static void add_to(std::vector<hdf5::Column<Value>>& columns, std::initializer_list<Value> row) {
    for (auto column = columns.begin(); const Value value : row) (column++)->add(value);
  }

  std::vector<hdf5::Column<double>> reals_;
  std::vector<hdf5::Column<std::int64_t>> longs_;
  std::vector<hdf5::Column<std::int32_t>> ints_;
};

class ResultsH5 final : public Sink {
 public:
  explicit ResultsH5(const std::filesystem::path& path) : output_(path) {
    output_.add_attribute("/", "format_version", format_version);
    for (const char* group : {"/spots", "/frames"}) output_.add_group(group);
  }

  void on_start(const RunStart& start) override { run_ = start; }
  void on_warning(const std::string& message) override { warnings_.push_back(message); }

  void on_frame(const FrameRecord& record) override {
    constexpr std::size_t block_frames = 256;
    if (!detector_) detector_ = record.header.detector;
    records_.push_back({.frame = record.frame,
                        .name = record.name,
                        .error = record.error,
                        .pixels = record.pixels,
                        .spots = record.spots});
    if (records_.size() == block_frames) send_block();
  }

  void on_spots(const std::shared_ptr<const SpotList>& list) override {
    if (blocks_.add(list)) send_block();
  }

  void finish() override {
    send_block();
    jobs_.drain();
    spots_.close();
    frames_.close();
    output_.add_scalar("/settings",
                       settings_json(run_, detector_ ? *detector_ : Detector()).c_str());
    hdf5::Column<std::string> warnings(output_, "/warnings");
    for (const std::string& warning : warnings_) warnings.add(warning);
    warnings.close();
    output_.commit();
  }

 private:
  void send_block() {
    jobs_.push([this, lists = blocks_.take(), records = std::exchange(records_, {})]() mutable {
      std::vector<Derived> derived;
      for (const auto& list : lists) {
        const SpotFigures figures(*list->detector);
        for (const Spot& spot : list->spots) {
          const Vec3 centre = centroid(spot);
          derived.push_back({centre, figures.intensity(spot.sum), figures.resolution(spot, centre),
                             frame_of(spot, *list)});
        }
      }
      return [this, lists = std::move(lists), records = std::move(records),
              derived = std::move(derived)] {
        for (const FrameRecord& record : records) frames_.add(record);
        for (auto next = derived.begin(); const auto& list : lists) {
          for (const Spot& spot : list->spots) spots_.add(spot, *next++, list->sweep);
        }
      };
    });
  }

  hdf5::Output output_;
  SpotColumns spots_{output_};
  hdf5::FrameColumns frames_{output_, "/frames"};
  RunStart run_;
  std::shared_ptr<const Detector> detector_;
  std::vector<std::string> warnings_;
  std::vector<FrameRecord> records_;
  SpotBlocks blocks_;
  OrderedJobs jobs_;
};

}  // namespace

std::unique_ptr<Sink> open_results_h5(const std::filesystem::path& path) {
  return std::make_unique<ResultsH5>(path);
}

}  // namespace braggart
