// The files that count clusters by position, by time of flight, or by both.

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/tiff/writer.hpp"
#include "hits/outputs/count_stack.hpp"
#include "hits/outputs/flight_spectrum.hpp"
#include "hits/outputs/names.hpp"
#include "io/file_list.hpp"
#include "options/cluster.hpp"

namespace braggart {
namespace {

CountStack stack_for(ImageBins bins, const ClusterRunStart& start, int pages) {
  options::check_values({options::image_options(bins)});
  return {bins.sensor ? bins.sensor : start.facts.sensor, max_frame_side, bins.subpixels, pages};
}

/// The rows were written by other cores, or by a GPU, so they are asked for ahead of their use.
template <class Function>
void for_each_row(std::span<const Cluster> clusters, const Function& function) {
  constexpr std::size_t ahead = 24;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    const Cluster& later = clusters[std::min(i + ahead, clusters.size() - 1)];
    __builtin_prefetch(&later.x);
    __builtin_prefetch(&later.time_of_flight);
    function(clusters[i]);
  }
}

void warn_of(const std::string& loss, const std::filesystem::path& path,
             const ClusterRunStart& start) {
  if (!loss.empty()) start.warn(fmt::format("{}: {}", path.string(), loss));
}

/// A chip keeps its place in the image, even if one before it has no clusters.
void complete(CountStack& stack, const std::filesystem::path& path, const ClusterRunStart& start) {
  if (start.facts.sensor) stack.add_absent_chips();
  if (stack.outside() > 0)
    warn_of(fmt::format("{} of the clusters lie outside the image", stack.outside()), path, start);
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): a run calls on_start() first
class ImageWriter final : public ClusterSink {
 public:
  ImageWriter(const std::filesystem::path& path, const ImageBins& bins)
      : file_(path), bins_(bins) {}

  void on_start(const ClusterRunStart& start) override {
    start_ = start;
    image_.emplace(stack_for(bins_, start, 1));
  }

  void on_clusters(std::span<const Cluster> clusters) override {
    for_each_row(clusters, [&](const Cluster& row) { image_->add(row.module, 0, row.x, row.y); });
  }

  void on_summary(const ClusterSummary& /*summary*/) override {
    complete(*image_, file_.path(), start_);
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override {
    tiff::write_counts(file_, image_->shape(), 1, [&](int page) { return image_->page(page); });
    file_.commit();
  }

 private:
  ReplacingFile file_;
  ImageBins bins_;
  ClusterRunStart start_;
  std::optional<CountStack> image_;
};

class SpectrumWriter final : public ClusterSink {
 public:
  SpectrumWriter(const std::filesystem::path& path, const FlightBins& bins)
      : file_(path), bins_(bins) {}

  [[nodiscard]] bool needs_times_of_flight() const override { return true; }

  void on_start(const ClusterRunStart& start) override {
    start_ = start;
    spectrum_.emplace(bins_, start.facts);
  }

  void on_clusters(std::span<const Cluster> clusters) override {
    for_each_row(clusters, [&](const Cluster& row) { spectrum_->add(row.time_of_flight); });
  }

  void on_summary(const ClusterSummary& /*summary*/) override {
    warn_of(spectrum_->describe_losses(), file_.path(), start_);
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override {
    file_.write(ends_in(file_.path(), {".csv"}) ? spectrum_->csv() : spectrum_->shutter_times());
    file_.commit();
  }

 private:
  ReplacingFile file_;
  FlightBins bins_;
  ClusterRunStart start_;
  std::optional<FlightSpectrum> spectrum_;
};

class StackWriter final : public ClusterSink {
 public:
  StackWriter(std::filesystem::path path, const ImageBins& image, const FlightBins& flights)
      : path_(std::move(path)), image_(image), flights_(flights), times_(spectrum_beside(path_)) {
    if (page_name(0) == path_) whole_.emplace(path_);
  }

  [[nodiscard]] bool needs_times_of_flight() const override { return true; }

  void on_start(const ClusterRunStart& start) override {
    start_ = start;
    spectrum_.emplace(flights_, start.facts);
    if (!image_.sensor && !start.facts.sensor)
      fail<SettingError>("the input does not state its sensor's size, so {} needs {}",
                         option("stack"), option("image_size"));
    stack_.emplace(stack_for(image_, start, flights_.count));
    if (whole_) return;
    for (const std::filesystem::path& page : files()) check_replaceable(page);
    if (std::filesystem::exists(page_name(flights_.count)))
      fail<SettingError>(
          "{} is left from a longer stack, and would pass for a part of this one; remove "
          "that stack, or choose another name",
          page_name(flights_.count).string());
  }

  void on_clusters(std::span<const Cluster> clusters) override {
    for_each_row(clusters, [&](const Cluster& row) {
      if (const int bin = spectrum_->add(row.time_of_flight); bin >= 0)
        stack_->add(row.module, bin, row.x, row.y);
    });
  }

  void on_summary(const ClusterSummary& /*summary*/) override {
    warn_of(spectrum_->describe_losses(), path_, start_);
    complete(*stack_, path_, start_);
  }

  [[nodiscard]] bool fails_alone() const override { return true; }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override {
    std::vector<std::filesystem::path> names{times_.path()};
    for (int page = 0; page < (whole_ ? 1 : flights_.count); ++page)
      names.push_back(page_name(page));
    return names;
  }

  void finish() override {
    if (whole_) {
      write(*whole_, 0, flights_.count);
    } else {
      for (int page = 0; page < flights_.count; ++page) {
        ReplacingFile file(page_name(page));
        write(file, page, 1);
      }
    }
    times_.write(spectrum_->shutter_times());
    times_.commit();
  }

 private:
  [[nodiscard]] std::filesystem::path page_name(int page) const {
    return fill_template(path_, page);
  }

  void write(ReplacingFile& file, int first, int pages) {
    tiff::write_counts(file, stack_->shape(), pages,
                       [&](int page) { return stack_->page(first + page); });
    file.commit();
  }

  std::filesystem::path path_;
  ImageBins image_;
  FlightBins flights_;
  ReplacingFile times_;
  std::optional<ReplacingFile> whole_;  ///< Unless each page has a file of its own.
  ClusterRunStart start_;
  std::optional<FlightSpectrum> spectrum_;
  std::optional<CountStack> stack_;
};
// NOLINTEND(bugprone-unchecked-optional-access)

void demand_tiff(const std::filesystem::path& path) {
  if (!is_tiff_name(path))
    fail<SettingError>("{}: an image's name must end in .tif", path.string());
}

}  // namespace

std::unique_ptr<ClusterSink> open_image_writer(const std::filesystem::path& path,
                                               const ImageBins& bins) {
  demand_tiff(path);
  return std::make_unique<ImageWriter>(path, bins);
}

std::unique_ptr<ClusterSink> open_spectrum_writer(const std::filesystem::path& path,
                                                  const FlightBins& bins) {
  if (!ends_in(path, {".csv", ".txt"}))
    fail<SettingError>("{}: a spectrum's name must end in .csv or .txt", path.string());
  return std::make_unique<SpectrumWriter>(path, bins);
}

std::unique_ptr<ClusterSink> open_stack_writer(const std::filesystem::path& path,
                                               const ImageBins& image, const FlightBins& flights) {
  demand_tiff(path);
  return std::make_unique<StackWriter>(path, image, flights);
}

}  // namespace braggart
