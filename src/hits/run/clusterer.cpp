#include <cmath>
#include <cstdint>

#include "base/fail.hpp"
#include "hits/cpu/backend.hpp"
#include "hits/cuda/backend.hpp"
#include "hits/settings.hpp"
#include "hits/view.hpp"
#include "pipeline/devices.hpp"

namespace braggart {
namespace {

void check_column(std::string_view name, HitColumn& column, std::size_t count, bool has_distance) {
  if (column.data == nullptr) {
    if (count > 0 && name == "x") fail<SettingError>("the hits have no x");
    column = {};
    return;
  }
  const bool is_position = name == "x" || name == "y";
  if (column.is_float && name != "charge" && (!is_position || !has_distance))
    fail<SettingError>("{} must be of an integer type{}", name,
                       is_position ? ", unless there is a radius or a reach" : "");
  const std::size_t size = column.size;
  if ((size != 4 && size != 8 && (column.is_float || (size != 1 && size != 2))) ||
      (reinterpret_cast<std::uintptr_t>(column.data) | column.stride) % size != 0)
    fail<SettingError>("{} is not an aligned array of a known type", name);
}

void check_tables(const ModuleTables& tables, std::size_t count) {
  if (tables.events == 0 || std::uint64_t{tables.modules} * tables.events > max_hits)
    fail<SettingError>("events times modules must be from 1 to {}", max_hits);
  if (tables.starts == nullptr || tables.ids == nullptr || tables.clusters == nullptr ||
      tables.offsets == nullptr || (tables.labels == nullptr && count > 0))
    fail<SettingError>("the tables by module need all five arrays");
}

/// The hits are in host memory.
void check_charges(const HitArrays& hits) {
  if (!hits.charge.is_float) return;
  const HitView view(hits);
  for (std::uint32_t i = 0; i < hits.count; ++i) {
    if (const double charge = view[i].charge; !std::isfinite(charge))
      fail<SettingError>("the charge of hit {} is {}", i, charge);
  }
}

/// A setting that goes by a column would do nothing, or the wrong thing, without it.
void demand_arrays(const HitArrays& hits, const ClusterSettings& settings) {
  if (settings.window && hits.time.data == nullptr)
    fail<SettingError>("a window needs the hits' time");
  if (hits.charge.data == nullptr && cuts_by_charge(settings))
    fail<SettingError>("a cut on the charge needs the hits' charge");
  if (hits.module.data == nullptr) check_modules(settings, 0, "the hits have no module");
}

[[noreturn]] void refuse_out_of_range(HitArrays hits, const HitRule& rule) {
  if (hits.x.is_float || hits.y.is_float)
    hits.x = hits.y = {};  // they were checked as they were read
  const HitView view(hits);
  std::uint32_t i = 0;
  while (i + 1 < hits.count && rule.first_root(view[i], i) != out_of_range_root) ++i;
  const Hit hit = view[i];
  if (!HitRule::is_coordinate(hit.x) || !HitRule::is_coordinate(hit.y))
    fail<SettingError>("{} of hit {} is beyond the limit of 2^30",
                       HitRule::is_coordinate(hit.x) ? 'y' : 'x', i);
  fail<SettingError>(
      "hit {} is on module {} of event {}, and the tables are for {} modules of {} events", i,
      hit.module, hit.event, rule.modules, rule.events);
}

}  // namespace

struct Clusterer::State {
  ClusterSettings settings;
  DeviceChoice device;
  std::unique_ptr<ArrayClusterer> on_cpu;
  std::unique_ptr<gpu::DeviceClusterer> on_gpu;

  /// Checks a call's arguments too.
  [[nodiscard]] HitRule rule_for(HitArrays& hits, const ClusterTargets& targets) const {
    if (hits.count > max_hits)
      fail<SettingError>("one call takes up to {} hits, not {}", max_hits, hits.count);
    for (const auto& [name, column] : {std::pair("module", &hits.module),
                                       {"x", &hits.x},
                                       {"y", &hits.y},
                                       {"charge", &hits.charge},
                                       {"time", &hits.time},
                                       {"event", &hits.event}})
      check_column(name, *column, hits.count, links_by_distance(settings));
    if (hits.count > 0) demand_arrays(hits, settings);
    HitRule rule(settings);
    rule.has_float_charges = hits.charge.is_float;
    if (const ModuleTables& tables = targets.by_module; tables.modules > 0) {
      check_tables(tables, hits.count);
      rule.modules = tables.modules;
      rule.events = tables.events;
    }
    return rule;
  }

  gpu::DeviceClusterer& gpu() {
    if (links_by_distance(settings))
      fail<SettingError>("a CPU links by {} or {}, so the arrays must be in host memory",
                         option("radius"), option("reach"));
    if (device.gpus.empty() && !device.is_auto)
      fail<SettingError>("arrays on a GPU need the device auto or cuda, not {}",
                         device.description());
    if (!on_gpu)
      on_gpu =
          gpu::make_clusterer(device.is_auto ? std::nullopt : std::optional(device.gpus[0].index));
    return *on_gpu;
  }
};

Clusterer::Clusterer(const ClusterSettings& settings, const Execution& execution) {
  validate(settings);
  const DeviceChoice device(execution, 0);
  state_ = std::make_unique<State>(State{settings, device, cpu::make_clusterer(device.threads)});
}

Clusterer::Clusterer(Clusterer&&) noexcept = default;
Clusterer& Clusterer::operator=(Clusterer&&) noexcept = default;
Clusterer::~Clusterer() = default;

ClusterCounts Clusterer::cluster(HitArrays hits, const ClusterTargets& targets, GpuStream stream) {
  const HitRule rule = state_->rule_for(hits, targets);
  const bool is_on_host = hits.memory == Memory::host;
  if (is_on_host) check_charges(hits);
  const bool is_for_cpu = is_on_host && (state_->device.gpus.empty() || rule.has_distance);
  ArrayClusterer& engine = is_for_cpu ? *state_->on_cpu : state_->gpu();
  const ClusterCounts counts = is_on_host ? engine.cluster(hits, rule, targets)
                                          : state_->gpu().cluster(hits, rule, targets, stream);
  if (counts.out_of_range > 0 && is_on_host) refuse_out_of_range(hits, rule);
  if (counts.out_of_range > 0)
    fail<SettingError>("{} hits have an x or y beyond 2^30, or a module or event beyond the tables",
                       counts.out_of_range);
  if (targets.counts != nullptr) *targets.counts = counts;
  return counts;
}

void Clusterer::cluster_async(HitArrays hits, const ClusterTargets& targets, GpuStream stream) {
  const HitRule rule = state_->rule_for(hits, targets);
  if (hits.memory != Memory::gpu) fail<SettingError>("cluster_async() takes hits in Memory::gpu");
  state_->gpu().cluster_async(hits, rule, targets, stream);
}

}  // namespace braggart
