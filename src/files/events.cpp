#include "files/events.hpp"

#include "files/any_file.hpp"
#include "files/frame_files.hpp"
#include "files/image_range.hpp"
#include "formats/crystfel/event_file.hpp"

namespace braggart {
namespace {

using crystfel::Event;
using crystfel::EventTable;
using crystfel::ListedEvent;

/// A file is sought in the working folder, as CrystFEL does, and then beside the list.
std::vector<ListedEvent> read_list(const std::string& name) {
  std::vector<ListedEvent> list = naming_file(
      name, [&] { return crystfel::parse_event_list(read_text(name, crystfel::max_list_bytes)); });
  const std::filesystem::path folder = std::filesystem::path(name).parent_path();
  const auto is_there = [](const std::string& file) {
    std::error_code absent;
    return std::filesystem::exists(split_selector(file).first, absent);
  };
  std::pair<std::string, std::string> last;
  for (ListedEvent& line : list) {
    if (line.file != last.first) {
      const std::string beside = folder / line.file;
      last = {line.file,
              beside != line.file && !is_there(line.file) && is_there(beside) ? beside : line.file};
    }
    line.file = last.second;
  }
  return list;
}

class EventSource final : public Source {
 public:
  EventSource(std::span<const std::string> inputs, const SourceOptions& options)
      : options_(options),
        geom_(options.geometry ? options.geometry->geom.get() : nullptr),
        stacks_(options) {
    if (geom_ != nullptr && options.counts_per_photon != 1)
      fail<SettingError>("{} cannot go with a .geom, which states the gain in the file's own units",
                         option("counts_per_photon"));
    if (geom_ != nullptr) warnings_ = geom_->warnings;
    const std::vector<ListedEvent> lines = lines_of(inputs);
    ImageRange range(options);
    for (const ListedEvent& line : lines) {
      Part part = part_for(line, lines.size() == 1, &line - lines.data());
      const auto [skipped, count] =
          range.admit(part.name.image, part.table ? part.table->size() : 1);
      if (count == 0) continue;
      part.first_frame = size_;
      part.skipped = skipped;
      parts_.push_back(std::move(part));
      size_ += count;
    }
    range.demand_frames();
    check_first();
  }

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] SourceOptions options() const override { return options_; }
  [[nodiscard]] std::vector<std::string> warnings() const override { return warnings_; }

  [[nodiscard]] FrameName name(std::size_t index) const override {
    if (index >= size_) fail("there is no frame {} among {}", index, size_);
    const Part& part = *std::prev(std::ranges::upper_bound(parts_, index, {}, &Part::first_frame));
    FrameName name = part.name;
    const std::size_t place = part.skipped + index - part.first_frame;
    name.image += static_cast<std::int64_t>(place);
    if (part.table) name.event = part.table->name(place);
    return name;
  }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    const FrameName own = name(index);
    const Event event = Event::named(own.event);
    if (is_laid_out_by_geom(own.file)) {
      const std::shared_ptr<const crystfel::EventFile> file = event_file(own.file);
      if (own.event == "//")
        std::ignore = table_of(own.file);  // it throws for a file without events
      return file->read(event, buffer);
    }
    if (!event.names.empty() || event.numbers.size() > 1)
      fail("the event {} needs an HDF5 file and a .geom ({})", own.event, option("geometry"));
    Frame frame = event.numbers.empty() ? read_only_frame(own.file, options_, buffer)
                                        : stacks_.read(own.file, event.numbers.front(), buffer);
    if (geom_ != nullptr) {
      frame.header.detector = shared_.share(geom_->detector_for(*frame.header.detector));
      frame.header.oscillation.width = 0;
      frame.header.geometry_warnings.clear();
    }
    return frame;
  }

 private:
  /// One event, or with a table all those of a file that are asked for.
  struct Part {
    FrameName name;
    std::unique_ptr<const EventTable> table;
    std::size_t first_frame = 0;
    std::size_t skipped = 0;
  };

  std::vector<ListedEvent> lines_of(std::span<const std::string> inputs) {
    std::vector<ListedEvent> lines;
    for (auto next = inputs.begin(); next != inputs.end();) {
      const auto list = std::find_if(next, inputs.end(), crystfel::is_event_list);
      if (list == next) {
        std::ranges::move(read_list(*next++), std::back_inserter(lines));
        continue;
      }
      const FileList files =
          list_frame_files({std::exchange(next, list), list}, options_.not_frames, warnings_);
      for (std::size_t i = 0; i < files.size(); ++i) lines.push_back({.file = files[i].file});
      std::ranges::copy(files.warnings(options_.first_image, options_.last_image),
                        std::back_inserter(warnings_));
    }
    return lines;
  }

  /// A file that cannot be opened counts as one frame, which will report why.
  Part part_for(const ListedEvent& line, bool is_alone, std::int64_t place) {
    Part part{
        .name = {.file = line.file, .image = image_number_of(line.file), .event = line.event}};
    if (line.event.empty()) {
      part.name.event = "//";
      try {
        part.table = table_of(line.file);
      } catch (const SettingError&) {
        throw;
      } catch (const GeomError& error) {
        fail("{}: {}", line.file, error.what());
      } catch (const Error& error) {
        if (is_alone) fail("{}: {}", line.file, error.what());
      }
      if (part.table) part.name.image = 1;
    } else if (const Event event = Event::named(line.event); line.event != "//") {
      const bool is_plain = event.names.empty() && event.numbers.size() == 1;
      part.name.image = 1 + (is_plain ? static_cast<std::int64_t>(event.numbers.front()) : place);
    }
    const bool is_lone = !part.table && part.name.event == "//";
    part.name.series =
        series_.try_emplace(is_lone ? without_number(line.file) : line.file, series_.size())
            .first->second;
    return part;
  }

  /// Null for a file of one frame.
  [[nodiscard]] std::unique_ptr<const EventTable> table_of(const std::string& file) const {
    if (is_laid_out_by_geom(file))
      return crystfel::has_several_events(*geom_)
                 ? std::make_unique<EventTable>(event_file(file)->events())
                 : nullptr;
    const std::shared_ptr<const Stack> stack = holds_one_frame(file) ? nullptr : stacks_.open(file);
    if (!stack || !stack->first_image() || stack->size() == 0) return nullptr;
    auto table = std::make_unique<EventTable>();
    table->add("", {stack->size()});
    return table;
  }

  /// A `.geom` that does not fit the first event is at fault itself, and ends the run at once.
  void check_first() const {
    const FrameName first = name(0);
    try {
      if (is_laid_out_by_geom(first.file)) event_file(first.file)->check(Event::named(first.event));
    } catch (const GeomError& error) {
      fail("{}: {}", first.file, error.what());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): read() will report it
    }
  }

  /// A data set that the user names with :: is read as it is without a `.geom`.
  [[nodiscard]] bool is_laid_out_by_geom(const std::string& file) const {
    if (geom_ == nullptr || holds_one_frame(file) || !split_selector(file).second.empty())
      return false;
    return has_ending(file, hdf5_endings) || is_hdf5(*open_input(file), file, "");
  }

  [[nodiscard]] std::shared_ptr<const crystfel::EventFile> event_file(
      const std::string& file) const {
    return files_.get(file,
                      [&] { return std::make_shared<crystfel::EventFile>(*geom_, file, shared_); });
  }

  SourceOptions options_;
  const Geom* geom_;
  std::vector<std::string> warnings_;
  std::map<std::string, std::size_t> series_;
  std::vector<Part> parts_;
  std::size_t size_ = 0;
  StackReader stacks_;
  mutable crystfel::SharedDetector shared_;
  mutable Recent<std::string, crystfel::EventFile> files_{8};
};

}  // namespace

bool needs_events(std::span<const std::string> inputs, const SourceOptions& options) {
  return (options.geometry && options.geometry->geom) ||
         std::ranges::any_of(inputs, crystfel::is_event_list);
}

std::unique_ptr<Source> open_events(std::span<const std::string> inputs,
                                    const SourceOptions& options) {
  return std::make_unique<EventSource>(inputs, options);
}

}  // namespace braggart
