#include "hits/outputs/survey.hpp"

#include <algorithm>

#include "hits/timepix.hpp"

namespace braggart {

void HitSurvey::Coverage::add(std::uint64_t of_event, double time) {
  if (count++ == 0 || of_event != event) {
    earlier += last - first;
    first = last = time;
    event = of_event;
    ++events;
  }
  first = std::min(first, time);
  last = std::max(last, time);
}

void HitSurvey::on_hits(std::span<const Hit> hits) {
  for (auto run = hits.begin(); run != hits.end();) {
    const auto end =
        std::find_if(run, hits.end(), [&](const Hit& hit) { return hit.module != run->module; });
    hits_by_module_[run->module] += end - run;
    run = end;
  }
}

void HitSurvey::on_clusters(std::span<const Cluster> clusters) {
  for (const Cluster& cluster : clusters)
    clusters_.add(cluster.event, static_cast<double>(cluster.time));
}

void HitSurvey::on_triggers(std::span<const Trigger> triggers) {
  for (const Trigger& trigger : triggers)
    edges_.at(2 * (trigger.input - 1) + 1 - trigger.is_rising).add(trigger.event, trigger.time);
}

Json HitSurvey::trigger_facts() const {
  Json list = Json::array();
  for (const TriggerEdge edge : timepix::all_edges) {
    const Coverage& own = edges_.at(static_cast<std::size_t>(edge));
    if (own.count == 0) continue;
    const auto intervals = static_cast<double>(own.count - own.events);
    list.push_back({{"edge", name_of(edge)},
                    {"count", own.count},
                    {"rate_hz", own.seconds() > 0 ? Json(intervals / own.seconds()) : Json()}});
  }
  return list;
}

Json HitSurvey::facts() const {
  constexpr std::size_t most_listed = 16;
  const char* module_name = start_.is_timepix ? "chip" : "module";
  Json json{{"file", start_.files.front()},
            {"files", start_.files.size()},
            {"format", start_.is_timepix ? "Timepix3" : "table of hits"},
            {"hits", summary_.hits},
            {"clusters", summary_.counts.clusters},
            {std::string(module_name) + 's', hits_by_module_.size()}};
  if (hits_by_module_.size() <= most_listed) {
    Json& list = json[std::string("hits_by_") + module_name] = Json::array();
    for (const auto& [module, hits] : hits_by_module_)
      list.push_back({{module_name, module}, {"hits", hits}});
  }
  json[start_.facts.has_ticks ? "runs" : "events"] = clusters_.events;
  if (start_.facts.has_ticks) {
    const double seconds = clusters_.seconds();
    const auto rate = [&](std::int64_t count) {
      return seconds > 0 ? Json(static_cast<double>(count) / seconds) : Json();
    };
    json.update({{"span_s", seconds},
                 {"hit_rate_hz", rate(summary_.hits)},
                 {"cluster_rate_hz", rate(summary_.counts.clusters)}});
  }
  if (start_.facts.has_triggers) json["triggers"] = trigger_facts();
  json["hot_pixels"] = hot_pixels_.size();
  Json& hottest = json["hottest_pixels"] = Json::array();
  for (const HotPixel& pixel :
       std::span(hot_pixels_).first(std::min<std::size_t>(hot_pixels_.size(), 5)))
    hottest.push_back(
        {{module_name, pixel.module}, {"x", pixel.x}, {"y", pixel.y}, {"share", pixel.share}});
  return json;
}

}  // namespace braggart
