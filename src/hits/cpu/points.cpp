#include "hits/cpu/points.hpp"

#include "base/fail.hpp"
#include "hits/cpu/room.hpp"
#include "hits/view.hpp"

namespace braggart::cpu {

const Place* take_places(HitArrays& hits, std::vector<Place>& room) {
  if (!hits.x.is_float && !hits.y.is_float) return nullptr;
  const ColumnView x(std::exchange(hits.x, {}));
  const ColumnView y(std::exchange(hits.y, {}));
  const std::span<Place> places = room_in(room, hits.count);
  for (std::uint32_t i = 0; i < places.size(); ++i) {
    const Place& place = places[i] = {.x = x.position(i), .y = y.position(i)};
    if (!HitRule::is_position(place.x) || !HitRule::is_position(place.y))
      fail<SettingError>("hit {} is at ({}, {}), and the limit is 2^30", i, place.x, place.y);
  }
  return places.data();
}

}  // namespace braggart::cpu
