// A DIALS experiment list and its reflection table, without their images.

#include <map>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "files/stored/stored_run.hpp"
#include "formats/dials/expt_list.hpp"
#include "formats/dials/refl_reader.hpp"
#include "geometry/detector.hpp"
#include "io/file_list.hpp"
#include "io/input_file.hpp"

namespace braggart::stored {
namespace {

std::shared_ptr<const Detector> listed_detector(const expt::Images& images) {
  const expt::Model& model = *images.model;
  Detector detector = detector_of(model.calibration);
  detector.trusted_range = model.trusted_range;
  detector.gain = model.gain;
  detector.pedestal = model.pedestal;
  detector.polarization = model.polarization;
  if (images.is_shifted) withhold_geometry(detector, std::string(expt::shift_fault));
  return std::make_shared<Detector>(std::move(detector));
}

/// Returns the stills or the sweep that the images make.
std::vector<std::size_t> add_images(const expt::Images& images,
                                    const std::shared_ptr<const Detector>& detector, Run& run) {
  const std::int64_t first = images.first.value_or(image_number_of(images.path));
  const auto [start, width] = images.oscillation;
  std::vector<std::size_t> sweeps;
  for (std::int64_t i = 0; std::cmp_less(i, images.count); ++i) {
    const bool starts_sweep = i == 0 || width == 0;
    if (starts_sweep) sweeps.push_back(run.sweeps.size());
    run.add_frame(
        {.name = {.file = images.is_template ? fill_template(images.path, first + i) : images.path,
                  .image = first + i,
                  .series = static_cast<std::size_t>(images.experiment->id)},
         .header = {.format = "DIALS list",
                    .experiment = images.experiment,
                    .detector = detector,
                    .oscillation = {start + static_cast<double>(i) * width, width},
                    .goniometer = images.goniometer},
         .pixels = {.valid = -1, .saturated = -1, .strong = -1}},
        starts_sweep);
  }
  return sweeps;
}

/// Finds the experiment of each spot: by the table's identifiers, as DIALS does, or else by place.
class Owners {
 public:
  Owners(const refl::Table& table, const std::vector<ListedRun::Entry>& experiments)
      : experiments_(experiments) {
    std::map<std::string_view, const ListedRun::Entry*> by_identifier;
    for (const ListedRun::Entry& entry : experiments) {
      if (!entry.identifier.empty()) by_identifier[entry.identifier] = &entry;
      if (image_sets_.empty() || image_sets_.back()->sweeps != entry.sweeps)
        image_sets_.push_back(&entry);
    }
    for (const auto& [id, identifier] : table.identifiers) {
      if (by_identifier.empty() || identifier.empty()) continue;
      if (!by_identifier.contains(identifier)) {
        fail("the spots are of another experiment: the list has none with the identifier {}",
             excerpt(identifier));
      }
      by_id_[id] = by_identifier[identifier];
    }
  }

  [[nodiscard]] const ListedRun::Entry& of(const refl::TableSpot& spot) const {
    if (const auto known = by_id_.find(spot.experiment); known != by_id_.end())
      return *known->second;
    if (spot.experiment >= std::ssize(experiments_)) {
      fail("the spots are of another experiment: one has the id {}, but the list has only {}",
           spot.experiment, experiments_.size());
    }
    if (spot.experiment >= 0) return experiments_[spot.experiment];
    // Earlier indexing has left this spot over.
    if (image_sets_.size() == 1) return *image_sets_.front();
    if (spot.image_set < 0 || spot.image_set >= std::ssize(image_sets_))
      fail("a spot has the id -1, and no imageset_id that tells its images");
    return *image_sets_[spot.image_set];
  }

 private:
  const std::vector<ListedRun::Entry>& experiments_;
  std::vector<const ListedRun::Entry*> image_sets_;
  std::map<int, const ListedRun::Entry*> by_id_;
};

/// DIALS gives a still's spots the z of its place in an image set, and we that of its image.
void move_to_image(Spot& spot, std::int64_t image) {
  const std::int64_t move = image - 1 - spot.begin.z;
  if (move == 0) return;
  for (Voxel* voxel : {&spot.peak, &spot.begin, &spot.end}) voxel->z += move;
  StoredSpot moved = *spot.stored;
  moved.centroid.z += static_cast<double>(move);
  spot.stored = std::make_shared<StoredSpot>(std::move(moved));
}

std::string whole_file(const std::string& file) {
  constexpr std::size_t step = std::size_t{16} << 20;
  const std::unique_ptr<ByteStream> stream = open_input(file);
  std::string bytes;
  bytes.reserve(stream->remaining().value_or(0) + step);
  while (append(*stream, bytes, step) > 0) {
  }
  stream->check_end();
  return bytes;
}

}  // namespace

ListedRun read_listed_frames(const std::string& file) {
  ListedRun listed;
  std::map<const expt::Model*, std::shared_ptr<const Detector>> detectors;
  std::map<std::tuple<std::string, std::optional<std::int64_t>, std::size_t>,
           std::vector<std::size_t>>
      seen;
  for (const expt::Images& images :
       expt::read_experiments(read_text(file, expt::max_bytes), file)) {
    std::shared_ptr<const Detector>& detector = detectors[images.model.get()];
    if (!detector) detector = listed_detector(images);
    std::vector<std::size_t>& sweeps = seen[{images.path, images.first, images.count}];
    if (sweeps.empty()) sweeps = add_images(images, detector, listed.run);
    listed.experiments.resize(images.experiment->id + 1);
    ListedRun::Entry& entry = listed.experiments.back();
    if (entry.sweeps.empty())
      entry = {.identifier = images.experiment->identifier,
               .first_z = images.first.value_or(1) - 1};
    entry.sweeps.insert(entry.sweeps.end(), sweeps.begin(), sweeps.end());
  }
  if (listed.run.frames.empty()) fail("the list names no image");
  return listed;
}

void add_table(const std::string& file, ListedRun& listed) {
  refl::Table table = refl::parse_table(whole_file(file));
  const Owners owners(table, listed.experiments);
  for (refl::TableSpot& row : table.spots) {
    const ListedRun::Entry& owner = owners.of(row);
    Spot& spot = row.spot;
    const std::int64_t place = owner.sweeps.size() == 1 ? 0 : spot.begin.z - owner.first_z;
    if (place < 0 || place >= std::ssize(owner.sweeps))
      fail("the spots are of another experiment: the list lacks their image {}", spot.begin.z + 1);
    const SpotList& sweep = listed.run.sweeps[owner.sweeps[place]];
    if (sweep.oscillation.width == 0) move_to_image(spot, sweep.first_image);
    listed.run.add_spot(sweep.sweep, std::move(spot));
  }
}

}  // namespace braggart::stored
