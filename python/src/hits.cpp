#include <fmt/format.h>

#include <mutex>

#include "commands/cluster.hpp"
#include "hits/files/tracker_corrections.hpp"
#include "options.hpp"

namespace braggart::python {
namespace {

HitColumn column_of(const char* name, const std::optional<AnyArray>& array, const AnyArray& x,
                    bool may_be_float = false) {
  if (!array) return {};
  if (array->ndim() != 1 || array->shape(0) != x.size())
    throw SettingError(fmt::format("{} must have one axis, and the length of x", name));
  if (array->device_type() != x.device_type() || array->device_id() != x.device_id())
    throw SettingError(fmt::format("{} must be on the device of x", name));
  using Code = nb::dlpack::dtype_code;
  const auto code = static_cast<Code>(array->dtype().code);
  if (code != Code::Int && code != Code::UInt && (code != Code::Float || !may_be_float))
    throw nb::type_error(fmt::format("{} must be of integers{}", name,
                                     name[1] == 0 ? ", unless there is a radius or a reach" : "")
                             .c_str());
  HitColumn column;
  column.data = array->data();
  column.size = array->itemsize();
  column.stride = array->stride(0) * column.size;
  column.is_signed = code == Code::Int;
  column.is_float = code == Code::Float;
  return column;
}

class SharedClusterer {
 public:
  explicit SharedClusterer(const nb::dict& keywords) : SharedClusterer(cluster_request(keywords)) {}

  using Column = std::optional<AnyArray>;

  nb::tuple cluster(const Column& modules, const AnyArray& x, const Column& y, const Column& charge,
                    const Column& time, const Column& event,
                    const nb::ndarray<std::int32_t, nb::ndim<1>, nb::c_contig>& labels) {
    const HitArrays hits{.count = x.size(),
                         .module = column_of("module", modules, x),
                         .x = column_of("x", x, x, has_distance_),
                         .y = column_of("y", y, x, has_distance_),
                         .charge = column_of("charge", charge, x, true),
                         .time = column_of("time", time, x),
                         .event = column_of("event", event, x),
                         .memory = memory_of(x)};
    return table_parts(without_gil([&] {
                         const std::scoped_lock lock(mutex_);
                         // Only the pages that are written take memory.
                         auto* room = reinterpret_cast<Cluster*>(
                             room_.take(std::min(hits.count, max_hits) * sizeof(Cluster)).data());
                         const ClusterTargets targets{.labels = labels.data(), .clusters = room};
                         const ClusterCounts counts =
                             clusterer_.cluster(hits, targets, handover_stream());
                         return std::vector<Cluster>(room, room + counts.clusters);
                       }),
                       geometry_.get());
  }

 private:
  explicit SharedClusterer(const options::ClusterRequest& request)
      : clusterer_(request.settings, request.execution),
        has_distance_(links_by_distance(request.settings)) {
    validate(request.input);
    geometry_ = read_tracker_geometry(request.input);
    commands::check_window(request, false);
  }

  std::mutex mutex_;
  Clusterer clusterer_;
  bool has_distance_;
  std::shared_ptr<const TrackerGeometry> geometry_;
  FrameBuffer room_;
};

}  // namespace

nb::tuple table_parts(std::vector<Cluster> clusters, const TrackerGeometry* geometry) {
  if (geometry == nullptr) return nb::make_tuple(bytes_of(std::move(clusters)), nb::none());
  std::vector<LocalPosition> positions(clusters.size());
  std::ranges::transform(clusters, positions.begin(),
                         [&](const Cluster& cluster) { return geometry->position_of(cluster); });
  return nb::make_tuple(bytes_of(std::move(clusters)), bytes_of(std::move(positions)));
}

void add_hits(nb::module_& module) {
  nb::class_<SharedClusterer>(module, "Clusterer")
      .def(nb::init<const nb::dict&>())
      .def("cluster", &SharedClusterer::cluster, nb::arg("module").none(), nb::arg("x"),
           nb::arg("y").none(), nb::arg("charge").none(), nb::arg("time").none(),
           nb::arg("event").none(), nb::arg("labels").noconvert());
}

}  // namespace braggart::python
