// An indexed experiment list, with one experiment for each lattice. The file holds each kind of
// model together, so the kinds grow in scratch files and are put together at the end.

#include <map>

#include "base/fail.hpp"
#include "base/json.hpp"
#include "crystal/diffraction.hpp"
#include "crystal/space_group.hpp"
#include "formats/dials/expt_list.hpp"
#include "formats/dials/expt_models.hpp"
#include "formats/dials/numbering.hpp"
#include "formats/mrc/reader.hpp"
#include "formats/writers.hpp"
#include "io/file_list.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"

namespace braggart::expt {
namespace {

using nlohmann::json;

/// The models of one kind.
class Section {
 public:
  Section(const char* name, const ReplacingFile& file) : name_(name), scratch_(file) {}

  /// Returns its place in the section.
  int add(const json& model) {
    constexpr std::size_t worth_writing = 1 << 16;
    held_.append(count_ == 0 ? "\n" : ",\n").append(json_text(model));
    if (held_.size() > worth_writing) scratch_.write(std::exchange(held_, {}));
    return count_++;
  }

  /// Experiments in a row share a model that is the same.
  int share(json model) {
    if (model != last_) add(last_ = std::move(model));
    return last_place();
  }

  [[nodiscard]] int last_place() const { return count_ - 1; }

  void move_to(ReplacingFile& file) {
    file.write(fmt::format(",\n\"{}\": [", name_));
    scratch_.move_to(file);
    file.write(held_ + ']');
  }

 private:
  const char* name_;
  ScratchFile scratch_;
  std::string held_;
  json last_ = json::object();
  int count_ = 0;
};

/// The list that the frames or the spots came from.
class OriginalList {
 public:
  /// Null if there is no list, or if the experiment has no such model.
  const json& model(const Experiment& experiment, const char* kind) {
    static const json none;
    if (experiment.list.empty()) return none;
    if (experiment.list != file_) {
      list_ = json::parse(
          naming_file(experiment.list, [&] { return read_text(experiment.list, max_bytes); }));
      file_ = experiment.list;
    }
    const json place = list_.at("experiment").at(experiment.id).value(kind, json());
    return place.is_null() ? none : list_.at(kind).at(place.get<std::size_t>());
  }

 private:
  std::string file_;
  json list_ = json::object();
};

bool is_in_stack(const FrameRecord& record) {
  constexpr std::array<std::string_view, 5> endings{".h5", ".hdf5", ".nxs", ".nx5", ".cxi"};
  if (record.header.format == "MRC") return mrc::open(record.name.file, 1)->size() > 1;
  return record.header.place || has_ending(record.name.file, endings);
}

class IndexedList final : public Sink {
 public:
  explicit IndexedList(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }
  void on_start(const RunStart& start) override { warn_ = start.warn; }

  void on_frame(const FrameRecord& record) override {
    const bool is_rotated = record.error.empty() && record.header.oscillation.width != 0;
    if (!is_rotated && record.lattices.empty()) return;
    if (!first_frames_.contains(record.sweep))
      first_frames_.emplace(record.sweep,
                            FirstFrame{.name = record.name, .is_in_stack = is_in_stack(record)});
    if (record.name.is_streamed)
      warn_(fmt::format("a stream's frames are in no file, so DIALS cannot integrate {}",
                        file_.path().string()));
    if (record.header.detector->is_from_geom)
      warn_(
          fmt::format("DIALS reads no .geom, so it can integrate {} only if it has a reader of "
                      "its own that gives these frames the same panels",
                      file_.path().string()));
  }

  void on_spots(const std::shared_ptr<const SpotList>& list) override try {
    if (!list->lattices.empty()) add_experiments(*list);
    // A missing file cuts a sweep into lists of one number.
    first_frames_.erase(first_frames_.begin(), first_frames_.lower_bound(list->sweep));
  } catch (const json::exception& error) {
    fail("the models of {} cannot be copied: {}", list->experiment->list, error.what());
  }

  void finish() override {
    if (numbering_.experiments() == 0)
      warn_(fmt::format("no lattice was found, so {} has no experiments", file_.path().string()));
    file_.write(R"({"__id__": "ExperimentList")");
    for (Section* section :
         {&experiments_, &image_sets_, &beams_, &detectors_, &goniometers_, &scans_, &crystals_})
      section->move_to(file_);
    file_.write(",\n\"profile\": [],\n\"scaling_model\": []}\n");
    file_.commit();
  }

 private:
  void add_experiments(const SpotList& list) {
    const auto original = [&](const char* kind) -> const json& {
      return original_.model(*list.experiment, kind);
    };
    numbering_.add(list);
    const FirstFrame& first = first_frames_[list.sweep];
    json experiment{
        {"__id__", "Experiment"},
        {"imageset", image_sets_.add(image_set_model(list, first, original("imageset")))},
        {"beam", beams_.share(beam_model(*list.detector, original("beam")))},
        {"detector", place_of_detector(list, original("detector"))}};
    if (list.oscillation.width != 0) {
      experiment["scan"] = scans_.add(scan_model(list, original("scan")));
      experiment["goniometer"] =
          goniometers_.add(goniometer_model(list, original("goniometer"), original("beam")));
    }
    const int first_crystal = place_of_crystals(list);
    for (int number = 0; const Lattice& lattice : list.lattices) {
      experiment["identifier"] = identifier_of(list, lattice);
      experiment["crystal"] = first_crystal + number++;
      experiments_.add(experiment);
    }
  }

  /// A detector of many panels is too slow to write out for every still just to compare it.
  int place_of_detector(const SpotList& list, const json& original) {
    Detector detector = crystal::shifted_detector(list);
    if (detector.panels == last_panels_) return detectors_.last_place();
    const int place = detectors_.share(detector_model(detector, original));
    last_panels_ = std::move(detector.panels);
    return place;
  }

  /// Sweeps that were indexed together share their crystals, so that DIALS refines them together.
  int place_of_crystals(const SpotList& list) {
    const bool is_still = list.oscillation.width == 0;
    if (is_still || !std::ranges::equal(list.lattices, last_lattices_, {}, &Lattice::a_matrix,
                                        &Lattice::a_matrix)) {
      for (const Lattice& lattice : list.lattices)
        crystals_.add(crystal_model(lattice, hall_symbol_of(lattice.space_group), is_still));
      last_lattices_ = list.lattices;
    }
    return crystals_.last_place() + 1 - static_cast<int>(list.lattices.size());
  }

  const std::string& hall_symbol_of(const std::string& name) {
    std::string& symbol = hall_symbols_[name];
    if (symbol.empty()) symbol = crystal::space_group_named(name).hall_symbol;
    return symbol;
  }

  ReplacingFile file_;
  Section experiments_{"experiment", file_};
  Section image_sets_{"imageset", file_};
  Section beams_{"beam", file_};
  Section detectors_{"detector", file_};
  Section goniometers_{"goniometer", file_};
  Section scans_{"scan", file_};
  Section crystals_{"crystal", file_};
  Numbering numbering_;
  OriginalList original_;
  std::map<std::size_t, FirstFrame>
      first_frames_;  ///< Of the sweeps whose spots are still to come.
  std::vector<Panel> last_panels_;
  std::vector<Lattice> last_lattices_;
  std::map<std::string, std::string> hall_symbols_;
  std::function<void(const std::string&)> warn_ = RunStart().warn;
};

}  // namespace
}  // namespace braggart::expt

std::unique_ptr<braggart::Sink> braggart::open_indexed_expt(const std::filesystem::path& path) {
  return std::make_unique<expt::IndexedList>(path);
}
