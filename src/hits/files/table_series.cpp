// The tables of a run, one after another, and their horizons.

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "files/any_file.hpp"
#include "hits/files/event_ranges.hpp"
#include "hits/files/table.hpp"
#include "hits/files/tracker_corrections.hpp"
#include "io/file_list.hpp"
#include "io/hdf5/handle.hpp"

namespace braggart {
namespace {

std::unique_ptr<HitTable> open_table(const HitFiles& files, std::size_t index,
                                     TableContext& context) {
  const auto [file, selector] = split_selector(files.names[index]);
  std::unique_ptr<ByteStream> stream = open_input(file);
  if (files.format == HitFormat::pixet) return open_pixet_hits(std::move(stream), context);
  context.event = files.events[index];
  if (!is_hdf5(*stream, file, selector)) return open_text_hits(std::move(stream), context);
  return open_hdf5_hits(file, selector.empty() ? "" : selector.substr(2), context);
}

/// Wrong usage stays wrong usage, though it is only the table that shows it.
template <class Function>
auto naming_table(const std::string& name, const Function& function) try {
  return function();
} catch (const SettingError& error) {
  fail<SettingError>("{}: {}", name, error.what());
} catch (const Error& error) {
  fail("{}: {}", name, error.what());
}

/// Whether these hits are all of one event, and so could be told apart only by their times.
bool only_times_differ(std::span<const Hit> hits) {
  return std::ranges::all_of(hits, [&](const Hit& hit) { return hit.event == hits[0].event; }) &&
         std::ranges::any_of(hits, [&](const Hit& hit) { return hit.time != hits[0].time; });
}

class TableSeries {
 public:
  TableSeries(const HitFiles& files, TableContext context, const TrackerCorrections& corrections)
      : files_(files), context_(std::move(context)), corrections_(corrections) {}

  void read(HitBlock& block, std::size_t count) {
    hdf5::prepare_thread();
    block.hits.clear();
    block.places.clear();
    while (block.hits.size() < count && file_ < files_.names.size())
      naming_table(files_.names[file_], [&] { read_from_file(block, count); });
    corrections_.apply(block.hits, context_.settings);
    block.has_float_charges = context_.has_float_charges || corrections_.gives_float_charges();
    block.is_last = file_ == files_.names.size();
    block.share = files_.share(file_, table_ ? table_->file_position() : 0);
  }

 private:
  void read_from_file(HitBlock& block, std::size_t count) {
    if (!table_) {
      table_ = open_table(files_, file_, context_);
      const TableFacts facts = table_->facts();
      events_.start_file(facts.has_ticks || facts.has_flights);
    }
    const std::size_t known = block.hits.size();
    table_->read(block, count);
    const std::span<Hit> hits = std::span(block.hits).subspan(known);
    if (files_.names.size() > 1 && !events_.keep_apart(hits))
      context_.warnings.insert(
          "an earlier file has some of the same events on the same module, and their hits are "
          "linked. If the files are of different planes or runs, cluster them one by one");
    const std::string name = files_.names[file_] + ": ";
    if (!context_.settings.window && files_.format == HitFormat::table && only_times_differ(hits))
      context_.warnings.insert(
          fmt::format("the hits have times, and without {} they link at any distance in time",
                      option("window")));
    for (const std::string& warning : std::exchange(context_.warnings, {})) {
      if (warned_.insert(warning).second) block.warnings.push_back(name + warning);
    }
    if (block.hits.size() == count) return;
    ++file_;
    if (const std::string damage = table_->damage(); !damage.empty())
      block.damage.push_back(name + damage);
    table_.reset();
    ++context_.event;
  }

  const HitFiles& files_;
  TableContext context_;
  const TrackerCorrections& corrections_;
  std::size_t file_ = 0;
  std::unique_ptr<HitTable> table_;
  EventRanges events_;
  std::set<std::string> warned_;
};

class Tables final : public HitReader {
 public:
  Tables(const HitFiles& files, const TableContext& context, const HitRule& rule, std::size_t step)
      : corrections_(files.format == HitFormat::table ? TrackerCorrections(context.options)
                                                      : TrackerCorrections()),
        series_(files, context, corrections_),
        scout_(files, context, corrections_),
        rule_(rule),
        step_(step) {}

  void read(HitBlock& block, std::size_t count) override {
    series_.read(block, count);
    if (!block.is_last && horizons_.empty()) look_ahead();
    steps_read_ += count / step_;
    block.horizon = steps_read_ < horizons_.size() ? horizons_[steps_read_] : Horizon();
  }

 private:
  void look_ahead() {
    for (HitBlock block; !block.is_last;) {
      scout_.read(block, step_);
      Horizon& horizon = horizons_.emplace_back();
      for (const Hit& hit : block.hits)
        horizon.merge({hit.event, hit.module, hit.time, hit.time, rule_.is_valid(hit)});
    }
    for (std::size_t i = horizons_.size() - 1; i > 0; --i) horizons_[i - 1].merge(horizons_[i]);
  }

  TrackerCorrections corrections_;
  TableSeries series_;
  TableSeries scout_;
  HitRule rule_;
  std::size_t step_;
  std::size_t steps_read_ = 0;
  std::vector<Horizon> horizons_;  ///< Of all hits from each step on.
};

}  // namespace

TableFacts facts_of_tables(const HitFiles& files, const HitInputOptions& options) {
  const timepix::Decoding decoding;
  const ClusterSettings settings;
  TableContext context{options, decoding, settings};
  TableFacts facts =
      naming_table(files.names[0], [&] { return open_table(files, 0, context)->facts(); });
  if (options.time_scale) facts.has_ticks = false;
  if (!options.gains.empty()) facts.charge_unit = options.gain_rule == GainRule::plain ? "" : "e";
  return facts;
}

std::unique_ptr<HitReader> open_tables(const HitFiles& files, const HitInputOptions& options,
                                       const timepix::Decoding& decoding,
                                       const ClusterSettings& settings, std::size_t step) {
  return std::make_unique<Tables>(files, TableContext{options, decoding, settings},
                                  HitRule(settings), step);
}

}  // namespace braggart
